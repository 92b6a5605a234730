#pragma once

#include "core/search/search.h"

namespace shardscope {

/// The valid ways to lay a server over the scenario's GPUs that the space allows, with and without a prefill pool. Of
/// a pool's own layouts it keeps only the one that prefills most and the one that prefills a prompt soonest.
std::vector<Strategy> servingLayoutsOf(const Scenario& scenario, const SearchSpace& space, Rejections& rejected);

} // namespace shardscope
