#include "core/engine/shares.h"
#include "core/search/stages/stage_search.h"

namespace shardscope {
namespace {

/// In a longer pipeline a layer moves only to a neighbour or between an end and another stage.
constexpr int mostStagesAllPaired = 8;

void addLayerMoves(std::vector<Strategy>& moves, const Strategy& plan)
{
    for (int from = 0; from < plan.pp; ++from) {
        for (int to = 0; to < plan.pp && plan.layersPerStage[from] > 1; ++to) {
            const bool isTried =
                plan.pp <= mostStagesAllPaired || std::abs(from - to) == 1 || from == 0 || from + 1 == plan.pp;
            if (from == to || !isTried)
                continue;
            std::vector<int>& layers = moves.emplace_back(plan).layersPerStage;
            --layers[from];
            ++layers[to];
        }
    }
}

/// Each replica of one share gives up a sample, and those of another take them.
void addSampleMoves(std::vector<Strategy>& moves, const Strategy& plan, int stage, int unit)
{
    const Shares& shares = plan.stages[stage].shares;
    for (const Share& from : shares) {
        for (const Share& to : shares) {
            if (&from == &to || from.samples == 0)
                continue;
            Shares& moved = moves.emplace_back(plan).stages[stage].shares;
            moved.clear();
            for (const Share& share : shares) {
                const int change = &share == &from ? -from.replicas : &share == &to ? from.replicas : 0;
                for (const Share& part : evenShares(share.replicas, share.replicas * share.samples / unit + change))
                    append(moved, {part.replicas, part.samples * unit});
            }
        }
    }
}

void addStageMoves(std::vector<Strategy>& moves, const Scenario& scenario, int stage, const StageSpace& space)
{
    const Strategy& plan = scenario.strategy;
    const int devices = plan.stages[stage].dp * plan.stages[stage].tp;
    for (const int tp : space.tps) {
        if (devices % tp != 0)
            continue;
        std::vector<StageShape> stages = plan.stages;
        stages[stage] = {devices / tp, tp};
        setStages(moves.emplace_back(plan), std::move(stages));
    }
    if (replicaKindsOf(scenario, siteOf(plan, stage)).size() > 1)
        addSampleMoves(moves, plan, stage, shareUnitOf(scenario.model));
}

} // namespace

std::vector<Strategy> movesFrom(const Scenario& scenario, const StageSpace& space)
{
    const Strategy& plan = scenario.strategy;
    std::vector<Strategy> moves;
    for (const Schedule schedule : space.schedules) {
        // GPipe is no faster than 1F1B, and holds more.
        if (plan.pp > 1 && schedule != Schedule::GPipe)
            moves.emplace_back(plan).schedule = schedule;
    }
    for (const LayerOptions& options : space.layerOptions)
        options.applyTo(moves.emplace_back(plan));
    for (const StateOptions& options : space.stateOptions)
        options.applyTo(moves.emplace_back(plan));
    for (const bool splits : space.sequenceParallel) {
        if (plan.tp > 1)
            moves.emplace_back(plan).sequenceParallel = splits;
    }
    const int current = microBatchCount(scenario);
    for (const int count : space.microBatchCounts) {
        if (count == current || count > 2 * current || current > 2 * count)
            continue;
        Strategy& move = moves.emplace_back(plan);
        move.microBatch = scenario.workload.globalBatch / count;
        forgetShares(move);
    }
    addLayerMoves(moves, plan);
    for (int stage = 0; stage < plan.pp; ++stage)
        addStageMoves(moves, scenario, stage, space);
    return moves;
}

} // namespace shardscope
