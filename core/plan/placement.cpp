#include "core/plan/placement.h"

#include "core/base/ranges.h"
#include "core/plan/classes.h"
#include "core/plan/domains.h"

namespace shardscope {
namespace {

/// A set of equal groups of ranks: group g holds first + g + i * rankStride for i below `ranks`.
struct RankPattern {
    int first = 0;
    int groups = 1;
    int ranks = 1;
    int rankStride = 1;
};

int mostDomainsSpanned(const RankPattern& pattern, int domainSize)
{
    // Of neighbouring groups, the one that starts latest in its domain reaches furthest.
    const int offset = std::min(pattern.first % domainSize + pattern.groups, domainSize) - 1;
    return std::min((offset + (pattern.ranks - 1) * pattern.rankStride) / domainSize + 1, pattern.ranks);
}

/// The tiers that have more than one domain.
int innerTiersOf(const Cluster& cluster)
{
    return std::ranges::max_element(cluster.groups, {}, &NodeGroup::lastTier)->lastTier();
}

/// A stage's devices that are not idle.
class StageRanks {
public:
    StageRanks(const Scenario& scenario, const StageSite& site, std::span<const RankClass> rankClasses)
        : m_scenario(scenario),
          m_stage(site.firstRank / site.devices()),
          m_rankClasses(rankClasses),
          m_firstSizes(domainSizesOf(scenario, scenario.cluster.groups.front()))
    {
    }

    int count() const
    {
        return sumOf(m_rankClasses, [](const RankClass& rankClass) { return rankClass.ranks.devices; });
    }

    /// The groups of `ranks` devices, `stride` apart, that together make up the stage.
    Placement groupsOf(int ranks, int stride) const
    {
        Placement worst{ranks, 1};
        for (int tier = 0; ranks > 1 && tier < m_innerTiers && worst.partsAt(tier) > 1; ++tier)
            worst.domains[tier] = m_areNeighbours ? mostDomains(tier, ranks, stride) : mostCounted(tier, ranks, stride);
        return worst;
    }

    /// Of the groups that make up blocks of so many neighbours.
    Reach reachOf(const Placement& group, int blockDevices) const
    {
        const NodeGroup& nodes = m_scenario.cluster.groups[m_rankClasses.front().ranks.group];
        if (crossesNetwork(group, nodes))
            return Reach::Network;
        return blockDevices > nodes.devicesPerNode ? Reach::Rack : Reach::Node;
    }

private:
    int mostDomains(int tier, int ranks, int stride) const
    {
        int most = 1;
        const int blockDevices = ranks * stride;
        // A block of such groups may begin in one range and end in another.
        int openDevices = 0;
        int openDomains = 0;
        for (std::size_t rankClass = 0; rankClass < m_rankClasses.size();) {
            const RankRange range = takeRange(rankClass);
            const int size =
                (range.group == 0 ? m_firstSizes
                                  : domainSizesOf(m_scenario, m_scenario.cluster.groups[range.group]))[tier];
            const auto domainsOfPart = [&](int first, int devices) {
                return devices == 0 ? 0 : std::min((devices - 1) / stride, (first % size + devices - 1) / size) + 1;
            };
            const int lead = std::min(range.devices, (blockDevices - openDevices) % blockDevices);
            openDevices = (openDevices + lead) % blockDevices;
            openDomains += domainsOfPart(range.first, lead);
            most = std::max(most, std::min(openDomains, ranks));
            if (openDevices > 0)
                continue;
            // Further blocks lie as these do.
            const int blocks = std::min((range.devices - lead) / blockDevices, size / std::gcd(size, blockDevices));
            for (int block = 0; block < blocks; ++block)
                most = std::max(
                    most, mostDomainsSpanned({range.first + lead + block * blockDevices, stride, ranks, stride}, size));
            openDevices = (range.devices - lead) % blockDevices;
            openDomains = domainsOfPart(range.first + range.devices - openDevices, openDevices);
        }
        return most;
    }

    /// The same rank by rank, for any order of the axes.
    int mostCounted(int tier, int ranks, int stride) const
    {
        const int size = m_firstSizes[tier];
        std::vector<int> lastGroupIn(deviceCount(m_scenario.cluster) / size + 1, -1);
        int most = 1;
        const int groups = count() / ranks;
        for (int group = 0; group < groups; ++group) {
            const int first = group / stride * stride * ranks + group % stride;
            int domains = 0;
            for (int member = 0; member < ranks; ++member) {
                const int rank = rankOf(m_scenario.strategy, m_stage, first + member * stride);
                domains += std::exchange(lastGroupIn[rank / size], group) != group ? 1 : 0;
            }
            most = std::max(most, domains);
        }
        return most;
    }

    /// That rank class's ranks and those of the rank classes that go on from them. It moves `rankClass` past them.
    RankRange takeRange(std::size_t& rankClass) const
    {
        RankRange range = m_rankClasses[rankClass++].ranks;
        while (rankClass < m_rankClasses.size() && m_rankClasses[rankClass].ranks.group == range.group &&
               m_rankClasses[rankClass].ranks.first == range.first + range.devices)
            range.devices += m_rankClasses[rankClass++].ranks.devices;
        return range;
    }

