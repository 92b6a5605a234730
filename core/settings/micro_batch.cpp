#include "core/engine/simulator.h"
#include "core/plan/validity.h"
#include "core/settings/degree_editing.h"

#include <ranges>

namespace shardscope {

bool wantsLargeMicroBatch(const Scenario& scenario)
{
    constexpr int longSampleTokens = 2048;
    // Profiles exist only for some sizes, and stages of their own share a micro-batch between their replicas.
    return scenario.model.profiles.empty() && !scenario.strategy.hasPerStageDegrees() && !serves(scenario) &&
           (scenario.workload.mode == Mode::Inference || scenario.workload.sequence < longSampleTokens);
}

int usualMicroBatch(Scenario scenario)
{
    Strategy& strategy = scenario.strategy;
    const Workload& workload = scenario.workload;
    if (!wantsLargeMicroBatch(scenario) || workload.globalBatch % strategy.dp != 0)
        return 1;

    // As many values between two layers as 8,192 tokens have in a model of 7B parameters.
    constexpr double fillingValues = 8192.0 * 4096;
    // Decoding reads all the weights for each micro-batch, so fewer are always faster. Elsewhere four for each stage
    // keep the bubble to a fifth.
    const bool generates = newTokensOf(scenario) > 0;
    const int samples = workload.globalBatch / strategy.dp;
    const int fewest = strategy.pp == 1 || generates ? strategy.pp : 4 * strategy.pp;
    const double largest = generates ? samples : fillingValues / workload.sequence / scenario.model.hidden;

    std::optional<int> largestValid;
    int smallestValid = 1;
    const std::vector<int> sizes = divisorsOf(samples);
    for (const int size : sizes | std::views::reverse) {
        strategy.microBatch = size;
        if (size > largest || samples / size < fewest || !isValid(scenario))
            continue;
        if (Simulator(scenario).fits())
            return size;
        largestValid = largestValid.value_or(size);
        smallestValid = size;
    }
    // The cache of the whole batch is held whatever the size, so a small one would only be slow as well.
    return generates ? largestValid.value_or(1) : smallestValid;
}

Scenario withMicroBatchFollowing(Scenario scenario, const Scenario& before)
{
    const bool startsInference =
        scenario.workload.mode == Mode::Inference && (before.workload.mode != Mode::Inference || serves(before));
    const bool differs =
        scenario.model != before.model || scenario.workload.mode != before.workload.mode || serves(before);
    const bool divides =
        scenario.workload.globalBatch % (std::int64_t{scenario.strategy.dp} * scenario.strategy.microBatch) == 0;
    if ((divides && !differs) || !isValid(before) || scenario.strategy.hasPerStageDegrees() ||
        (!startsInference && before.strategy.microBatch != usualMicroBatch(before)))
        return scenario;
    Scenario usual = scenario;
    usual.strategy.microBatch = usualMicroBatch(scenario);
    return isValid(usual) ? usual : scenario;
}

} // namespace shardscope
