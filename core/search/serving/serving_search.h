#pragma once

#include "core/search/search.h"

namespace shardscope {

/// What `search` does for a scenario that serves. Each layout is simulated at concurrencies from one request for each
/// replica to as many as can run, and at the highest that keeps the options' limits. One that does not fit is
/// simulated once.
SearchOutcome searchServing(const Scenario& scenario, const SearchSpace& space, const SearchOptions& options,
                            const SearchListener& listener);

} // namespace shardscope
