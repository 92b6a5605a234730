#pragma once

#include "core/explore/scenario_report.h"

#include <QString>

namespace shardscope {

/// The scenario, the verdict and the tables, as rich text.
QString htmlOf(const ScenarioReport& report);

} // namespace shardscope
