#pragma once

#include "core/base/input_error.h"
#include "core/runs/accuracy.h"

#include <iosfwd>

namespace shardscope {

bool isMeasuredCsv(std::string_view text);

/// A table of training runs, each with its model's shape, its cluster and its strategy. What was measured may be empty.
MeasuredTable readMeasuredCsv(std::string_view text, const std::string& file, Warnings& warnings);

inline constexpr std::string_view publishedRunsName = "the built-in table";

/// The published runs that come with the program.
MeasuredTable publishedRuns();

void writePredictionsCsv(std::ostream& out, std::span<const MeasuredRun> runs, const Predictions& predictions);

} // namespace shardscope
