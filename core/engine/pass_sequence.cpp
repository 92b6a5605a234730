#include "core/engine/pass_sequence.h"

#include "core/base/ranges.h"

#include <stdexcept>

namespace shardscope {
namespace {

/// Walks through a StageOrder.
class OrderCursor {
public:
    explicit OrderCursor(const StageOrder& order) : m_phase(order.data()), m_end(order.data() + order.size()) {}

    bool done() const { return m_phase == m_end; }
    Slot slot() const { return m_phase->block[m_place]; }
    const SlotBatches* statedBatches() const { return m_phase->batches.empty() ? nullptr : &m_phase->batches[m_place]; }
    bool beginsBlockOf(const Phase* phase) const { return m_phase == phase && m_place == 0; }

    bool isOneBlockAfter(const OrderCursor& earlier) const
    {
        return !done() && m_phase == earlier.m_phase && m_place == earlier.m_place && m_blocks == earlier.m_blocks + 1;
    }

    /// How often it can go on by a whole block. The last may end in the next phase, if that begins as the block does.
    int blocksToSpare() const
    {
        const Phase* next = m_phase + 1;
        const bool goesOnAlike =
            m_place == 0 ||
            (next != m_end && next->batches.empty() && next->block.size() > m_place &&
             std::ranges::equal(std::span(next->block).first(m_place), std::span(m_phase->block).first(m_place)));
        return m_phase->repeat - m_blocks - (goesOnAlike ? 0 : 1);
    }

    void skipBlocks(int blocks)
    {
        m_blocks += blocks;
        if (m_blocks == m_phase->repeat) {
            ++m_phase;
            m_blocks = 0;
        }
    }

    void advance()
    {
        if (++m_place == m_phase->block.size()) {
            m_place = 0;
            skipBlocks(1);
        }
    }

private:
    const Phase* m_phase;
    const Phase* m_end;
    std::size_t m_place = 0;
    int m_blocks = 0; ///< of this phase, that are done
};

/// The phase that repeats most among those that both take micro-batches in and finish them; null if none does.
const Phase* repeatingPhase(const StageOrder& order)
{
    const Phase* found = nullptr;
    for (const Phase& phase : order) {
        if (phase.repeat > (found != nullptr ? found->repeat : 1) &&
            std::ranges::any_of(phase.block, &Slot::runsForward) &&
            std::ranges::any_of(phase.block, &Slot::runsWeightGradient))
            found = &phase;
    }
    return found;
}

class Sequencer {
public:
    Sequencer(std::span<const StageOrder> orders, const Plan& plan)
        : m_plan(plan),
          m_chunksEach(static_cast<int>(plan.stages.front().chunks.size())),
          m_cursors(orders.begin(), orders.end()),
          m_watched(repeatingPhase(orders.front()))
    {
        m_sequence.tasksOfStages.resize(orders.size());
        m_chunks.reserve(orders.size() * m_chunksEach);
        for (const StagePlan& stage : plan.stages) {
            for (const ChunkPlan& chunk : stage.chunks)
                m_chunks.push_back({indexOf(chunk.previous), indexOf(chunk.next), chunk.isMirror ? m_rounds : 0});
        }
        m_counts.resize(m_chunks.size());
        // Growing by halves would touch twice the memory, and a search makes thousands of these.
        std::size_t slots = 1;
        for (const StageOrder& order : orders)
            slots += sumOf(order, [](const Phase& phase) { return phase.block.size() * std::min(phase.repeat, 2); });
        m_sequence.moves.reserve(slots);
        m_sequence.microBatches.reserve(slots);
    }

    PassSequence run() &&
    {
        // The first stage pauses before each block of its repeating phase, and the others go as far as they then can.
        for (sweepWhileAnyCanRun(); isPaused(); sweepWhileAnyCanRun()) {
            lookForLoop();
            m_mayBeginBlock = true;
        }
        if (!std::ranges::all_of(m_cursors, &OrderCursor::done))
            throw std::logic_error("the pipeline schedule deadlocks");
        return std::move(m_sequence);
    }

private:
    static constexpr int none = -1;

    struct ChunkLinks {
        int previous = none;
        int next = none;
        int firstMicroBatch = 0; ///< DualPipe's second copy of the model takes the second half of them
        std::array<EnumArray<PassKind, int>, 2> tasks{}; ///< by isLast, counted from 1
    };

    /// The moves that bring one micro-batch to one chunk.
    struct Arrivals {
        int activations = 0;
        int gradients = 0;
    };

