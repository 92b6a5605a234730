#include "core/plan/plan.h"

#include "core/plan/domains.h"
#include "core/plan/placement.h"

namespace shardscope {
namespace {

/// Profiles list the embedding and the head as layers; they stay at the ends and take no part in the even split.
bool isEndLayer(const LayerGroup& group)
{
    return blockTraitsOf(group.blocks.front()).isEndLayer;
}

ChunkId placeOnRoute(Schedule schedule, int stages, int chunk, int step)
{
    // DualPipe calls the chunk that a stage begins with its first, whichever way that one leads.
    if (schedule == Schedule::DualPipe)
        return {step, step < stages / 2 ? 0 : 1};
    return {traitsOf(schedule).isVShaped && chunk == 1 ? stages - 1 - step : step, chunk};
}

void layRoute(Plan& plan, const Scenario& scenario, std::span<const int> split, bool isMirror)
{
    const int stages = scenario.strategy.pp;
    int firstLayer = 0;
    ChunkId previous;
    auto layers = split.begin();
    // Interleaving passes between the same two stages again and again.
    const auto linkOf = [&](ChunkId from, int toStage) {
        const ChunkPlan& earlier = plan.stages[from.stage].chunks.front();
        return traitsOf(plan.schedule).isLooped && from.chunk > 0 ? earlier.toNext
                                                                  : pairPlacement(scenario, from.stage, toStage);
    };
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
                before.toNext = linkOf(previous, id.stage);
            }
            firstLayer += *layers++;
            previous = id;
        }
    }
}

} // namespace

void StagePlan::layOutFor(std::size_t rankClass)
{
    const RankClass& chosen = rankClasses[std::min(rankClass, rankClasses.size() - 1)];
    layout.nodeGroup = chosen.ranks.group;
    // Under strategies per class all shares are equal, and each class has a micro-batch of its own.
    if (classLayouts.empty())
        layout.microBatch = chosen.microBatch;
    for (Layout& own : classLayouts)
        own.nodeGroup = chosen.ranks.group;
}

std::size_t Plan::mostRankClasses() const
{
    std::size_t most = 1;
    for (const StagePlan& stage : stages)
        most = std::max(most, stage.rankClasses.size());
    return most;
}

ChunkId chunkIdOf(Schedule schedule, int stages, int place, bool isMirror)
{
    const ChunkId id = placeOnRoute(schedule, stages, place / stages, place % stages);
    return {isMirror ? stages - 1 - id.stage : id.stage, id.chunk};
}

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

    const bool onlySomeLayers = strategy.recomputeLayers > 0 && strategy.recompute == Recompute::Full;
    plan.microBatches = microBatchCount(scenario);
    plan.schedule = scheduleOf(strategy);
    plan.passOrder = strategy.passOrder;

    plan.recompute = onlySomeLayers ? Recompute::None : strategy.recompute;
    plan.fullyRecomputed = strategy.recomputeLayers;
    plan.activationBits = strategy.activationBits;
    plan.offload = strategy.offload;
    const Stack& stack = scenario.stack;
    const bool trains = scenario.workload.mode != Mode::Inference;
    plan.offloadedLayers = !strategy.offload.activations ? 0
                           : strategy.offloadLayers > 0  ? strategy.offloadLayers
                                                         : maxLayers;
    plan.optimizerHostShare = strategy.offload.optimizer ? strategy.optimizerOffloadShare : 0;
    plan.stepsInBackward = trains && strategy.stepsInBackward;
    plan.offloadsGradients = stack.offloadsGradients && plan.optimizerHostShare == 1 &&
                             shardsGradients(strategy.zero) && !plan.stepsInBackward &&
                             (strategy.pp == 1 || !stack.pipelineKeepsWeights);
    plan.freesGradients = trains && stack.freesGradients && strategy.pp == 1 && plan.microBatches == 1;
    plan.syncsEveryMicroBatch = trains && stack.syncsEveryMicroBatch && strategy.pp == 1;
    plan.pairsForExperts = trains && pairsForExperts(strategy);
    plan.passStartSeconds =
        strategy.pp > 1 && strategy.execution.cudaGraphs != CudaGraphs::Full ? stack.hostSecondsPerPass : 0;
    plan.freezePlan = FreezePlan(scenario.model, scenario.workload);
    plan.isForwardOnly = scenario.workload.mode == Mode::Inference;
    plan.newTokens = newTokensOf(scenario);
}

void placeStages(Plan& plan, const Scenario& scenario)
{
    takeOptions(plan, scenario);
    const int stages = scenario.strategy.pp;
    const bool allAlike = areStagesPlacedAlike(scenario);
    plan.stages.resize(stages);
    for (int index = 0; index < stages; ++index) {
        StagePlan& stage = plan.stages[index];
        if (allAlike && index > 0) {
            stage.rankClasses = plan.stages.front().rankClasses;
            stage.layout = plan.stages.front().layout;
            stage.classLayouts = plan.stages.front().classLayouts;
            stage.replicas = plan.stages.front().replicas;
        } else {
            placeStage(stage, scenario, siteOf(scenario.strategy, index));
        }
        const int opposite = stages - 1 - index;
        stage.withOpposite =
            opposite < index ? plan.stages[opposite].withOpposite : pairPlacement(scenario, index, opposite);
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

void placeSlowGpu(Plan& plan, const Scenario& scenario)
{
    const NodeGroup& nodes = scenario.cluster.groups.front();
    const Strategy& strategy = scenario.strategy;
    int place = nodes.slowRank;
    for (const Degree degree : traitsOf(strategy.axisOrder).axes) {
        if (degree == Degree::Pipeline)
            break;
        place /= degreeOf(strategy, degree);
    }
    for (int index = 0; StagePlan & stage : plan.stages) {
        stage.layout.slowdown = index++ == place % strategy.pp ? nodes.slowGpu : 1;
        for (Layout& own : stage.classLayouts)
            own.slowdown = stage.layout.slowdown;
    }
}

Plan expand(const Scenario& scenario, std::span<const int> split)
{
    Plan plan;
    expandInto(plan, scenario, split);
    return plan;
}

} // namespace shardscope
