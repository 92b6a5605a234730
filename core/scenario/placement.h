#pragma once

#include "core/scenario/plan.h"

namespace shardscope {

/// Maps a stage's ranks to devices, and so fills in its layouts and its replicas.
void placeStage(StagePlan& plan, const Scenario& scenario, int stage);

/// Where each device of a stage lies relative to its partner in another.
Placement pairPlacement(const Scenario& scenario, int oneStage, int otherStage);

} // namespace shardscope
