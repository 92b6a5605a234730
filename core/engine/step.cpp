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

/// In place of an empty optional, whose copying would take most of the time of a step.
constexpr Duration notSent = Duration::max();

/// One direction of the way into a chunk.
struct Inlet {
    std::vector<Duration> arrivals; ///< in the order of the micro-batches
    std::size_t channel = 0;        ///< in the record

    Duration arrivalOf(int index) const { return index < std::ssize(arrivals) ? arrivals[index] : notSent; }
};

struct Inlets {
    Inlet activations;
    Inlet gradients;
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
          m_inlets(m_counts.size())
    {
        m_states.reserve(programs.size());
        for (const StageProgram& program : programs)
            m_states.push_back({OrderCursor(program.order)});
        if (recordsPasses)
            prepareRecord();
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

    void prepareRecord()
    {
        m_record.runs.resize(m_states.size());
        m_record.pairLeads.resize(m_states.size());
        for (int stage = 0; stage < std::ssize(m_states); ++stage) {
            m_record.runs[stage].reserve(2 * m_chunksPerStage * m_rounds + enumCount<PassKind>);
            for (int chunk = 0; chunk < std::ssize(m_programs[stage].chunks); ++chunk) {
                const ChunkProgram& program = programOf({stage, chunk});
                Inlets& inlets = m_inlets[indexOf({stage, chunk})];
                openChannel(inlets.activations, program.previous, stage, true);
                openChannel(inlets.gradients, program.next, stage, false);
            }
        }
    }

    /// Chunks that lie between the same two stages share a channel.
    void openChannel(Inlet& inlet, ChunkId from, int to, bool forward)
    {
        if (!from.exists() || from.stage == to)
            return;
        std::vector<Channel>& channels = m_record.channels;
        const auto isSame = [&](const Channel& channel) {
            return channel.from == from.stage && channel.to == to && channel.forward == forward;
        };
        // Those into this stage come last, and are at most two from each neighbour.
        const auto first = channels.end() - std::min<std::ptrdiff_t>(std::ssize(channels), 4);
        inlet.channel = std::find_if(first, channels.end(), isSame) - channels.begin();
        if (inlet.channel == channels.size())
            channels.push_back({from.stage, to, forward, {}});
        std::vector<SendRun>& transfers = channels[inlet.channel].transfers;
        transfers.reserve(transfers.capacity() + m_rounds);
        inlet.arrivals.reserve(m_rounds);
    }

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
                !haveMoved(m_inlets[index].activations.arrivals, now.forwards) ||
                !haveMoved(m_inlets[index].gradients.arrivals, now.inputGradients))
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
            const Duration ready = inputsArriveAt(stage, cursor.current());
            if (ready == notSent)
                break;
            runSlot(stage, cursor.current(), ready);
            cursor.advance();
        }
        return passes > 0;
    }

    Duration inputsArriveAt(int stage, Slot slot) const
    {
        Duration ready{};
        if (const ChunkId id{stage, slot.chunk}; slot.runsForward()) {
            ready = programOf(id).weightsAt;
            if (programOf(id).previous.exists())
                ready = std::max(ready, m_inlets[indexOf(id)].activations.arrivalOf(m_counts[indexOf(id)].forwards));
        }
        if (const ChunkId id{stage, slot.backwardChunk()}; slot.runsInputGradient() && programOf(id).next.exists())
            ready = std::max(ready, m_inlets[indexOf(id)].gradients.arrivalOf(m_counts[indexOf(id)].inputGradients));
        return ready;
    }

    void runSlot(int stage, Slot slot, Duration ready)
    {
        const ChunkId ahead{stage, slot.chunk};
        const ChunkId back{stage, slot.backwardChunk()};
        const ChunkProgram& chunk = programOf(ahead);
        ChunkCounts& backCounts = m_counts[indexOf(back)];
        const int forwardBatch = slot.runsForward() ? chunk.firstMicroBatch + m_counts[indexOf(ahead)].forwards++ : 0;
        int microBatch = forwardBatch;
        if (slot.runsWeightGradient())
            microBatch = programOf(back).firstMicroBatch + backCounts.weightGradients++;
        if (slot.runsInputGradient())
            microBatch = programOf(back).firstMicroBatch + backCounts.inputGradients++;
        const int usual = chunk.usual[slot.kind].value_or(0);
        const int pass = backCounts.weightGradients == m_rounds ? chunk.last[slot.kind].value_or(usual) : usual;
        runPass(stage, pass, ready, microBatch);
        if (m_recordsPasses && slot.kind == PassKind::Paired)
            m_record.pairLeads[stage][slot.chunk] = forwardBatch - microBatch;

        if (slot.runsForward() && chunk.next.exists())
            send(stage, chunk.next, true, chunk.sendToNext, forwardBatch);
        if (const ChunkId to = programOf(back).previous; slot.runsInputGradient() && to.exists())
            send(stage, to, false, programOf(to).sendToNext, microBatch);
    }

    void send(int from, ChunkId to, bool forward, Duration duration, int microBatch)
    {
        StageState& state = m_states[from];
        Inlet& inlet = forward ? m_inlets[indexOf(to)].activations : m_inlets[indexOf(to)].gradients;
        if (from == to.stage) {
            inlet.arrivals.push_back(state.compute.freeAt());
            return;
        }
        const Interval time =
            (forward ? state.activationsOut : state.gradientsOut).run(state.compute.freeAt(), duration);
        inlet.arrivals.push_back(time.end);
        if (!m_overlapSends)
            state.compute.waitUntil(time.end);
        if (!m_recordsPasses)
            return;
        SendRun& record = m_record.channels[inlet.channel].transfers.emplace_back();
        record.time = time;
        record.microBatch = microBatch;
    }

    void runPass(int stage, int index, Duration ready, int microBatch = 0)
    {
        StageState& state = m_states[stage];
        const Pass& pass = m_programs[stage].passes[index];
        const std::vector<QueuedTransfer>& transfers = pass.transfers[Queue::Data];
        // A pass was timed on empty streams, so it starts late enough to find the data-parallel one free.
        if (!transfers.empty())
            ready = std::max(ready, state.data.freeAt() - transfers.front().time.start);
        const Duration start = state.compute.run(ready, pass.length).start;
        if (!transfers.empty())
            state.data.waitUntil(start + transfers.back().time.end);
        if (!m_recordsPasses)
            return;
        // Member by member: GCC builds a whole struct on the stack first, and copying it from there stalls.
        PassRun& record = m_record.runs[stage].emplace_back();
        record.start = start;
        record.pass = index;
        record.microBatch = microBatch;
    }

    /// On each stage that has such a pass, at `ready` or as soon as its streams allow.
    void runApart(PassKind kind, Duration ready = {})
    {
        for (int stage = 0; stage < std::ssize(m_states); ++stage) {
            if (const std::optional<int> pass = m_programs[stage].oncePerStep[kind])
                runPass(stage, *pass, ready);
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
    std::vector<Inlets> m_inlets;
    std::vector<StageState> m_earlierStates; ///< to look for a period against
    std::vector<ChunkCounts> m_earlierCounts;
    unsigned m_steadySweeps = 0;
    Duration m_skipped{};
    StepRecord m_record;
};

} // namespace

std::string_view Channel::nameAt(int stage) const
{
    if (to == stage)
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
