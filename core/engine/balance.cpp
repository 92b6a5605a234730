#include "core/engine/balance.h"

#include "core/engine/shares.h"
#include "core/engine/stage.h"

#include <utility>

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
    const auto timeOf = [&](std::span<const Block> blocks, bool isLayer, Trainability trainability) {
        if (blocks.empty())
            return Duration::zero();
        const TimedLayer& layer = cache.layer(blocks, contextOf(plan, stage, blocks, isLayer, trainability));
        return layer.forward->length + layer.backward->length;
    };
    const FreezePlan& freezePlan = plan.freezePlan;
    StageTimes times{.input = timeOf(scenario.model.input, false, freezePlan.ofInput()),
                     .output = timeOf(scenario.model.output, false, freezePlan.ofOutput())};
    int number = 0;
    for (const LayerGroup& group : scenario.model.layers) {
        Duration each{};
        for (int layer = 0; layer < group.repeat; ++layer, ++number) {
            if (layer == 0 || !freezePlan.isUniform())
                each = timeOf(group.blocks, true, freezePlan.ofLayer(number, group.blocks.front()));
            times.beforeLayer.push_back(withinLimit(times.beforeLayer.back() + each));
        }
    }
    return times;
}

/// How software balances by itself, as Nanotron does: a part ends with the layer that takes the running total past
/// its share.
std::vector<int> fillInOrder(int layers, int parts, const PartCost& cost)
{
    const Duration total = cost(0, 0, layers) + cost(parts - 1, layers, layers);
    std::vector<int> split;
    int first = 0;
    for (int part = 0; part + 1 < parts; ++part) {
        int end = first + 1;
        while (end < layers - (parts - 1 - part) && cost(0, 0, end) <= total / parts * (part + 1))
            ++end;
        split.push_back(end - std::exchange(first, end));
    }
    split.push_back(layers - first);
    return split;
}

/// Of the splits that are equally slow, one with fewer layers in a part holds fewer activations there.
void evenOutCounts(std::vector<int>& split, Duration slowest, const PartCost& cost)
{
    for (bool moved = true; std::exchange(moved, false);) {
        int first = 0;
        for (int part = 0; part + 1 < std::ssize(split); first += split[part++]) {
            const int both = split[part] + split[part + 1];
            const int own = split[part] + (split[part] < split[part + 1] ? 1 : -1);
            if (std::abs(split[part] - split[part + 1]) > 1 && cost(part, first, first + own) <= slowest &&
                cost(part + 1, first + own, first + both) <= slowest) {
                split[part] = own;
                split[part + 1] = both - own;
                moved = true;
            }
        }
    }
}

} // namespace

std::vector<int> partition(int layers, int parts, bool endsMayBeEmpty, const PartCost& cost)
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
            firstOf[part][end] = cut > leastBefore && slowestAt(cut - 1) <= slowestAt(cut) ? cut - 1 : cut;
            next[end] = slowestAt(firstOf[part][end]);
        }
        slowest = std::move(next);
    }

    std::vector<int> split(parts);
    for (int part = parts - 1, end = layers; part >= 0; end -= split[part--])
        split[part] = end - (part > 0 ? firstOf[part][end] : 0);
    evenOutCounts(split, slowest[layers], cost);
    return split;
}

std::vector<int> splitOf(const Scenario& scenario, LayerCache& cache)
{
    const Strategy& strategy = scenario.strategy;
    std::vector<int> stated = statedSplit(scenario);
    if (strategy.pp == 1 || !strategy.layersPerStage.empty() ||
        !(strategy.balanceStages || scenario.stack.balancesStages))
        return stated;

    Plan plan = expand(scenario, stated);
    balanceShares(plan, scenario, cache);
    const std::vector<ChunkId> route = routeOf(plan.schedule, strategy.pp, chunksOf(strategy));
    std::vector<StageTimes> times;
    times.reserve(strategy.pp);
    for (int stage = 0; stage < strategy.pp; ++stage) {
        StageTimes& slowest = times.emplace_back(timesOn(scenario, plan, stage, cache));
        for (std::size_t rankClass = 1; rankClass < plan.stages[stage].rankClasses.size(); ++rankClass) {
            plan.stages[stage].layOutFor(rankClass);
            if (StageTimes own = timesOn(scenario, plan, stage, cache);
                own.beforeLayer.back() > slowest.beforeLayer.back())
                slowest = std::move(own);
        }
    }

    const int parts = static_cast<int>(route.size());
    const int layers = layerCount(scenario.model);
    const PartCost cost = [&](int part, int first, int end) {
        const StageTimes& stage = times[route[part].stage];
        return stage.beforeLayer[end] - stage.beforeLayer[first] + (part == 0 ? stage.input : Duration::zero()) +
               (part + 1 == parts ? stage.output : Duration::zero());
    };
    if (!strategy.balanceStages)
        return parts <= layers ? fillInOrder(layers, parts, cost) : stated;
    const bool endsMayBeEmpty = parts > strategy.pp && !scenario.model.input.empty() && !scenario.model.output.empty();
    return partition(layers, parts, endsMayBeEmpty, cost);
}

} // namespace shardscope