    struct Pause {
        std::vector<OrderCursor> cursors;
        std::vector<PassesRun> counts;
        std::vector<int> underWay;
        int nextMove = 0;
    };

    int indexOf(ChunkId id) const { return id.exists() ? id.stage * m_chunksEach + id.chunk : none; }
    bool isPaused() const { return !m_mayBeginBlock && m_cursors.front().beginsBlockOf(m_watched); }
    int nextMove() const { return static_cast<int>(m_sequence.moves.size()); }

    Arrivals& arrivalsAt(int chunk, int microBatch)
    {
        const std::size_t index = microBatch * m_chunks.size() + chunk;
        if (index >= m_arrivals.size())
            m_arrivals.resize(2 * (index + 1));
        return m_arrivals[index];
    }

    /// A sweep makes at most one pass on each stage, none of which waits for another. A processor can then time them
    /// side by side.
    void sweepWhileAnyCanRun()
    {
        do {
            m_sweepStart = nextMove();
            for (int stage = 0; stage < std::ssize(m_cursors); ++stage) {
                OrderCursor& cursor = m_cursors[stage];
                if (cursor.done() || (stage == 0 && isPaused()) || !addIfReady(stage, cursor))
                    continue;
                cursor.advance();
                m_mayBeginBlock = m_mayBeginBlock && stage > 0;
            }
        } while (nextMove() > m_sweepStart);
    }

    bool addIfReady(int stage, const OrderCursor& cursor)
    {
        const Slot slot = cursor.slot();
        const int ahead = stage * m_chunksEach + slot.chunk;
        const int back = stage * m_chunksEach + slot.backwardChunk();
        const SlotBatches* stated = cursor.statedBatches();
        const SlotBatches batches = stated != nullptr ? *stated : nextBatchesOf(slot, m_counts[ahead], m_counts[back]);

        const bool needsActivations = slot.runsForward() && m_chunks[ahead].previous != none;
        const bool needsGradients = slot.runsInputGradient() && m_chunks[back].next != none;
        const Arrivals inputs{needsActivations ? arrivalsAt(ahead, batches.forward).activations : 0,
                              needsGradients ? arrivalsAt(back, batches.backward).gradients : 0};
        if ((needsActivations && inputs.activations == 0) || (needsGradients && inputs.gradients == 0) ||
            std::max(inputs.activations, inputs.gradients) >= m_sweepStart)
            return false;
        add(stage, slot, batches, inputs);
        return true;
    }

    void add(int stage, Slot slot, SlotBatches batches, Arrivals inputs)
    {
        const int ahead = stage * m_chunksEach + slot.chunk;
        const int back = stage * m_chunksEach + slot.backwardChunk();
        count(slot, m_counts[ahead], m_counts[back]);
        const bool isLast = slot.runsWeightGradient() && m_counts[back].weightGradients == m_rounds;
        const int task = taskFor(stage, slot, isLast);
        const bool isPaired = slot.kind == PassKind::Paired;
        if (isPaired)
            addMove({task + 1, inputs.activations}, ahead, batches.forward);
        if (slot.runsForward()) {
            const int move = addMove({task, isPaired ? inputs.gradients : inputs.activations}, ahead, batches.forward);
            if (const int next = m_chunks[ahead].next; next != none)
                arrivalsAt(next, batches.forward).activations = move;
            else if (m_plan.isForwardOnly)
                m_sequence.exits.push_back(move);
        }
        if (slot.onlyGoesForward())
            return;
        const int move = addMove(isPaired ? Move{task + 2} : Move{task, inputs.gradients}, back, batches.backward);
        if (const int previous = m_chunks[back].previous; previous != none && slot.runsInputGradient())
            arrivalsAt(previous, batches.backward).gradients = move;
    }

    int addMove(Move move, int chunk, int microBatch)
    {
        m_sequence.moves.push_back(move);
        m_sequence.microBatches.push_back(m_chunks[chunk].firstMicroBatch + m_skippedRounds + microBatch);
        return nextMove() - 1;
    }

