#pragma once

#include "core/search/search.h"

namespace shardscope {

/// Looks for the fastest plans whose stages have devices, degrees, layers and shares of their own, at the scenario's
/// GPU count and batch. Drafts come from dynamic programming; the simulator times them, and the best are changed one
/// move at a time for as long as that helps. Returns every plan that was simulated. `space` must be suited to the
/// scenario.
std::vector<Run> searchStages(const Scenario& scenario, const SearchSpace& space, double headroom,
                              const SearchListener& listener);

} // namespace shardscope