    const Scenario& m_scenario;
    int m_stage; ///< where the stages are uniform
    std::span<const RankClass> m_rankClasses;
    PerTier m_firstSizes;
    int m_innerTiers = innerTiersOf(m_scenario.cluster);
    bool m_areNeighbours = hasUsualAxisOrder(m_scenario.strategy);
};

/// The ZeRO stage that the stack really runs.
Zero zeroOf(const Scenario& scenario)
{
    const Strategy& strategy = scenario.strategy;
    if (strategy.pp == 1)
        return strategy.zero;
    if (strategy.zero == Zero::Off)
        return scenario.stack.pipelineShardsOptimizer && scenario.workload.precision == Precision::Bf16
                   ? Zero::Optimizer
                   : Zero::Off;
    return scenario.stack.pipelineKeepsWeights ? Zero::Optimizer : strategy.zero;
}

/// For parameters of which every `stride` neighbouring devices hold one copy between them.
Replicas replicasOf(const Scenario& scenario, const StageRanks& stage, int tp, int stride)
{
    const Strategy& strategy = scenario.strategy;
    const int count = stage.count() / stride;
    const Zero zero = zeroOf(scenario);
    int sharding = zero == Zero::Off ? 1 : count;
    if (strategy.zero != Zero::Off && strategy.shardGroup > 0)
        sharding = static_cast<int>(
            std::gcd(count, std::max<std::int64_t>(1, std::int64_t{strategy.shardGroup} * tp / stride)));

    return {.sharding = stage.groupsOf(sharding, stride),
            .copying = stage.groupsOf(count / sharding, stride * sharding),
            .zero = zero};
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

int expertTpAt(const Scenario& scenario, const StageSite& site)
{
    // A stated one may exceed tp, but only where there are experts, and one strategy for all stages and layers.
    const Strategy& strategy = scenario.strategy;
    const bool mayExceed = strategy.expertTp > site.tp && expertsOf(scenario.model) && !strategy.hasPerStageDegrees();
    return mayExceed ? strategy.expertTp : std::gcd(std::min(expertTp(scenario), site.tp), site.devices());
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
    const StageRanks stage(scenario, site, plan.rankClasses);
    const int expertRanks = expertTpAt(scenario, site);
    plan.layout = {.nodeGroup = plan.rankClasses.front().ranks.group,
                   .microBatch = plan.rankClasses.front().microBatch,
                   .tensorGroup = stage.groupsOf(site.tp, 1),
                   .contextGroup = stage.groupsOf(site.cp, site.tp),
                   .expertGroup = stage.groupsOf(strategy.ep, expertRanks),
                   .expertTensorGroup = stage.groupsOf(expertRanks, 1),
                   .tableGroup = {},
                   .tableCopies = {},
                   .sequenceParallel = strategy.sequenceParallel && site.tp > 1 && !serves(scenario),
                   .contextMethod = strategy.contextMethod,
                   .expertImbalance = strategy.expertImbalance};
    plan.layout.execution = executionOf(scenario, stage.reachOf(plan.layout.expertGroup, expertRanks * strategy.ep));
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
    const Cluster& cluster = scenario.cluster;
    const Strategy& strategy = scenario.strategy;
    Placement pair{2, 1};
    if (!hasUsualAxisOrder(strategy)) {
        const PerTier sizes = domainSizesOf(scenario, cluster.groups.front());
        for (int tier = 0; tier < innerTiersOf(cluster); ++tier) {
            const auto domainOf = [&](int stage, int device) { return rankOf(strategy, stage, device) / sizes[tier]; };
            for (int device = 0; device < devicesPerStage(strategy) && pair.domains[tier] == 1; ++device)
                pair.domains[tier] = domainOf(oneStage, device) == domainOf(otherStage, device) ? 1 : 2;
        }
        return pair;
    }
    const NodeGroup& front = cluster.groups.front();
    if (!strategy.hasPerStageDegrees() && !isMixed(cluster) && front.lastTier() == 1 &&
        devicesPerStage(strategy) >= front.devicesIn(0))
        return {2, 2};

    const StageSite earlier = siteOf(strategy, std::min(oneStage, otherStage));
    const StageSite later = siteOf(strategy, std::max(oneStage, otherStage));
    const int stride = later.firstRank - earlier.firstRank;
    RankRange both;
    forEachRange(cluster, strategy.groupOrder, earlier.firstRank, stride + later.devices(),
                 [&](RankRange range) { both = range; });
    const bool sharesGroup = both.devices == stride + later.devices();
    // Between stages of unequal size, any device may be another's partner.
    const RankPattern pairs = earlier.devices() == later.devices()
                                  ? RankPattern{both.first, earlier.devices(), 2, stride}
                                  : RankPattern{both.first, 1, 2, both.devices - 1};
    const PerTier sizes = domainSizesOf(scenario, cluster.groups[both.group]);
    for (int tier = 0; tier < innerTiersOf(cluster); ++tier)
        pair.domains[tier] = sharesGroup ? mostDomainsSpanned(pairs, sizes[tier]) : 2;
    return pair;
}

} // namespace shardscope
