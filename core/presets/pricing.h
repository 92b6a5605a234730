#pragma once

#include "core/scenario/scenario.h"

namespace shardscope {

/// The preset that runs this model as MAD-Max does.
Stack madMaxStackFor(const Model& model);

/// Swaps the stack for MAD-Max's or for the default one, unless it prices that way already. Fractional shards stay
/// allowed where the strategy needs them.
Scenario withPricing(Scenario scenario, Pricing pricing);

} // namespace shardscope
