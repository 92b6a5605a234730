#pragma once

#include "core/engine/schedule.h"

namespace shardscope {

/// One stage's part of the plan's own order of passes.
StageOrder ownStageOrder(const Plan& plan, int stage);

/// The plan's schedule, spelled out pass by pass.
PassOrder passOrderOf(const Plan& plan);

} // namespace shardscope
