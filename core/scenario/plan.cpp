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

StagePlan placeStage(const Scenario& scenario, int stage)
{
    const Strategy& strategy = scenario.strategy;
    const int expertRanks = expertTp(scenario);
    StagePlan plan;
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
    plan.withOpposite = pairPlacement(scenario, stage, strategy.pp - 1 - stage);
    return plan;
}

void layRoute(Plan& plan, const Scenario& scenario, std::span<const ChunkId> route, std::span<const int> split,
              bool isMirror)
{
    int firstLayer = 0;
    for (std::size_t index = 0; index < route.size(); ++index) {
        const ChunkId next = index + 1 < route.size() ? route[index + 1] : ChunkId{};
        std::vector<ChunkPlan>& chunks = plan.stages[route[index].stage].chunks;
        chunks.resize(std::max<std::size_t>(chunks.size(), route[index].chunk + 1));
        chunks[route[index].chunk] = {.firstLayer = firstLayer,
                                      .layers = split[index],
                                      .previous = index > 0 ? route[index - 1] : ChunkId{},
                                      .next = next,
                                      .isMirror = isMirror,
                                      .toNext = next.exists() ? pairPlacement(scenario, route[index].stage, next.stage)
                                                              : Placement{}};
        firstLayer += split[index];
    }
}

} // namespace

std::vector<ChunkId> routeOf(Schedule schedule, int stages, int chunks)
{
    std::vector<ChunkId> route;
    for (int chunk = 0; chunk < chunks; ++chunk) {
        for (int step = 0; step < stages; ++step) {
            // DualPipe calls the chunk that a stage begins with its first, whichever way that one leads.
            if (schedule == Schedule::DualPipe)
                route.push_back({step, step < stages / 2 ? 0 : 1});
            else
                route.push_back({isVShaped(schedule) && chunk == 1 ? stages - 1 - step : step, chunk});
        }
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

Plan expand(const Scenario& scenario, std::span<const int> split)
{
    const Strategy& strategy = scenario.strategy;
    const bool keepsWeights = strategy.pp > 1 && scenario.stack.pipelineKeepsWeights;
    const bool onlySomeLayers = strategy.recomputeLayers > 0 && strategy.recompute == Recompute::Full;
    Plan plan{.stages = {},
              .microBatches = microBatchCount(scenario),
              .schedule = scheduleOf(strategy),
              .zero = keepsWeights ? std::min(strategy.zero, Zero::Optimizer) : strategy.zero,
              .recompute = onlySomeLayers ? Recompute::None : strategy.recompute,
              .fullyRecomputed = strategy.recomputeLayers,
              .activationBits = strategy.activationBits,
              .offload = strategy.offload};
    plan.stages.reserve(strategy.pp);
    for (int stage = 0; stage < strategy.pp; ++stage)
        plan.stages.push_back(placeStage(scenario, stage));

    std::vector<ChunkId> route = routeOf(plan.schedule, strategy.pp, chunksOf(strategy));
    layRoute(plan, scenario, route, split, false);
    if (plan.schedule == Schedule::DualPipe) {
        for (ChunkId& id : route)
            id.stage = strategy.pp - 1 - id.stage;
        layRoute(plan, scenario, route, split, true);
    }
    return plan;
}

} // namespace shardscope
