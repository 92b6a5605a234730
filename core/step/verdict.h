#pragma once

#include "core/engine/breakdown.h"
#include "core/scenario/scenario.h"

namespace shardscope {

/// One sentence on what limits the strategy.
std::string verdictOn(const Result& result, const Breakdown& bars);

/// Whatever about the scenario too few measured runs have: "the v100-32gb", "offloading". Empty if it lies among them.
std::vector<std::string> uncheckedAspects(const Scenario& scenario);

/// The same as a sentence; empty if there is nothing to say.
std::string describeUnchecked(const Scenario& scenario);

} // namespace shardscope
