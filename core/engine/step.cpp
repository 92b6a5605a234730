#include "core/engine/step.h"

#include <bit>
#include <stdexcept>

namespace shardscope {
namespace {

/// Walks through a StageOrder.
class OrderCursor {
public:
    explicit OrderCursor(const StageOrder& order) : m_order(&order) {}

    bool done() const { return m_phase == m_order->size(); }
    Slot current() const { return (*m_order)[m_phase].block[m_position]; }

    /// Whole blocks of this phase between the current one and the last, which may hold passes that end the step.
    int blocksToSpare() const { return done() ? 0 : (*m_order)[m_phase].repeat - m_repetition - 2; }
    void skipBlocks(int blocks) { m_repetition += blocks; }

    /// 0 unless it is at the same place in the same phase.
    int blocksSince(const OrderCursor& earlier) const
    {
        return m_phase == earlier.m_phase && m_position == earlier.m_position ? m_repetition - earlier.m_repetition : 0;
    }

    void advance()
    {
        const Phase& phase = (*m_order)[m_phase];
        if (++m_position < phase.block.size())
            return;
        m_position = 0;
        if (++m_repetition < phase.repeat)
            return;
        m_repetition = 0;
        ++m_phase;
    }

private:
    const StageOrder* m_order;
    std::size_t m_phase = 0;
    int m_repetition = 0;
    std::size_t m_position = 0;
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

/// When each of a chunk's inputs arrives, in the order of the micro-batches.
struct Arrivals {
    std::vector<Duration> activations;
    std::vector<Duration> gradients;
};

class StepTimer {
public:
    StepTimer(std::span<const StageProgram> programs, int rounds, bool overlapSends, bool recordsPasses)
        : m_programs(programs),
          m_chunksPerStage(programs.front().chunks.size()),
          m_rounds(rounds),
          m_overlapSends(overlapSends),
          m_recordsPasses(recordsPasses),
          m_counts(programs.size() * m_chunksPerStage),
          m_arrivals(m_counts.size())
    {
        m_states.reserve(programs.size());
        for (const StageProgram& program : programs)
            m_states.push_back({OrderCursor(program.order)});
        m_record.stages.resize(recordsPasses ? programs.size() : 0);
        for (StageRecord& record : m_record.stages)
            record.runs.reserve(2 * m_chunksPerStage * rounds + 4);
    }

    StepRecord run() &&
    {
        runApart(PassKind::WeightGather);
        runMicroBatches();
        runApart(PassKind::Reduction);
        runTogether(PassKind::SharedReduction);
        // Clipping needs the norm of all gradients, so no stage updates before every stage has reduced.
        runTogether(PassKind::Update);
        for (const StageState& state : m_states)
            m_record.length = std::max(m_record.length, withinLimit(state.drainedAt() + m_skipped));
        return std::move(m_record);
    }

private:
    std::size_t indexOf(ChunkId id) const { return id.stage * m_chunksPerStage + id.chunk; }
    const ChunkProgram& programOf(ChunkId id) const { return m_programs[id.stage].chunks[id.chunk]; }

    void runMicroBatches()
    {
        const int stages = static_cast<int>(m_states.size());
        // Sweeping down and back up follows the way activations and gradients travel.
        for (bool progressed = true; progressed;) {
            progressed = false;
            for (int stage = 0; stage < stages; ++stage)
                progressed |= runWhatIsReady(stage);
            for (int stage = stages; stage-- > 0;)
                progressed |= runWhatIsReady(stage);
            if (!m_recordsPasses && m_skipped == Duration::zero())
                skipIfPeriodic();
        }
        if (!std::ranges::all_of(m_states, &OrderCursor::done, &StageState::cursor))
            throw std::logic_error("the pipeline schedule deadlocks");
    }

    /// The future depends only on the streams' clocks and the arrivals not yet used. If all of those have moved on by
    /// the same time since an earlier sweep, they will again. Skipping a period is then the same as having that many
    /// fewer micro-batches and adding its time at the end.
    void skipIfPeriodic()
    {
        int spare = m_rounds;
        for (const StageState& state : m_states)
            spare = std::min(spare, state.cursor.blocksToSpare());
        if (spare <= 0)
            return;
        const int blocks = m_earlierStates.empty() ? 0 : m_states[0].cursor.blocksSince(m_earlierStates[0].cursor);
        const int rounds = blocks == 0 ? 0 : m_counts[0].forwards - m_earlierCounts[0].forwards;
        const Duration period =
            blocks == 0 ? Duration::zero() : m_states[0].compute.freeAt() - m_earlierStates[0].compute.freeAt();
        if (rounds == 0 || !stagesHaveMovedOn(blocks, period) || !chunksHaveMovedOn(rounds, period)) {
            // Looking back twice as far each time finds a period of any length (Brent's method).
            if (std::has_single_bit(++m_steadySweeps)) {
                m_earlierStates = m_states;
                m_earlierCounts = m_counts;
            }
            return;
        }
        const int periods = spare / blocks;
        // Capped just past the longest step, which is then refused, so that the product cannot overflow.
        m_skipped = std::min<std::int64_t>(periods, longestDuration / std::max(period, Duration(1)) + 1) * period;
        m_rounds -= periods * rounds;
        for (StageState& state : m_states)
            state.cursor.skipBlocks(periods * blocks);
    }

