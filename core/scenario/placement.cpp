#include "core/scenario/placement.h"

#include "core/scenario/classes.h"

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

/// The groups of `ranks` devices, `stride` apart, that together make up a stage.
Placement groupsOf(const Scenario& scenario, int stage, int ranks, int stride)
{
    const auto stageDevices = static_cast<int>(devicesPerStage(scenario.strategy));
    const RankLocation at = locate(scenario.cluster, stage * stageDevices);
    const int perNode = scenario.cluster.groups[at.group].devicesPerNode;
    const int blockDevices = ranks * stride;
    Placement worst{.ranks = ranks, .nodes = 1};
    for (int block = 0; ranks > 1 && block < std::min(stageDevices / blockDevices, perNode); ++block)
        worst.nodes = std::max(
            worst.nodes, mostNodesSpanned({at.rankInGroup + block * blockDevices, stride, ranks, stride}, perNode));
    return worst;
}

/// For parameters of which every `stride` neighbouring devices hold one copy between them.
Replicas replicasOf(const Scenario& scenario, int stage, int stride)
{
    const Strategy& strategy = scenario.strategy;
    const int count = static_cast<int>(devicesPerStage(strategy)) / stride;
    int sharding = strategy.zero == Zero::Off ? 1 : count;
    if (strategy.zero != Zero::Off && strategy.shardGroup > 0)
        sharding = std::gcd(count, std::max(1, strategy.shardGroup * strategy.tp / stride));
    const bool keepsWeights = strategy.pp > 1 && scenario.stack.pipelineKeepsWeights;
    return {.sharding = groupsOf(scenario, stage, sharding, stride),
            .copying = groupsOf(scenario, stage, count / sharding, stride * sharding),
            .zero = keepsWeights ? std::min(strategy.zero, Zero::Optimizer) : strategy.zero};
}

/// Runs the layout's layers by a class's own levels. Returns their replicas.
Replicas placeClass(Layout& layout, const Scenario& scenario, int stage, const ClassStrategy& own)
{
    const auto placed = [&](Groups groups) { return groupsOf(scenario, stage, groups.ranks, groups.stride); };
    const Groups tensor = groupsUsing(scenario, own, Method::Tp);
    const std::optional<Experts> experts = expertsOf(scenario.model);
    const int expertRanks = experts ? std::gcd(tensor.ranks, experts->count) : 1;
    const int slices = tensor.ranks / expertRanks;
    const Strategy& strategy = scenario.strategy;
    layout.microBatch = strategy.dp * strategy.microBatch / groupsUsing(scenario, own, Method::Ddp, Method::Fsdp).ranks;
    layout.tensorGroup = placed(tensor);
    layout.expertTensorGroup = placed({slices, tensor.stride});
    layout.expertGroup = placed({expertRanks, tensor.stride * slices});
    layout.tableGroup = placed(groupsUsing(scenario, own, Method::Mp));
    layout.sequenceParallel = strategy.sequenceParallel && tensor.ranks > 1;
    return {.sharding = placed(groupsUsing(scenario, own, Method::Fsdp)),
            .copying = placed(groupsUsing(scenario, own, Method::Ddp)),
            .zero = own.uses(Method::Fsdp) ? Zero::Weights : Zero::Off};
}

void placeClasses(StagePlan& plan, const Scenario& scenario, int stage)
{
    ClassStrategies classes = scenario.strategy.classes;
    const LayerClass main = mainClassOf(scenario.model);
    if (hasTables(scenario.model) && !classes[LayerClass::Embedding].isOwn())
        classes[LayerClass::Embedding] = {Method::Mp, Method::Mp};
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
    const Groups copies = rows.isOwn() ? groupsUsing(scenario, rows, Method::Ddp, Method::Fsdp)
                                       : Groups{scenario.strategy.dp * scenario.strategy.cp, scenario.strategy.tp};
    plan.classLayouts[static_cast<std::size_t>(LayerClass::Embedding)].tableCopies =
        groupsOf(scenario, stage, copies.ranks, copies.stride);
}

} // namespace

void placeStage(StagePlan& plan, const Scenario& scenario, int stage)
{
    const Strategy& strategy = scenario.strategy;
    const int expertRanks = expertTp(scenario);
    plan.layout = {.nodeGroup = locate(scenario.cluster, stage * static_cast<int>(devicesPerStage(strategy))).group,
                   .microBatch = strategy.microBatch,
                   .tensorGroup = groupsOf(scenario, stage, strategy.tp, 1),
                   .contextGroup = groupsOf(scenario, stage, strategy.cp, strategy.tp),
                   .expertGroup = groupsOf(scenario, stage, strategy.ep, expertRanks),
                   .expertTensorGroup = groupsOf(scenario, stage, expertRanks, 1),
                   .tableGroup = {},
                   .tableCopies = {},
                   .sequenceParallel = strategy.sequenceParallel && strategy.tp > 1,
                   .contextMethod = strategy.contextMethod,
                   .expertImbalance = strategy.expertImbalance};
    plan.replicas = {};
    plan.replicas[ParameterClass::Common] = replicasOf(scenario, stage, strategy.tp);
    plan.replicas[ParameterClass::Expert] = replicasOf(scenario, stage, expertRanks * strategy.ep);
    plan.classLayouts.clear();
    if (hasClassStrategies(scenario) || hasTables(scenario.model) || scenario.stack.coarseLookups)
        placeClasses(plan, scenario, stage);
}

Placement pairPlacement(const Scenario& scenario, int oneStage, int otherStage)
{
    if (oneStage == otherStage)
        return {};
    const auto stageDevices = static_cast<int>(devicesPerStage(scenario.strategy));
    if (stageDevices >= scenario.cluster.groups.front().devicesPerNode && scenario.cluster.groups.size() == 1)
        return {.ranks = 2, .nodes = 2};
    const auto [earlierStage, laterStage] = std::minmax(oneStage, otherStage);
    const RankLocation earlier = locate(scenario.cluster, earlierStage * stageDevices);
    if (locate(scenario.cluster, laterStage * stageDevices).group != earlier.group)
        return {.ranks = 2, .nodes = 2};
    const RankPattern pairs{.first = earlier.rankInGroup,
                            .groups = stageDevices,
                            .ranks = 2,
                            .rankStride = (laterStage - earlierStage) * stageDevices};
    return {.ranks = 2, .nodes = mostNodesSpanned(pairs, scenario.cluster.groups[earlier.group].devicesPerNode)};
}

} // namespace shardscope
