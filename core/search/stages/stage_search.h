#pragma once

#include "core/search/search.h"
#include "core/search/stages/stage_space.h"

namespace shardscope {

/// Looks for the fastest plans whose stages have devices, degrees, layers and shares of their own, at the scenario's
/// GPU count and batch. Drafts come from dynamic programming; the simulator times them, and the best are changed one
/// move at a time for as long as that helps. Returns every plan that was simulated. `space` must be suited to the
/// scenario.
std::vector<Run> searchStages(const Scenario& scenario, const SearchSpace& space, double headroom,
                              const SearchListener& listener);

/// The best partition for each count of micro-batches, choice of memory options and order of the groups, where its
/// estimate comes near the best of all. They are not yet simulated.
std::vector<Strategy> candidatePlans(Scenario scenario, const StageSpace& space, double headroom,
                                     const SearchListener& listener);

/// The plans one change away from the scenario's, which states its layers and its shares: a layer or a sample moved,
/// another tp on a stage, another count of micro-batches, or another option. They may break a rule.
std::vector<Strategy> movesFrom(const Scenario& scenario, const StageSpace& space);

} // namespace shardscope
