#include "core/engine/stage_program.h"

#include <utility>

namespace shardscope {
namespace {

double residualBytes(const Scenario& scenario)
{
    return bytesPerElement(scenario.workload.precision) * scenario.strategy.microBatch * scenario.workload.sequence *
           scenario.model.hidden / scenario.strategy.cp;
}

/// Most sends of a pipeline are like the one before.
class SendTimer {
public:
    Duration between(const Stage& from, const Stage& to, const Placement& pair)
    {
        if (pair.ranks == 1)
            return {};
        if (const Link link{&from.costs, &to.costs, pair.nodes > 1}; link != m_link) {
            m_link = link;
            m_time = sendTime(from, to, pair.nodes > 1);
        }
        return m_time;
    }

private:
    using Link = std::tuple<const CostModel*, const CostModel*, bool>;

    Link m_link;
    Duration m_time{};
};

/// What the stage and the one opposite both hold: all that they have under DualPipe, and else a tied embedding.
Parameters sharedParameters(std::span<const Stage> stages, int index)
{
    if (stages[index].plan.schedule == Schedule::DualPipe)
        return stages[index].sums.parameters;
    Parameters tied;
    if (index == 0 || index + 1 == std::ssize(stages))
        tied[ParameterClass::Common] = stages.back().sums.tiedParameters;
    return tied;
}

bool endsStepLikeTheOneBefore(std::span<const Stage> stages, int index)
{
    return index > 0 && std::ranges::equal(stages[index].chunks, stages[index - 1].chunks) &&
           stages[index].placement.withOpposite == stages[index - 1].placement.withOpposite &&
           sharedParameters(stages, index) == sharedParameters(stages, index - 1);
}

PassIndices addOncePerStep(StepProgram& program, std::span<const Stage> stages, int index,
                           std::span<Duration> weightsAt)
{
    const Stage& stage = stages[index];
    PassIndices indices;
    const auto add = [&](Pass pass) {
        const PassKind kind = pass.kind;
        indices[kind] = program.add(std::move(pass));
    };
    std::ranges::fill(weightsAt, Duration::zero());
    if (std::optional<Pass> gather = timeWeightGather(stage, weightsAt))
        add(std::move(*gather));
    if (std::optional<Pass> reduction = timeReduction(stage, stage.sums.parameters))
        add(std::move(*reduction));
    if (const Parameters shared = sharedParameters(stages, index); shared.total() > 0)
        add(timeSharedReduction(stage, shared));
    add(timeUpdate(stage, stage.sums));
    return indices;
}

} // namespace

int StepProgram::add(Pass pass)
{
    passes.push_back(std::move(pass));
    return static_cast<int>(passes.size()) - 1;
}

double sendBytes(const Scenario& scenario)
{
    const bool sendsParts = scenario.strategy.sequenceParallel || scenario.stack.scatterSends;
    return residualBytes(scenario) / (sendsParts ? scenario.strategy.tp : 1);
}

Duration sendTime(const StageSetting& from, const StageSetting& to, bool crossesNodes)
{
    const Send send{sendBytes(from.scenario), crossesNodes};
    const Duration wire = std::max(from.costs.duration(send), to.costs.duration(send));
    const Layout& layout = to.placement.layout;
    if (layout.sequenceParallel || !from.scenario.stack.scatterSends)
        return wire;
    return wire + to.costs.duration(Collective{Kind::AllGather, residualBytes(from.scenario), layout.tensorGroup});
}

void ProgramBuilder::addMicroBatchPasses(StepProgram& program, const Stage& stage, int index,
                                         std::span<ChunkProgram> chunks)
{
    const bool lastDiffers = lastPassReduces(stage);
    for (const Slot slot : program.order->distinctSlots[index]) {
        TimedChunk& timed = m_timed[stage.chunks[slot.chunk]->index];
        const Chunk* other = stage.chunks[slot.backwardChunk()];
        const bool pairsAnew = slot.kind == PassKind::Paired && std::exchange(timed.pairedWith, other) != other;
        if (timed.usual[slot.kind] == noPass || pairsAnew) {
            timed.usual[slot.kind] = program.add(timePass(stage, slot, false, m_cache));
            // No schedule ends a chunk's work in a paired pass.
            timed.last[slot.kind] = lastDiffers && slot.runsWeightGradient() && !slot.runsForward()
                                        ? program.add(timePass(stage, slot, true, m_cache))
                                        : timed.usual[slot.kind];
        }
        chunks[slot.chunk].usual[slot.kind] = timed.usual[slot.kind];
        chunks[slot.chunk].last[slot.kind] = timed.last[slot.kind];
    }
}

void ProgramBuilder::build(StepProgram& program, std::span<const Stage> stages, std::size_t distinctChunks)
{
    const std::size_t chunksEach = stages.front().chunks.size();
    program.rounds = stages.front().plan.rounds();
    program.overlapSends = stages.front().scenario.stack.overlapSends;
    program.passes.clear();
    program.stages.resize(stages.size());
    program.chunks.resize(stages.size() * chunksEach);
    m_timed.assign(distinctChunks, {});
    m_weightsAt.resize(chunksEach);

    SendTimer sends;
    for (int index = 0; index < std::ssize(stages); ++index) {
        const Stage& stage = stages[index];
        const std::span chunks = std::span(program.chunks).subspan(index * chunksEach, chunksEach);
        StageProgram& own = program.stages[index];
        own.firstPass = static_cast<int>(program.passes.size());
        addMicroBatchPasses(program, stage, index, chunks);
        own.oncePerStep = endsStepLikeTheOneBefore(stages, index) ? program.stages[index - 1].oncePerStep
                                                                  : addOncePerStep(program, stages, index, m_weightsAt);
        own.passCount = static_cast<int>(program.passes.size()) - own.firstPass;
        for (std::size_t chunk = 0; chunk < chunksEach; ++chunk) {
            const ChunkPlan& place = stage.placement.chunks[chunk];
            chunks[chunk].previous = place.previous;
            chunks[chunk].next = place.next;
            chunks[chunk].sendToNext =
                place.next.exists() ? sends.between(stage, stages[place.next.stage], place.toNext) : Duration::zero();
            chunks[chunk].weightsAt = m_weightsAt[chunk];
            chunks[chunk].firstMicroBatch = place.isMirror ? program.rounds : 0;
        }
    }
}

} // namespace shardscope
