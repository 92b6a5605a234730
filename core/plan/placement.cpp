#include "core/plan/placement.h"

#include "core/base/ranges.h"
#include "core/plan/classes.h"

namespace shardscope {
namespace {

/// A set of equal groups of ranks: group g holds first + g + i * rankStride for i below `ranks`.
struct RankPattern {
    int first = 0;
    int groups = 1;
    int ranks = 1;
    int rankStride = 1;
};

int mostNodesSpanned(const RankPattern& pattern, int devicesPerNode)
{
    // Of neighbouring groups, the one that starts latest in its node reaches furthest.
    const int offset = std::min(pattern.first % devicesPerNode + pattern.groups, devicesPerNode) - 1;
    return std::min((offset + (pattern.ranks - 1) * pattern.rankStride) / devicesPerNode + 1, pattern.ranks);
}

/// A stage's devices that are not idle.
class StageRanks {
public:
    StageRanks(const Scenario& scenario, std::span<const RankClass> rankClasses)
        : m_cluster(scenario.cluster), m_rankClasses(rankClasses)
    {
    }

    int count() const
    {
        return sumOf(m_rankClasses, [](const RankClass& rankClass) { return rankClass.ranks.devices; });
    }

    /// The groups of `ranks` devices, `stride` apart, that together make up the stage.
    Placement groupsOf(int ranks, int stride) const
    {
        Placement worst{.ranks = ranks, .nodes = 1};
        const int blockDevices = ranks * stride;
        // A block of such groups may begin in one range and end in another.
        int openDevices = 0;
        int openNodes = 0;
        for (std::size_t rankClass = 0; ranks > 1 && rankClass < m_rankClasses.size();) {
            const RankRange range = takeRange(rankClass);
            const int perNode = m_cluster.groups[range.group].devicesPerNode;
            const auto nodesOfPart = [&](int first, int devices) {
                return devices == 0 ? 0
                                    : std::min((devices - 1) / stride, (first % perNode + devices - 1) / perNode) + 1;
            };
            const int lead = std::min(range.devices, (blockDevices - openDevices) % blockDevices);
            openDevices = (openDevices + lead) % blockDevices;
            openNodes += nodesOfPart(range.first, lead);
            worst.nodes = std::max(worst.nodes, std::min(openNodes, ranks));
            if (openDevices > 0)
                continue;
            for (int block = 0; block < std::min((range.devices - lead) / blockDevices, perNode); ++block)
                worst.nodes = std::max(
                    worst.nodes,
                    mostNodesSpanned({range.first + lead + block * blockDevices, stride, ranks, stride}, perNode));
            openDevices = (range.devices - lead) % blockDevices;
            openNodes = nodesOfPart(range.first + range.devices - openDevices, openDevices);
        }
        return worst;
    }

private:
    /// That rank class's ranks and those of the rank classes that go on from them. It moves `rankClass` past them.
    RankRange takeRange(std::size_t& rankClass) const
    {
        RankRange range = m_rankClasses[rankClass++].ranks;
        while (rankClass < m_rankClasses.size() && m_rankClasses[rankClass].ranks.group == range.group &&
               m_rankClasses[rankClass].ranks.first == range.first + range.devices)
            range.devices += m_rankClasses[rankClass++].ranks.devices;
        return range;
    }

