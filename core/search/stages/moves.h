#pragma once

#include "core/search/stages/stage_space.h"

namespace shardscope {

/// The plans one change away from the scenario's, which states its layers and its shares: a layer or a sample moved,
/// another tp on a stage, another count of micro-batches, or another option. They may break a rule.
std::vector<Strategy> movesFrom(const Scenario& scenario, const StageSpace& space);

} // namespace shardscope
