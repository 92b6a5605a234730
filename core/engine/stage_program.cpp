#include "core/engine/stage_program.h"

namespace shardscope {
namespace {

double residualBytes(const Scenario& scenario)
{
    return bytesPerElement(scenario.workload.precision) * scenario.strategy.microBatch * scenario.workload.sequence *
           scenario.model.hidden / scenario.strategy.cp;
}

Duration sendTime(const Stage& from, const Stage& to, const Placement& pair)
{
    if (pair.ranks == 1)
        return {};
    const Send send{sendBytes(from.scenario), pair.nodes > 1};
    const Duration wire = std::max(from.costs.duration(send), to.costs.duration(send));
    const Layout& layout = to.placement.layout;
    if (layout.sequenceParallel || !from.scenario.stack.scatterSends)
        return wire;
    return wire + to.costs.duration(Collective{Kind::AllGather, residualBytes(from.scenario), layout.tensorGroup});
}

void addMicroBatchPasses(StageProgram& program, const Stage& stage)
{
    const bool lastDiffers = lastPassReduces(stage);
    for (const Phase& phase : program.order) {
        for (const Slot slot : phase.block) {
            ChunkProgram& chunk = program.chunks[slot.chunk];
            if (chunk.usual[slot.kind])
                continue;
            chunk.usual[slot.kind] = program.add(timePass(stage, slot, false));
            // No schedule ends a chunk's work in a paired pass.
            if (lastDiffers && slot.runsWeightGradient() && !slot.runsForward())
                chunk.last[slot.kind] = program.add(timePass(stage, slot, true));
        }
    }
}

/// The gathers are in the order of the chunks' layers, one for each sharded class of parameters that a layer has.
void awaitGatheredWeights(StageProgram& program, const Stage& stage, const Pass& gather)
{
    auto transfer = gather.transfers[Queue::Data].begin();
    for (std::size_t index = 0; index < stage.chunks.size(); ++index) {
        Duration& weightsAt = program.chunks[index].weightsAt;
        Duration dueAfter{};
        for (const StageLayer& layer : stage.chunks[index]) {
            for (const ParameterClass of : allOf<ParameterClass>()) {
                if (layer.program().parameters[of] > 0 && stage.shards(Zero::Optimizer, of) > 1)
                    weightsAt = std::max(weightsAt, (transfer++)->time.end - dueAfter);
            }
            dueAfter += layer.timed->forward->length;
        }
    }
}

/// What the stage and the one opposite both hold: all that they have under DualPipe, and else a tied embedding.
Tally<ParameterClass, double> sharedParameters(std::span<const Stage> stages, int index)
{
    if (stages[index].plan.schedule == Schedule::DualPipe)
        return stages[index].parameters();
    Tally<ParameterClass, double> tied;
    if (index == 0 || index + 1 == std::ssize(stages))
        tied[ParameterClass::Common] = stages.back().sum(&LayerProgram::tiedParameters);
    return tied;
}

} // namespace

int StageProgram::add(Pass pass)
{
    passes.push_back(std::move(pass));
    return static_cast<int>(passes.size()) - 1;
}

double sendBytes(const Scenario& scenario)
{
    const bool sendsParts = scenario.strategy.sequenceParallel || scenario.stack.scatterSends;
    return residualBytes(scenario) / (sendsParts ? scenario.strategy.tp : 1);
}

StageProgram programOf(std::span<const Stage> stages, int index)
{
    const Stage& stage = stages[index];
    const Plan& plan = stage.plan;
    StageProgram program;
    program.order =
        stageOrder(plan.schedule, index,
                   {static_cast<int>(stages.size()), plan.microBatches, static_cast<int>(stage.chunks.size())});
    for (const ChunkPlan& placement : stage.placement.chunks) {
        ChunkProgram& chunk = program.chunks.emplace_back();
        chunk.previous = placement.previous;
        chunk.next = placement.next;
        chunk.sendToNext = placement.next.exists() ? sendTime(stage, stages[placement.next.stage], placement.toNext)
                                                   : Duration::zero();
        chunk.firstMicroBatch = placement.isMirror ? stage.rounds() : 0;
    }
    program.passes.reserve(3 * program.chunks.size() + 3);
    addMicroBatchPasses(program, stage);

    const auto addOnce = [&](Pass pass) {
        const PassKind kind = pass.kind;
        program.oncePerStep[kind] = program.add(std::move(pass));
    };
    if (std::optional<Pass> gather = timeWeightGather(stage)) {
        awaitGatheredWeights(program, stage, *gather);
        addOnce(std::move(*gather));
    }
    if (std::optional<Pass> reduction = timeReduction(stage))
        addOnce(std::move(*reduction));
    if (const Tally<ParameterClass, double> shared = sharedParameters(stages, index); shared.total() > 0)
        addOnce(timeSharedReduction(stage, shared));
    addOnce(timeUpdate(stage));
    return program;
}

} // namespace shardscope
