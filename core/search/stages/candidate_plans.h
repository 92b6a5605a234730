#pragma once

#include "core/search/search.h"
#include "core/search/stages/stage_space.h"

namespace shardscope {

/// The best partition for each count of micro-batches, choice of memory options and order of the groups, where its
/// estimate comes near the best of all. They are not yet simulated.
std::vector<Strategy> candidatePlans(Scenario scenario, const StageSpace& space, double headroom,
                                     const SearchListener& listener);

} // namespace shardscope