    /// A paired pass's two other tasks follow its own.
    int taskFor(int stage, Slot slot, bool isLast)
    {
        std::vector<StageTask>& tasks = m_sequence.tasks;
        const int ahead = stage * m_chunksEach + slot.chunk;
        int& latest = m_chunks[ahead].tasks[isLast ? 1 : 0][slot.kind];
        if (latest > 0 && tasks[latest - 1].slot == slot)
            return latest - 1;
        // A chunk may pair up with several others.
        std::vector<int>& own = m_sequence.tasksOfStages[stage];
        const auto isSame = [&](int task) { return tasks[task].slot == slot && tasks[task].isLast == isLast; };
        if (const int* known = latest > 0 ? firstWhere(own, isSame) : nullptr)
            return *known;
        own.push_back(static_cast<int>(tasks.size()));
        const auto leaves = [&](int to) { return to != none && to / m_chunksEach != stage; };
        const int previous = m_chunks[stage * m_chunksEach + slot.backwardChunk()].previous;
        const auto onward = leaves(m_chunks[ahead].next) ? std::optional(ahead) : std::nullopt;
        const auto back = slot.runsInputGradient() && leaves(previous) ? std::optional(previous) : std::nullopt;
        using enum StageTask::Part;
        tasks.push_back({stage, slot, isLast, Pass, ahead, slot.runsForward() ? onward : back});
        if (slot.kind == PassKind::Paired)
            tasks.insert(tasks.end(), {{stage, slot, isLast, AwaitActivations, ahead},
                                       {stage, slot, isLast, SendGradients, ahead, back}});
        latest = own.back() + 1;
        return own.back();
    }

    /// The results that have been sent and not yet used.
    std::vector<int> underWay()
    {
        std::vector<int> moves;
        for (int chunk = 0; chunk < std::ssize(m_chunks); ++chunk) {
            for (int batch = m_counts[chunk].forwards; arrivalsAt(chunk, batch).activations > 0; ++batch)
                moves.push_back(arrivalsAt(chunk, batch).activations);
            for (int batch = m_counts[chunk].inputGradients; arrivalsAt(chunk, batch).gradients > 0; ++batch)
                moves.push_back(arrivalsAt(chunk, batch).gradients);
        }
        return moves;
    }

    bool hasMovedOnBy(int rounds) const
    {
        return std::ranges::equal(m_cursors, m_pause.cursors, &OrderCursor::isOneBlockAfter) &&
               std::ranges::equal(m_counts, m_pause.counts, [rounds](const PassesRun& now, const PassesRun& then) {
                   // A first forward pass may wait for its weights, which no later one does.
                   return then.forwards > 0 && now.forwards == then.forwards + rounds &&
                          now.inputGradients == then.inputGradients + rounds &&
                          now.weightGradients == then.weightGradients + rounds;
               });
    }

    /// Once every stage has gone on by one block since the last pause, the same moves would follow again. Leaving them
    /// out is then the same as having that many fewer micro-batches.
    void lookForLoop()
    {
        const int rounds = m_pause.counts.empty() ? 0 : m_counts.front().forwards - m_pause.counts.front().forwards;
        if (rounds == 0 || !hasMovedOnBy(rounds)) {
            m_pause = {m_cursors, m_counts, underWay(), nextMove()};
            return;
        }
        m_watched = nullptr;
        int spare = m_rounds;
        for (const OrderCursor& cursor : m_cursors)
            spare = std::min(spare, cursor.blocksToSpare());
        // The pass that completes a chunk's gradients is unlike the others, and must be still to come.
        for (const PassesRun& counts : m_counts)
            spare = std::min(spare, (m_rounds - 1 - counts.weightGradients) / rounds);
        if (spare <= 0)
            return;
        m_sequence.loop = {m_pause.nextMove, nextMove(), spare + 1, rounds, std::move(m_pause.underWay), underWay()};
        m_skippedRounds = spare * rounds;
        m_rounds -= m_skippedRounds;
        for (OrderCursor& cursor : m_cursors)
            cursor.skipBlocks(spare);
    }

    const Plan& m_plan;
    int m_chunksEach;
    int m_rounds = m_plan.rounds(); ///< less those that were skipped
    int m_skippedRounds = 0;
    std::vector<OrderCursor> m_cursors;
    const Phase* m_watched; ///< of the first stage
    bool m_mayBeginBlock = false;
    int m_sweepStart = 0;
    std::vector<ChunkLinks> m_chunks; ///< stage by stage
    std::vector<PassesRun> m_counts;
    std::vector<Arrivals> m_arrivals; ///< micro-batch by micro-batch
    Pause m_pause;
    PassSequence m_sequence;
};

} // namespace

PassSequence sequenceOf(std::span<const StageOrder> orders, const Plan& plan)
{
    return Sequencer(orders, plan).run();
}

} // namespace shardscope
