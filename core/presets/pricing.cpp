#include "core/presets/pricing.h"

#include "core/plan/validity.h"
#include "core/presets/presets.h"

namespace shardscope {

Stack madMaxStackFor(const Model& model)
{
    return stackPreset(anyBlock(model, &BlockTraits::readsImages) ? "madmax-vit" : "madmax");
}

Scenario withPricing(Scenario scenario, Pricing pricing)
{
    if (pricing == scenario.stack.pricing())
        return scenario;
    const bool wasValid = isValid(scenario);
    scenario.stack = pricing == Pricing::Flat ? madMaxStackFor(scenario.model) : stackPreset(defaultStackName);
    if (wasValid && !isValid(scenario)) {
        scenario.stack.name += " (fractional shards)";
        scenario.stack.fractionalShards = true;
    }
    return scenario;
}

} // namespace shardscope