    const Cluster& m_cluster;
    std::span<const RankClass> m_rankClasses;
};

/// For parameters of which every `stride` neighbouring devices hold one copy between them.
Replicas replicasOf(const Scenario& scenario, const StageRanks& stage, int tp, int stride)
{
    const Strategy& strategy = scenario.strategy;
    const int count = stage.count() / stride;
    int sharding = strategy.zero == Zero::Off ? 1 : count;
    if (strategy.zero != Zero::Off && strategy.shardGroup > 0)
        sharding = static_cast<int>(
            std::gcd(count, std::max<std::int64_t>(1, std::int64_t{strategy.shardGroup} * tp / stride)));
    const bool keepsWeights = strategy.pp > 1 && scenario.stack.pipelineKeepsWeights;
    return {.sharding = stage.groupsOf(sharding, stride),
            .copying = stage.groupsOf(count / sharding, stride * sharding),
            .zero = keepsWeights ? std::min(strategy.zero, Zero::Optimizer) : strategy.zero};
}

/// Runs the layout's layers by a class's own levels. Returns their replicas.
Replicas placeClass(Layout& layout, const Scenario& scenario, const StageRanks& stage, const ClassStrategy& own)
{
    const auto placed = [&](Groups groups) { return stage.groupsOf(groups.ranks, groups.stride); };
    const Groups tensor = groupsUsing(scenario, own, ShardingMethod::Tp);
    const std::optional<Experts> experts = expertsOf(scenario.model);
    const int expertRanks = experts ? std::gcd(tensor.ranks, experts->count) : 1;
    const int slices = tensor.ranks / expertRanks;
    const Strategy& strategy = scenario.strategy;
    layout.microBatch =
        strategy.dp * strategy.microBatch / groupsUsing(scenario, own, ShardingMethod::Ddp, ShardingMethod::Fsdp).ranks;
    layout.tensorGroup = placed(tensor);
    layout.expertTensorGroup = placed({slices, tensor.stride});
    layout.expertGroup = placed({expertRanks, tensor.stride * slices});
    layout.tableGroup = placed(groupsUsing(scenario, own, ShardingMethod::Mp));
    layout.sequenceParallel = strategy.sequenceParallel && tensor.ranks > 1;
    return {.sharding = placed(groupsUsing(scenario, own, ShardingMethod::Fsdp)),
            .copying = placed(groupsUsing(scenario, own, ShardingMethod::Ddp)),
            .zero = own.uses(ShardingMethod::Fsdp) ? Zero::Weights : Zero::Off};
}

void placeClasses(StagePlan& plan, const Scenario& scenario, const StageRanks& stage)
{
    ClassStrategies classes = scenario.strategy.classes;
    const LayerClass main = mainClassOf(scenario.model);
    if (hasTables(scenario.model) && !classes[LayerClass::Embedding].isOwn())
        classes[LayerClass::Embedding] = {ShardingMethod::Mp, ShardingMethod::Mp};
    if (classes[main].isOwn()) {
        plan.replicas[ParameterClass::Common] = placeClass(plan.layout, scenario, stage, classes[main]);
        plan.replicas[ParameterClass::Expert] = plan.replicas[ParameterClass::Common];
    }
    plan.classLayouts.assign(enumCount<LayerClass>, plan.layout);
    for (const auto& [layers, owner] : {std::pair(LayerClass::Embedding, ParameterClass::Embedding),
                                        std::pair(LayerClass::Mlp, ParameterClass::Mlp)}) {
        if (layers == main || !classes[layers].isOwn() || !hasClass(scenario.model, layers))
            continue;
        Layout& layout = plan.classLayouts[static_cast<std::size_t>(layers)];
        layout.owner = owner;
        plan.replicas[owner] = placeClass(layout, scenario, stage, classes[layers]);
    }

    const ClassStrategy& rows = classes[classes[LayerClass::Embedding].isOwn() ? LayerClass::Embedding : main];
    const Groups copies = rows.isOwn() ? groupsUsing(scenario, rows, ShardingMethod::Ddp, ShardingMethod::Fsdp)
                                       : Groups{scenario.strategy.dp * scenario.strategy.cp, scenario.strategy.tp};
    plan.classLayouts[static_cast<std::size_t>(LayerClass::Embedding)].tableCopies =
        stage.groupsOf(copies.ranks, copies.stride);
}

} // namespace

StageSite siteOf(const Strategy& strategy, int stage)
{
    const int samples =
        static_cast<int>(std::min<std::int64_t>(std::int64_t{strategy.dp} * strategy.microBatch, maxGlobalBatch));
    if (!strategy.hasPerStageDegrees())
        return {stage * static_cast<int>(devicesPerStage(strategy)), strategy.dp, strategy.tp, strategy.cp, samples};
    const int firstRank = sumOf(std::span(strategy.stages).first(stage),
                                [](const StageShape& earlier) { return earlier.dp * earlier.tp; });
    const StageShape& own = strategy.stages[stage];
    return {firstRank, own.dp, own.tp, 1, samples, own.shares};
}

void findRankClasses(std::vector<RankClass>& rankClasses, const Scenario& scenario, const StageSite& site)
{
    const int least = site.samples / site.dp;
    const std::array even{Share{site.samples % site.dp, least + 1}, Share{site.dp - site.samples % site.dp, least}};
    rankClasses.clear();
    int rank = site.firstRank;
    for (const Share& share : site.shares.empty() ? std::span<const Share>(even) : site.shares) {
        const int devices = share.replicas * site.tp * site.cp;
        if (share.samples > 0)
            forEachRange(scenario.cluster, scenario.strategy.groupOrder, rank, devices,
                         [&](RankRange ranks) { rankClasses.push_back({ranks, share.samples}); });
        rank += devices;
    }
}

void placeStage(StagePlan& plan, const Scenario& scenario, const StageSite& site)
{
    const Strategy& strategy = scenario.strategy;
    findRankClasses(plan.rankClasses, scenario, site);
    const StageRanks stage(scenario, plan.rankClasses);
    const int expertRanks = std::min(expertTp(scenario), site.tp);
    plan.layout = {.nodeGroup = plan.rankClasses.front().ranks.group,
                   .microBatch = plan.rankClasses.front().microBatch,
                   .tensorGroup = stage.groupsOf(site.tp, 1),
                   .contextGroup = stage.groupsOf(site.cp, site.tp),
                   .expertGroup = stage.groupsOf(strategy.ep, expertRanks),
                   .expertTensorGroup = stage.groupsOf(expertRanks, 1),
                   .tableGroup = {},
                   .tableCopies = {},
                   .sequenceParallel = strategy.sequenceParallel && site.tp > 1,
                   .contextMethod = strategy.contextMethod,
                   .expertImbalance = strategy.expertImbalance};
    plan.replicas = {};
    plan.replicas[ParameterClass::Common] = replicasOf(scenario, stage, site.tp, site.tp);
    plan.replicas[ParameterClass::Expert] = replicasOf(scenario, stage, site.tp, expertRanks * strategy.ep);
    plan.classLayouts.clear();
    if (hasClassStrategies(scenario) || hasTables(scenario.model) || scenario.stack.coarseLookups)
        placeClasses(plan, scenario, stage);
}

Placement pairPlacement(const Scenario& scenario, int oneStage, int otherStage)
{
    if (oneStage == otherStage)
        return {};
    constexpr Placement apart{.ranks = 2, .nodes = 2};
    const Cluster& cluster = scenario.cluster;
    if (!scenario.strategy.hasPerStageDegrees() && !isMixed(cluster) &&
        devicesPerStage(scenario.strategy) >= cluster.groups.front().devicesPerNode)
        return apart;

    const StageSite earlier = siteOf(scenario.strategy, std::min(oneStage, otherStage));
    const StageSite later = siteOf(scenario.strategy, std::max(oneStage, otherStage));
    const int stride = later.firstRank - earlier.firstRank;
    RankRange both;
    forEachRange(cluster, scenario.strategy.groupOrder, earlier.firstRank, stride + later.devices(),
                 [&](RankRange range) { both = range; });
    if (both.devices < stride + later.devices())
        return apart;
    // Between stages of unequal size, any device may be another's partner.
    const RankPattern pairs = earlier.devices() == later.devices()
                                  ? RankPattern{both.first, earlier.devices(), 2, stride}
                                  : RankPattern{both.first, 1, 2, both.devices - 1};
    return {.ranks = 2, .nodes = mostNodesSpanned(pairs, cluster.groups[both.group].devicesPerNode)};
}

} // namespace shardscope
