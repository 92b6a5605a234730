#include "core/scenario/scenario.h"

#include "core/base/ranges.h"
#include "core/base/text.h"

#include <fmt/core.h>

namespace shardscope {

int microBatchCount(const Scenario& scenario)
{
    return scenario.workload.globalBatch / scenario.strategy.dp / scenario.strategy.microBatch;
}

std::int64_t forwardPassCount(const Scenario& scenario)
{
    const std::int64_t passes =
        std::int64_t{microBatchCount(scenario)} * scenario.strategy.pp * chunksOf(scenario.strategy);
    // Capped far beyond the limit, so that the product cannot overflow.
    constexpr std::int64_t farTooMany = std::int64_t{1} << 40;
    return std::min(passes, farTooMany) * std::max(1, newTokensOf(scenario));
}

bool countsTokens(const Scenario& scenario)
{
    return scenario.workload.sequence > 1 && newTokensOf(scenario) <= 1 && !hasTables(scenario.model) &&
           !anyBlock(scenario.model, &BlockTraits::readsImages);
}

int newTokensOf(const Scenario& scenario)
{
    return scenario.workload.mode == Mode::Inference && isDecoder(scenario.model) ? scenario.workload.newTokens : 0;
}

int mtpLayersOf(const Scenario& scenario)
{
    const Workload& workload = scenario.workload;
    return workload.mtpLayers > 0 && workload.mode != Mode::Inference && isDecoder(scenario.model) ? workload.mtpLayers
                                                                                                   : 0;
}

NumberFormat cacheFormatOf(const Scenario& scenario)
{
    const NumberFormat stated = scenario.workload.cacheFormat;
    return stated != NumberFormat::Auto ? stated : scenario.model.cacheFormat;
}

int expertTp(const Scenario& scenario)
{
    const Strategy& strategy = scenario.strategy;
    if (strategy.expertSplit != ExpertSplit::Auto)
        return strategy.expertSplit == ExpertSplit::Split ? strategy.tp : 1;
    // Splitting gathers every routed token on every rank, which narrow slices have too little work to pay for.
    constexpr int narrowestSlice = 2048;
    if (strategy.ep == 1)
        return strategy.tp;
    const std::optional<Experts> experts = expertsOf(scenario.model);
    const bool worthIt = experts && experts->inner / strategy.tp >= narrowestSlice;
    return worthIt && std::int64_t{strategy.dp} * strategy.cp % strategy.ep == 0 ? strategy.tp : 1;
}

void fitClusterToStrategy(Scenario& scenario)
{
    scaleTo(scenario.cluster, static_cast<int>(std::min<std::int64_t>(devicesNeeded(scenario.strategy), maxDevices)));
}

int defaultSequence(const Model& model)
{
    return model.sequence > 0 ? model.sequence : std::min(4096, model.maxSequence);
}

Precision defaultPrecision(const Cluster& cluster)
{
    const auto hasBf16 = [](const NodeGroup& group) { return group.device.supportsBf16; };
    return std::ranges::all_of(cluster.groups, hasBf16) ? Precision::Bf16 : Precision::Fp16;
}

Precision defaultPrecision(const Model& model, const Cluster& cluster)
{
    for (const Precision precision : {Precision::Fp64, Precision::Fp32, Precision::Int8}) {
        if (model.valueBytes == bytesPerElement(precision))
            return precision;
    }
    return defaultPrecision(cluster);
}

std::string describeModelAndCluster(const Scenario& scenario)
{
    std::vector<std::string> groups = mapped(scenario.cluster.groups, [&](const NodeGroup& group) {
        return fmt::format("{} {}", formatGrouped(group.devices), group.device.name);
    });
    return fmt::format("{} on {}", scenario.model.name, joined(groups, " and "));
}

} // namespace shardscope
