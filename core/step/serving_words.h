#pragma once

#include "core/engine/breakdown.h"

namespace shardscope {

/// "2,048 prompt tokens and 31 decodes"
std::string describe(const StepMix& mix);

/// "64 in flight: 24 running in each of 2 replicas, and 15 waiting for room"
std::string describeRequests(const Result& result, const SteadyState& state);

/// What limits a server, and where its time goes. `bars` are of the step on show.
std::string servingVerdictOn(const Result& result, const SteadyState& state, const Breakdown& bars);

} // namespace shardscope