    bool stagesHaveMovedOn(int blocks, Duration period) const
    {
        return std::ranges::equal(m_states, m_earlierStates, [&](const StageState& now, const StageState& then) {
            const auto hasMoved = [&](Stream StageState::* stream) {
                const Duration freeAt = (now.*stream).freeAt();
                // A stream that has stood idle for a whole period has no bearing on what follows.
                const bool idle = freeAt == (then.*stream).freeAt() && freeAt <= then.compute.freeAt();
                return idle || freeAt == (then.*stream).freeAt() + period;
            };
            return now.cursor.blocksSince(then.cursor) == blocks &&
                   now.compute.freeAt() == then.compute.freeAt() + period &&
                   std::ranges::all_of(
                       std::array{&StageState::data, &StageState::activationsOut, &StageState::gradientsOut}, hasMoved);
        });
    }

    bool chunksHaveMovedOn(int rounds, Duration period) const
    {
        const auto haveMoved = [&](const std::vector<Duration>& arrivals, int firstUnused) {
            for (int index = firstUnused; index < std::ssize(arrivals); ++index) {
                if (arrivals[index] != arrivals[index - rounds] + period)
                    return false;
            }
            return true;
        };
        for (std::size_t index = 0; index < m_counts.size(); ++index) {
            const ChunkCounts& now = m_counts[index];
            const ChunkCounts& then = m_earlierCounts[index];
            if (then.forwards == 0 || now.forwards != then.forwards + rounds ||
                now.inputGradients != then.inputGradients + rounds ||
                now.weightGradients != then.weightGradients + rounds ||
                !haveMoved(m_arrivals[index].activations, now.forwards) ||
                !haveMoved(m_arrivals[index].gradients, now.inputGradients))
                return false;
        }
        return true;
    }

    /// Only a few passes, so that no stage runs far ahead and sweeps stay comparable.
    bool runWhatIsReady(int stage)
    {
        constexpr int mostPasses = 2;
        OrderCursor& cursor = m_states[stage].cursor;
        int passes = 0;
        for (; passes < mostPasses && !cursor.done(); ++passes) {
            const std::optional<Duration> ready = inputsArriveAt(stage, cursor.current());
            if (!ready)
                break;
            runSlot(stage, cursor.current(), *ready);
            cursor.advance();
        }
        return passes > 0;
    }

    /// Nothing if one of them has not been sent yet.
    std::optional<Duration> inputsArriveAt(int stage, Slot slot) const
    {
        Duration ready{};
        const auto await = [&ready](const std::vector<Duration>& arrivals, int index) {
            const bool sent = index < std::ssize(arrivals);
            ready = sent ? std::max(ready, arrivals[index]) : ready;
            return sent;
        };
        if (const ChunkId id{stage, slot.chunk}; slot.runsForward()) {
            ready = programOf(id).weightsAt;
            if (programOf(id).previous.exists() &&
                !await(m_arrivals[indexOf(id)].activations, m_counts[indexOf(id)].forwards))
                return std::nullopt;
        }
        if (const ChunkId id{stage, slot.backwardChunk()}; slot.runsInputGradient() && programOf(id).next.exists()) {
            if (!await(m_arrivals[indexOf(id)].gradients, m_counts[indexOf(id)].inputGradients))
                return std::nullopt;
        }
        return ready;
    }

