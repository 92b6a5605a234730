#include "core/scenario/plan.h"

namespace shardscope {
namespace {

/// Profiles list the embedding and the head as layers; they stay at the ends and take no part in the even split.
bool isEndLayer(const LayerGroup& group)
{
    const auto* profiled = std::get_if<Profiled>(&group.blocks.front());
    return profiled != nullptr && profiled->role != ProfiledRole::Body;
}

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

/// Where each device of a stage lies relative to its partner in another.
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

/// For parameters of which every `stride` neighbouring devices hold one copy between them.
Replicas replicasOf(const Scenario& scenario, int stage, int stride)
{
    const Strategy& strategy = scenario.strategy;
    const int count = static_cast<int>(devicesPerStage(strategy)) / stride;
    int sharding = strategy.zero == Zero::Off ? 1 : count;
    if (strategy.zero != Zero::Off && strategy.shardGroup > 0)
        sharding = std::gcd(count, std::max(1, strategy.shardGroup * strategy.tp / stride));
    return {.sharding = groupsOf(scenario, stage, sharding, stride),
            .copying = groupsOf(scenario, stage, count / sharding, stride * sharding)};
}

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
                   .sequenceParallel = strategy.sequenceParallel && strategy.tp > 1,
                   .contextMethod = strategy.contextMethod,
                   .expertImbalance = strategy.expertImbalance};
    plan.replicas[ParameterClass::Common] = replicasOf(scenario, stage, strategy.tp);
    plan.replicas[ParameterClass::Expert] = replicasOf(scenario, stage, expertRanks * strategy.ep);
}

ChunkId placeOnRoute(Schedule schedule, int stages, int chunk, int step)
{
    // DualPipe calls the chunk that a stage begins with its first, whichever way that one leads.
    if (schedule == Schedule::DualPipe)
        return {step, step < stages / 2 ? 0 : 1};
    return {isVShaped(schedule) && chunk == 1 ? stages - 1 - step : step, chunk};
}

void layRoute(Plan& plan, const Scenario& scenario, std::span<const int> split, bool isMirror)
{
    const int stages = scenario.strategy.pp;
    int firstLayer = 0;
    ChunkId previous;
    auto layers = split.begin();
    for (int chunk = 0; layers != split.end(); ++chunk) {
        for (int step = 0; step < stages; ++step) {
            ChunkId id = placeOnRoute(plan.schedule, stages, chunk, step);
            id.stage = isMirror ? stages - 1 - id.stage : id.stage;
            plan.stages[id.stage].chunks[id.chunk] = {.firstLayer = firstLayer,
                                                      .layers = *layers,
                                                      .previous = previous,
                                                      .next = {},
                                                      .isMirror = isMirror,
                                                      .toNext = {}};
            if (previous.exists()) {
                ChunkPlan& before = plan.stages[previous.stage].chunks[previous.chunk];
                before.next = id;
                before.toNext = pairPlacement(scenario, previous.stage, id.stage);
            }
            firstLayer += *layers++;
            previous = id;
        }
    }
}

} // namespace

std::vector<ChunkId> routeOf(Schedule schedule, int stages, int chunks)
{
    std::vector<ChunkId> route;
    for (int chunk = 0; chunk < chunks; ++chunk) {
        for (int step = 0; step < stages; ++step)
            route.push_back(placeOnRoute(schedule, stages, chunk, step));
    }
    return route;
}

std::vector<int> evenSplit(const Model& model, int parts)
{
    const int layers = layerCount(model);
    const bool pinEnds = layers - 2 >= parts && isEndLayer(model.layers.front()) && isEndLayer(model.layers.back());
    const int shared = pinEnds ? layers - 2 : layers;
    std::vector<int> split(parts, shared / parts);
    for (int spare = 0; spare < shared % parts; ++spare)
        ++split[parts - 2 - spare];
    if (pinEnds) {
        ++split.front();
        ++split.back();
    }
    return split;
}

std::vector<int> statedSplit(const Scenario& scenario)
{
    const Strategy& strategy = scenario.strategy;
    const int chunks = chunksOf(strategy);
    if (strategy.layersPerStage.empty())
        return evenSplit(scenario.model, strategy.pp * chunks);
    if (std::ssize(strategy.layersPerStage) == std::int64_t{strategy.pp} * chunks)
        return strategy.layersPerStage;
    // A stage's spare layers go to its first chunks, but not to the one that has the embedding.
    std::vector<int> split;
    for (const auto [stage, chunk] : routeOf(scheduleOf(strategy), strategy.pp, chunks)) {
        const int layers = strategy.layersPerStage[stage];
        const int turn = stage == 0 ? (chunk + chunks - 1) % chunks : chunk;
        split.push_back(layers / chunks + (turn < layers % chunks ? 1 : 0));
    }
    return split;
}

void takeOptions(Plan& plan, const Scenario& scenario)
{
    const Strategy& strategy = scenario.strategy;
    const bool keepsWeights = strategy.pp > 1 && scenario.stack.pipelineKeepsWeights;
    const bool onlySomeLayers = strategy.recomputeLayers > 0 && strategy.recompute == Recompute::Full;
    plan.microBatches = microBatchCount(scenario);
    plan.schedule = scheduleOf(strategy);
    plan.zero = keepsWeights ? std::min(strategy.zero, Zero::Optimizer) : strategy.zero;
    plan.recompute = onlySomeLayers ? Recompute::None : strategy.recompute;
    plan.fullyRecomputed = strategy.recomputeLayers;
    plan.activationBits = strategy.activationBits;
    plan.offload = strategy.offload;
}

void placeStages(Plan& plan, const Scenario& scenario)
{
    takeOptions(plan, scenario);
    const int stages = scenario.strategy.pp;
    const std::vector<NodeGroup>& groups = scenario.cluster.groups;
    const bool allAlike = groups.size() == 1 && devicesPerStage(scenario.strategy) % groups.front().devicesPerNode == 0;
    plan.stages.resize(stages);
    for (int index = 0; index < stages; ++index) {
        StagePlan& stage = plan.stages[index];
        if (allAlike && index > 0) {
            stage.layout = plan.stages.front().layout;
            stage.replicas = plan.stages.front().replicas;
        } else {
            placeStage(stage, scenario, index);
        }
        stage.withOpposite = pairPlacement(scenario, index, stages - 1 - index);
    }
}

void expandInto(Plan& plan, const Scenario& scenario, std::span<const int> split)
{
    placeStages(plan, scenario);
    const bool isMirrored = plan.schedule == Schedule::DualPipe;
    for (StagePlan& stage : plan.stages)
        stage.chunks.resize(isMirrored ? 2 : chunksOf(scenario.strategy));
    layRoute(plan, scenario, split, false);
    if (isMirrored)
        layRoute(plan, scenario, split, true);
}

Plan expand(const Scenario& scenario, std::span<const int> split)
{
    Plan plan;
    expandInto(plan, scenario, split);
    return plan;
}

} // namespace shardscope
