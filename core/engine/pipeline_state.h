#pragma once

#include "core/engine/stage_program.h"
#include "core/engine/step.h"

namespace shardscope {

/// Walks through a StageOrder.
class OrderCursor {
public:
    explicit OrderCursor(const StageOrder& order) : m_phase(order.data()), m_end(order.data() + order.size())
    {
        enterPhase();
    }

    bool done() const { return m_phase == m_end; }
    Slot current() const { return *m_slot; }
    const Phase* phase() const { return m_phase; }

    /// Whole blocks of this phase after the current one.
    int blocksToSpare() const { return done() ? 0 : m_blocksLeft - 1; }
    void skipBlocks(int blocks) { m_blocksLeft -= blocks; }

    /// 0 unless it is at the same place in the same phase.
    int blocksSince(const OrderCursor& earlier) const
    {
        return m_slot == earlier.m_slot ? earlier.m_blocksLeft - m_blocksLeft : 0;
    }

    /// Says whether that ended a block.
    bool advance()
    {
        if (++m_slot != m_blockEnd)
            return false;
        if (--m_blocksLeft > 0) {
            m_slot = m_phase->block.data();
        } else {
            ++m_phase;
            enterPhase();
        }
        return true;
    }

private:
    void enterPhase()
    {
        if (done())
            return;
        m_slot = m_phase->block.data();
        m_blockEnd = m_slot + m_phase->block.size();
        m_blocksLeft = m_phase->repeat;
    }

    const Phase* m_phase;
    const Phase* m_end;
    const Slot* m_slot = nullptr;
    const Slot* m_blockEnd = nullptr;
    int m_blocksLeft = 0;
};

struct StageState {
    OrderCursor cursor;
    Stream compute{};
    Stream data{};
    Stream activationsOut{};
    Stream gradientsOut{};

    Duration drainedAt() const { return std::max(compute.freeAt(), data.freeAt()); }
};

/// How many of each pass a chunk has run.
struct ChunkCounts {
    int forwards = 0;
    int inputGradients = 0;
    int weightGradients = 0;
};

/// One direction of the way into a chunk.
class Inlet {
public:
    void clear() { m_count = 0; }

    void receive(Duration time)
    {
        if (m_count == m_room) [[unlikely]]
            grow();
        m_arrivals[m_count++] = time;
    }

    /// Puts `ready` off until that micro-batch is there. False if it has not been sent yet.
    bool await(int microBatch, Duration& ready) const
    {
        if (microBatch >= m_count)
            return false;
        ready = std::max(ready, m_arrivals[microBatch]);
        return true;
    }

    /// In the order of the micro-batches.
    std::span<const Duration> arrivals() const { return std::span(m_arrivals).first(m_count); }

    std::size_t channel = 0; ///< in the record

private:
    void grow();

    // Counted here, since the vector's own size and capacity cost twice as much in the step's inner loop.
    int m_count = 0;
    int m_room = 0;
    std::vector<Duration> m_arrivals;
};

/// One direction of the way out of a chunk.
struct Outlet {
    Inlet* to = nullptr;    ///< null at the model's end
    bool isInstant = false; ///< it stays on the stage, or there is nothing to send
    PipelineSend send;
};

struct ChunkState {
    const ChunkProgram* program = nullptr;
    ChunkCounts counts;
    Duration weightsAt{};
    Outlet onward;
    Outlet back;
    Inlet activations;
    Inlet gradients;
};

/// A step part of the way through.
struct PipelineState {
    std::vector<StageState> stages;
    std::span<ChunkState> chunks; ///< stage by stage
    int rounds = 0;               ///< less those that were skipped
    Duration skipped{};
    Inlet firstTokens; ///< when each micro-batch leaves the model, if tokens are generated

    void begin(const StepProgram& program);

    /// To be called as the first stage ends each block of its repeating phase.
    void skipIfPeriodic();

private:
    bool stagesHaveMovedOn(int blocks, Duration period) const;
    bool chunksHaveMovedOn(int movedRounds, Duration period) const;

    std::vector<ChunkState> m_chunkStorage;  ///< never shrunk, so that the inlets keep their room
    std::vector<StageState> m_earlierStages; ///< to look for a period against
    std::vector<ChunkCounts> m_earlierCounts;
    unsigned m_looks = 0;
};

/// Carries a step on from its prefill. A micro-batch goes down the stages once for each further token, as soon as the
/// token before has come back to the first stage. With only one new token, a second is timed but is no part of the
/// step.
void generateTokens(const StepProgram& program, const PipelineState& prefilled, StepRecord& record, Detail detail);

} // namespace shardscope
