#include "core/engine/pipeline_state.h"

#include <bit>

namespace shardscope {

void Inlet::grow()
{
    m_room = std::max(16, 2 * m_room);
    m_arrivals.resize(m_room);
}

void PipelineState::begin(const StepProgram& program)
{
    rounds = program.rounds;
    skipped = {};
    m_looks = 0;
    m_earlierStages.clear();
    stages.clear();
    for (const StageOrder& order : program.order->stages)
        stages.push_back({OrderCursor(order)});

    m_chunkStorage.resize(std::max(m_chunkStorage.size(), program.chunks.size()));
    chunks = std::span(m_chunkStorage).first(program.chunks.size());
    const std::size_t each = program.chunksPerStage();
    const auto indexOf = [each](ChunkId id) { return id.stage * each + id.chunk; };
    for (int stage = 0; stage < std::ssize(stages); ++stage) {
        for (std::size_t index = stage * each; index < (stage + 1) * each; ++index) {
            const ChunkProgram& own = program.chunks[index];
            ChunkState& chunk = chunks[index];
            chunk.program = &own;
            chunk.counts = {};
            chunk.weightsAt = own.weightsAt;
            chunk.activations.clear();
            chunk.gradients.clear();
            chunk.onward = chunk.back = {};
            if (own.next.exists())
                chunk.onward = {&chunks[indexOf(own.next)].activations, own.next.stage == stage, own.toNext};
            if (own.previous.exists()) {
                const ChunkProgram& before = program.chunks[indexOf(own.previous)];
                chunk.back = {&chunks[indexOf(own.previous)].gradients,
                              own.previous.stage == stage || !before.getsGradient, before.toNext};
            }
        }
    }
    firstTokens.clear();
    if (program.newTokens > 0)
        chunks.back().onward = {&firstTokens, true, {}};
}

/// The future depends only on the streams' clocks and the arrivals not yet used. If all of those have moved on by the
/// same time since an earlier look, they will again. Skipping a period is then the same as having that many fewer
/// micro-batches and adding its time at the end.
void PipelineState::skipIfPeriodic()
{
    const int blocks = m_earlierStages.empty() ? 0 : stages[0].cursor.blocksSince(m_earlierStages[0].cursor);
    const int movedRounds = blocks == 0 ? 0 : chunks[0].counts.forwards - m_earlierCounts[0].forwards;
    const Duration period =
        blocks == 0 ? Duration::zero() : stages[0].compute.freeAt() - m_earlierStages[0].compute.freeAt();
    if (movedRounds == 0 || !stagesHaveMovedOn(blocks, period) || !chunksHaveMovedOn(movedRounds, period)) {
        // Looking back twice as far each time finds a period of any length (Brent's method).
        if (std::has_single_bit(++m_looks)) {
            m_earlierStages = stages;
            m_earlierCounts.resize(chunks.size());
            std::ranges::transform(chunks, m_earlierCounts.begin(), &ChunkState::counts);
        }
        return;
    }
    int spare = rounds;
    for (const StageState& stage : stages)
        spare = std::min(spare, stage.cursor.blocksToSpare());
    int periods = spare / blocks;
    // The pass that completes a chunk's gradients is unlike the others, and must be still to come.
    for (const ChunkState& chunk : chunks)
        periods = std::min(periods, (rounds - 1 - chunk.counts.weightGradients) / movedRounds);
    // Capped just past the longest step, which is then refused, so that the product cannot overflow.
    skipped = std::min<std::int64_t>(periods, longestDuration / std::max(period, Duration(1)) + 1) * period;
    rounds -= periods * movedRounds;
    for (StageState& stage : stages)
        stage.cursor.skipBlocks(periods * blocks);
}

bool PipelineState::stagesHaveMovedOn(int blocks, Duration period) const
{
    const auto hasMovedOn = [&](const StageState& now, const StageState& then) {
        const auto hasMoved = [&](Stream StageState::* stream) {
            const Duration freeAt = (now.*stream).freeAt();
            // A stream that has stood idle for a whole period has no bearing on what follows.
            const bool idle = freeAt == (then.*stream).freeAt() && freeAt <= then.compute.freeAt();
            return idle || freeAt == (then.*stream).freeAt() + period;
        };
        return now.compute.freeAt() == then.compute.freeAt() + period &&
               now.cursor.blocksSince(then.cursor) == blocks && hasMoved(&StageState::data) &&
               hasMoved(&StageState::activationsOut) && hasMoved(&StageState::gradientsOut);
    };
    // From the far end, which is the likeliest to differ from the first stage.
    return std::equal(stages.rbegin(), stages.rend(), m_earlierStages.rbegin(), hasMovedOn);
}

bool PipelineState::chunksHaveMovedOn(int movedRounds, Duration period) const
{
    const auto haveMoved = [&](std::span<const Duration> arrivals, int firstUnused) {
        for (int index = firstUnused; index < std::ssize(arrivals); ++index) {
            if (arrivals[index] != arrivals[index - movedRounds] + period)
                return false;
        }
        return true;
    };
    return std::ranges::equal(chunks, m_earlierCounts, [&](const ChunkState& chunk, const ChunkCounts& then) {
        const ChunkCounts& now = chunk.counts;
        // A first forward pass may have waited for its weights, which no later one does.
        return then.forwards > 0 && now.forwards == then.forwards + movedRounds &&
               now.inputGradients == then.inputGradients + movedRounds &&
               now.weightGradients == then.weightGradients + movedRounds &&
               haveMoved(chunk.activations.arrivals(), now.forwards) &&
               haveMoved(chunk.gradients.arrivals(), now.inputGradients);
    });
}

} // namespace shardscope
