#pragma once

#include "core/lessons/lesson.h"
#include "widgets/figures/step/frames.h"

#include <filesystem>

namespace shardscope {

// What is handed to a class. Each is written atomically, and throws InputError or WriteError.

/// One file that needs nothing but a browser: the course's lessons, with the terms that they use.
void exportWebPage(const Course& course, const std::filesystem::path& path);
/// The same for one scenario, with controls for dp, tp and pp.
void exportWebPage(const Scenario& scenario, const std::filesystem::path& path);

enum class Answers : std::uint8_t { LeftOut, Given };

void exportWorksheet(const Course& course, Answers answers, const std::filesystem::path& path);

/// What a lesson shows of that step. It refers to `evaluation`.
Frames framesOf(const Exhibit& exhibit, const Evaluation& evaluation);

/// "Step time 1.20 s · 61.2k tokens/s · …"
QString readoutOf(const Evaluation& evaluation);

} // namespace shardscope