    void runSlot(int stage, Slot slot, Duration ready)
    {
        const ChunkId ahead{stage, slot.chunk};
        const ChunkId back{stage, slot.backwardChunk()};
        const ChunkProgram& chunk = programOf(ahead);
        ChunkCounts& backCounts = m_counts[indexOf(back)];
        PassRun run;
        if (slot.runsForward())
            run.microBatch = run.pairedMicroBatch = chunk.firstMicroBatch + m_counts[indexOf(ahead)].forwards++;
        if (slot.runsWeightGradient())
            run.microBatch = programOf(back).firstMicroBatch + backCounts.weightGradients++;
        if (slot.runsInputGradient())
            run.microBatch = programOf(back).firstMicroBatch + backCounts.inputGradients++;
        const int usual = chunk.usual[slot.kind].value_or(0);
        run.pass = backCounts.weightGradients == m_rounds ? chunk.last[slot.kind].value_or(usual) : usual;
        runPass(stage, run, ready);

        if (slot.runsForward() && chunk.next.exists())
            m_arrivals[indexOf(chunk.next)].activations.push_back(
                send(stage, chunk.next.stage, true, chunk.sendToNext, run.pairedMicroBatch));
        if (const ChunkId to = programOf(back).previous; slot.runsInputGradient() && to.exists())
            m_arrivals[indexOf(to)].gradients.push_back(
                send(stage, to.stage, false, programOf(to).sendToNext, run.microBatch));
    }

    /// Says when it arrives.
    Duration send(int from, int to, bool forward, Duration duration, int microBatch)
    {
        StageState& state = m_states[from];
        if (from == to)
            return state.compute.freeAt();
        const Interval time =
            (forward ? state.activationsOut : state.gradientsOut).run(state.compute.freeAt(), duration);
        if (!m_overlapSends)
            state.compute.waitUntil(time.end);
        if (m_recordsPasses) {
            channelOf(from, to, false, forward).transfers.push_back({time, microBatch});
            channelOf(to, from, true, forward).transfers.push_back({time, microBatch});
        }
        return time.end;
    }

    Channel& channelOf(int stage, int peer, bool incoming, bool forward)
    {
        std::vector<Channel>& channels = m_record.stages[stage].channels;
        for (Channel& channel : channels) {
            if (channel.peer == peer && channel.incoming == incoming && channel.forward == forward)
                return channel;
        }
        channels.push_back({peer, incoming, forward, {}});
        channels.back().transfers.reserve(m_rounds);
        return channels.back();
    }

    void runPass(int stage, PassRun run, Duration ready)
    {
        StageState& state = m_states[stage];
        const Pass& pass = m_programs[stage].passes[run.pass];
        const std::vector<QueuedTransfer>& transfers = pass.transfers[Queue::Data];
        // A pass was timed on empty streams, so it starts late enough to find the data-parallel one free.
        if (!transfers.empty())
            ready = std::max(ready, state.data.freeAt() - transfers.front().time.start);
        run.start = state.compute.run(ready, pass.length).start;
        if (!transfers.empty())
            state.data.waitUntil(run.start + transfers.back().time.end);
        if (m_recordsPasses)
            m_record.stages[stage].runs.push_back(run);
    }

    /// On each stage that has such a pass, at `ready` or as soon as its streams allow.
    void runApart(PassKind kind, Duration ready = {})
    {
        for (int stage = 0; stage < std::ssize(m_states); ++stage) {
            if (const std::optional<int> pass = m_programs[stage].oncePerStep[kind])
                runPass(stage, {.pass = *pass}, ready);
        }
    }

    /// The same, at the moment when the last of them has drained.
    void runTogether(PassKind kind)
    {
        Duration ready{};
        for (std::size_t stage = 0; stage < m_states.size(); ++stage) {
            if (m_programs[stage].oncePerStep[kind])
                ready = std::max(ready, m_states[stage].drainedAt());
        }
        runApart(kind, ready);
    }

    std::span<const StageProgram> m_programs;
    std::size_t m_chunksPerStage;
    int m_rounds;
    bool m_overlapSends;
    bool m_recordsPasses;
    std::vector<StageState> m_states;
    std::vector<ChunkCounts> m_counts;
    std::vector<Arrivals> m_arrivals;
    std::vector<StageState> m_earlierStates; ///< to look for a period against
    std::vector<ChunkCounts> m_earlierCounts;
    unsigned m_steadySweeps = 0;
    Duration m_skipped{};
    StepRecord m_record;
};

} // namespace

std::string_view Channel::name() const
{
    if (incoming)
        return forward ? "Receive activations" : "Receive gradients";
    return forward ? "Send activations" : "Send gradients";
}

StepRecord timeStep(std::span<const StageProgram> stages, int rounds, bool overlapSends)
{
    return StepTimer(stages, rounds, overlapSends, true).run();
}

Duration stepLength(std::span<const StageProgram> stages, int rounds, bool overlapSends)
{
    return StepTimer(stages, rounds, overlapSends, false).run().length;
}

} // namespace shardscope
