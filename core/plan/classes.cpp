#include "core/plan/classes.h"

namespace shardscope {

bool hasOwnStrategy(const Scenario& scenario, LayerClass layers)
{
    return scenario.strategy.classes[layers].isOwn() && hasClass(scenario.model, layers);
}

bool hasClassStrategies(const Scenario& scenario)
{
    return std::ranges::any_of(allOf<LayerClass>(),
                               [&](LayerClass layers) { return hasOwnStrategy(scenario, layers); });
}

std::optional<LayerClass> governingClass(const Scenario& scenario, LayerClass layers)
{
    if (!hasClassStrategies(scenario))
        return std::nullopt;
    if (!hasOwnStrategy(scenario, layers))
        layers = mainClassOf(scenario.model);
    return hasOwnStrategy(scenario, layers) ? std::optional(layers) : std::nullopt;
}

bool allowsMethod(const Model& model, LayerClass layers, ShardingMethod method)
{
    const bool isEmbedding = layers == LayerClass::Embedding;
    switch (method) {
    case ShardingMethod::Fsdp: return !isEmbedding || !hasTables(model);
    case ShardingMethod::Tp: return !isEmbedding;
    case ShardingMethod::Mp: return isEmbedding;
    default: return true;
    }
}

int insideDevicesOf(const Scenario& scenario, const ClassStrategy& strategy)
{
    const int wanted =
        strategy.insideDevices > 0 ? strategy.insideDevices : scenario.cluster.groups.front().devicesPerNode;
    return static_cast<int>(std::min<std::int64_t>(wanted, devicesPerStage(scenario.strategy)));
}

Groups groupsUsing(const Scenario& scenario, const ClassStrategy& strategy, ShardingMethod method, ShardingMethod other)
{
    const auto devices = static_cast<int>(std::min<std::int64_t>(devicesPerStage(scenario.strategy), maxDevices));
    const int inside = insideDevicesOf(scenario, strategy);
    const auto isUsed = [&](ShardingMethod level) { return level == method || level == other; };
    if (isUsed(strategy.inside))
        return {isUsed(strategy.across) ? devices : inside, 1};
    return isUsed(strategy.across) ? Groups{std::max(1, devices / inside), inside} : Groups{};
}

int tensorRanksOf(const Scenario& scenario, LayerClass layers)
{
    const std::optional<LayerClass> governing = governingClass(scenario, layers);
    return governing ? groupsUsing(scenario, scenario.strategy.classes[*governing], ShardingMethod::Tp).ranks
                     : scenario.strategy.tp;
}

int expertSlicesOf(const Scenario& scenario, LayerClass layers, const Experts& experts)
{
    if (!governingClass(scenario, layers))
        return expertTp(scenario);
    const int ranks = tensorRanksOf(scenario, layers);
    return ranks / std::gcd(ranks, experts.count);
}

void settleDegrees(Scenario& scenario)
{
    const LayerClass main = mainClassOf(scenario.model);
    if (!hasOwnStrategy(scenario, main) || devicesNeeded(scenario.strategy) > maxDevices)
        return;
    Strategy& strategy = scenario.strategy;
    const auto devices = static_cast<int>(devicesPerStage(strategy));
    const int tp = tensorRanksOf(scenario, main);
    if (devices % tp != 0)
        return;
    const std::int64_t samples = std::int64_t{strategy.dp} * strategy.microBatch;
    strategy.dp = devices / tp;
    strategy.tp = tp;
    strategy.cp = strategy.ep = 1;
    strategy.microBatch = static_cast<int>(std::clamp<std::int64_t>(samples / strategy.dp, 1, maxGlobalBatch));
    strategy.zero = Zero::Off;
    strategy.shardGroup = 0;
}

void releaseMainClass(Scenario& scenario)
{
    Strategy& strategy = scenario.strategy;
    ClassStrategy& main = strategy.classes[mainClassOf(scenario.model)];
    if (!main.isOwn())
        return;
    if (const int shards = groupsUsing(scenario, main, ShardingMethod::Fsdp).ranks; shards > 1) {
        strategy.zero = Zero::Weights;
        strategy.shardGroup = main.uses(ShardingMethod::Ddp) && shards < strategy.dp ? shards : 0;
    }
    main = {};
}

} // namespace shardscope
