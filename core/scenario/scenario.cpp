#include "core/scenario/scenario.h"

#include "core/scenario/text.h"

#include <fmt/core.h>

namespace shardscope {

int microBatchCount(const Scenario& scenario)
{
    return scenario.workload.globalBatch / scenario.strategy.dp / scenario.strategy.microBatch;
}

std::int64_t forwardPassCount(const Scenario& scenario)
{
    return std::int64_t{microBatchCount(scenario)} * scenario.strategy.pp * chunksOf(scenario.strategy);
}

int expertTp(const Scenario& scenario)
{
    const Strategy& strategy = scenario.strategy;
    if (strategy.expertSplit != ExpertSplit::Auto)
        return strategy.expertSplit == ExpertSplit::Split ? strategy.tp : 1;
    // Splitting gathers every routed token on every rank, which narrow slices have too little work to pay for.
    constexpr int narrowestSlice = 2048;
    const auto* experts = findBlock<Experts>(scenario.model);
    const bool worthIt = strategy.ep == 1 || (experts != nullptr && experts->inner / strategy.tp >= narrowestSlice);
    return worthIt && std::int64_t{strategy.dp} * strategy.cp % strategy.ep == 0 ? strategy.tp : 1;
}

void fitClusterToStrategy(Scenario& scenario)
{
    scaleTo(scenario.cluster, static_cast<int>(std::min<std::int64_t>(devicesNeeded(scenario.strategy), maxDevices)));
}

int defaultSequence(const Model& model)
{
    return std::min(4096, model.maxSequence);
}

Precision defaultPrecision(const Cluster& cluster)
{
    const auto hasBf16 = [](const NodeGroup& group) { return group.device.supportsBf16; };
    return std::ranges::all_of(cluster.groups, hasBf16) ? Precision::Bf16 : Precision::Fp16;
}

std::string describeSetting(const Scenario& scenario)
{
    std::vector<std::string> groups;
    groups.reserve(scenario.cluster.groups.size());
    for (const NodeGroup& group : scenario.cluster.groups)
        groups.push_back(fmt::format("{} {}", formatGrouped(group.devices), group.device.name));
    return fmt::format("{} on {}", scenario.model.name, joined(groups, " and "));
}

} // namespace shardscope
