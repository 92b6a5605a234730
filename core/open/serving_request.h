#pragma once

#include "core/open/request.h"

// The parts of a request's way to a scenario that go into serving and out of it.

namespace shardscope {

/// Once the workload is assigned: decides whether the scenario serves, and gives it the stack and the answers that suit
/// that, unless they were stated. Returns whether it has replaced the stack. Throws InputError.
bool settleServing(Scenario& scenario, const Request& request, Warnings& warnings);

/// Once the strategy is assigned: switches off what a server lacks, or else what only a server has. Throws InputError
/// where that was asked for.
void settleServedStrategy(Scenario& scenario, const Request& request);

/// The part of `takeLimits` for the concurrency, of which a search takes a list, and for the prefill pool.
void takeServingLimits(Request& request, SearchSpace& space);

} // namespace shardscope
