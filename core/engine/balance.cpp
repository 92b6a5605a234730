#include "core/engine/balance.h"

#include "core/engine/stage.h"

namespace shardscope {
namespace {

/// Forward and backward times on one stage.
struct StageTimes {
    Duration input{};
    Duration output{};
    std::vector<Duration> beforeLayer{Duration::zero()}; ///< running totals
};

StageTimes timesOn(const Scenario& scenario, const Plan& plan, int stage, LayerCache& cache)
{
    const auto timeOf = [&](std::span<const Block> blocks, bool isLayer) {
        if (blocks.empty())
            return Duration::zero();
        const TimedLayer& layer = cache.layer(blocks, contextOf(plan, stage, blocks, isLayer));
        return layer.forward->length + layer.backward->length;
    };
    StageTimes times{.input = timeOf(scenario.model.input, false), .output = timeOf(scenario.model.output, false)};
    for (const LayerGroup& group : scenario.model.layers) {
        const Duration each = timeOf(group.blocks, true);
        for (int layer = 0; layer < group.repeat; ++layer)
            times.beforeLayer.push_back(withinLimit(times.beforeLayer.back() + each));
    }
    return times;
}

} // namespace

std::vector<int> partition(int layers, int parts, bool endsMayBeEmpty, const PartCost& cost, Spare spare)
{
    const auto fewest = [&](int part) { return endsMayBeEmpty && (part == 0 || part + 1 == parts) ? 0 : 1; };
    // slowest[end]: of the parts so far, at best, if they hold the layers before `end`.
    std::vector<Duration> slowest(layers + 1);
    for (int end = 0; end <= layers; ++end)
        slowest[end] = cost(0, 0, end);
    std::vector<std::vector<int>> firstOf(parts);
    int leastBefore = fewest(0);
    for (int part = 1; part < parts; leastBefore += fewest(part++)) {
        firstOf[part].resize(layers + 1);
        std::vector<Duration> next(layers + 1);
        // The best cut is where the earlier parts become the slower ones, and it only moves on as `end` does.
        int cut = leastBefore;
        for (int end = leastBefore + fewest(part); end <= layers; ++end) {
            const auto slowestAt = [&](int first) { return std::max(slowest[first], cost(part, first, end)); };
            while (cut < end - fewest(part) && slowest[cut] < cost(part, cut, end))
                ++cut;
            const Duration gain = cut > leastBefore ? slowestAt(cut) - slowestAt(cut - 1) : Duration(-1);
            firstOf[part][end] =
                gain > Duration::zero() || (gain == Duration::zero() && spare == Spare::Late) ? cut - 1 : cut;
            next[end] = slowestAt(firstOf[part][end]);
        }
        slowest = std::move(next);
    }

    std::vector<int> split(parts);
    for (int part = parts - 1, end = layers; part >= 0; end -= split[part--])
        split[part] = end - (part > 0 ? firstOf[part][end] : 0);
    return split;
}

std::vector<int> splitOf(const Scenario& scenario, LayerCache& cache)
{
    const Strategy& strategy = scenario.strategy;
    std::vector<int> stated = statedSplit(scenario);
    if (strategy.pp == 1 || !strategy.layersPerStage.empty() ||
        !(strategy.balanceStages || scenario.stack.balancesStages))
        return stated;

    const Plan plan = expand(scenario, stated);
    const std::vector<ChunkId> route = routeOf(plan.schedule, strategy.pp, chunksOf(strategy));
    std::vector<StageTimes> times;
    times.reserve(strategy.pp);
    for (int stage = 0; stage < strategy.pp; ++stage)
        times.push_back(timesOn(scenario, plan, stage, cache));
    const int parts = static_cast<int>(route.size());
    const bool endsMayBeEmpty = parts > strategy.pp && !scenario.model.input.empty() && !scenario.model.output.empty();
    return partition(
        layerCount(scenario.model), parts, endsMayBeEmpty,
        [&](int part, int first, int end) {
            const StageTimes& stage = times[route[part].stage];
            return stage.beforeLayer[end] - stage.beforeLayer[first] + (part == 0 ? stage.input : Duration::zero()) +
                   (part + 1 == parts ? stage.output : Duration::zero());
        },
        strategy.balanceStages ? Spare::Late : Spare::Early);
}

} // namespace shardscope
