#pragma once

#include "core/explore/scenario_report.h"

#include <QString>

#include <filesystem>

namespace shardscope {

/// On A4, atomically. A figure has the look and the view that are saved for it, at the report's own size. Throws
/// WriteError.
Warnings exportReport(const ScenarioReport& report, const std::filesystem::path& path);

/// The scenario, the verdict and the tables, as rich text.
QString htmlOf(const ScenarioReport& report);

} // namespace shardscope
