#include "core/engine/step.h"

#include "core/base/ranges.h"
#include "core/engine/generation.h"

#include <bit>

namespace shardscope {
namespace {

/// Null if the task's result stays on the stage, or there is nothing to send.
const PipelineSend* sendOf(const StageTask& task, std::span<const ChunkProgram> chunks)
{
    return task.link && (chunks[*task.link].getsGradient || !task.sendsGradients()) ? &chunks[*task.link].toNext
                                                                                    : nullptr;
}

[[gnu::always_inline]] inline Interval runOn(StageClocks& stage, Duration ready, Duration length,
                                             const Interval* dataQueue)
{
    if (dataQueue == nullptr) [[likely]]
        return stage.compute.runUnchecked(ready, length);
    // A pass was timed on empty streams, so it starts late enough to find the data-parallel one free.
    const Interval time = stage.compute.run(std::max(ready, stage.data.freeAt() - dataQueue->start), length);
    stage.data.waitUntil(time.start + dataQueue->end);
    return time;
}

const Interval* dataQueueOf(const Pass& pass)
{
    return pass.dataQueue ? &*pass.dataQueue : nullptr;
}

bool hasMovedOn(const StageClocks& now, const StageClocks& then, Duration period)
{
    const auto hasMoved = [&](Stream StageClocks::* stream) {
        const Duration freeAt = (now.*stream).freeAt();
        // A stream that has stood idle for a whole period has no bearing on what follows.
        const bool idle = freeAt == (then.*stream).freeAt() && freeAt <= then.compute.freeAt();
        return idle || freeAt == (then.*stream).freeAt() + period;
    };
    return now.compute.freeAt() == then.compute.freeAt() + period && hasMoved(&StageClocks::data) &&
           hasMoved(&StageClocks::activationsOut) && hasMoved(&StageClocks::gradientsOut);
}

/// Keeps nothing.
struct NoRecorder {
    static constexpr Detail detail = Detail::TotalsOnly;

    static int variantOffsetOf(int /*move*/, int /*repetition*/) { return 0; }
    void addMove(int /*move*/, int /*repetition*/, Duration /*start*/, Interval /*sending*/) {}
    void addPass(int /*stage*/, int /*pass*/, Duration /*start*/) {}

    StepRecord record;
};

class Recorder {
public:
    static constexpr Detail detail = Detail::EveryPass;

    explicit Recorder(const StepProgram& program) : m_program(program), m_sequence(program.order->sequence)
    {
        record.runs.resize(program.stages.size());
        for (std::vector<PassRun>& runs : record.runs)
            runs.reserve(3 * program.chunksPerStage() * program.rounds + enumCount<PassKind>);
        std::vector<std::array<int, 2>> inlets;
        inlets.reserve(program.chunks.size());
        for (const ChunkProgram& chunk : program.chunksOf(0)) {
            const auto stage = static_cast<int>(inlets.size() / program.chunksPerStage());
            inlets.push_back({openChannel(chunk.previous, stage, Payload::Activations),
                              openChannel(chunk.next, stage, Payload::Gradients)});
        }
        m_outlets.reserve(program.passOfTask.size());
        for (std::size_t variant = 0; variant < program.variants(); ++variant) {
            const std::span chunks = program.chunksOf(variant);
            for (const StageTask& task : m_sequence.tasks) {
                const PipelineSend* send = sendOf(task, chunks);
                if (!task.link || send == nullptr) {
                    m_outlets.emplace_back();
                    continue;
                }
                const int channel =
                    task.sendsGradients() ? inlets[*task.link][1] : inlets[program.indexOf(chunks[*task.link].next)][0];
                m_outlets.push_back({channel, static_cast<float>(send->bytes)});
            }
        }
    }

    /// From a move's task to that of its micro-batch's variant.
    int variantOffsetOf(int move, int repetition) const
    {
        const std::vector<int>& variants = m_program.variantOf;
        return variants.empty() ? 0
                                : static_cast<int>(m_sequence.tasks.size()) *
                                      variants[microBatchOf(move, repetition) % variants.size()];
    }

    void addMove(int move, int repetition, Duration start, Interval sending)
    {
        const StageTask& task = m_sequence.tasks[m_sequence.moves[move].task];
        const int index = m_sequence.moves[move].task + variantOffsetOf(move, repetition);
        const int microBatch = microBatchOf(move, repetition);
        if (task.part == StageTask::Part::Pass) {
            // A paired pass's next move sends the gradients of its backward half.
            const bool isPaired = task.slot.kind == PassKind::Paired;
            const int lead = isPaired ? m_sequence.microBatches[move] - m_sequence.microBatches[move + 1] : 0;
            PassRun& run = addPass(task.stage, m_program.passOfTask[index], start);
            run.microBatch = microBatch - lead;
            run.forwardLead = lead;
        }
        if (const Outlet outlet = m_outlets[index]; outlet.channel != noChannel) {
            SendRun& send = record.channels[outlet.channel].transfers.emplace_back();
            send.time = sending;
            send.microBatch = microBatch;
            send.bytes = outlet.bytes;
        }
    }

    PassRun& addPass(int stage, int pass, Duration start)
    {
        // Member by member: GCC builds a whole struct on the stack first, and copying it from there stalls.
        PassRun& run = record.runs[stage].emplace_back();
        run.start = start;
        run.pass = pass - m_program.stages[stage].firstPass;
        return run;
    }

    StepRecord record;

private:
    static constexpr int noChannel = -1;

    struct Outlet {
        int channel = noChannel;
        float bytes = 0;
    };

    int microBatchOf(int move, int repetition) const
    {
        return m_sequence.microBatches[move] + repetition * m_sequence.loop.microBatchesEach;
    }

    /// Chunks that lie between the same two stages share a channel.
    int openChannel(ChunkId from, int to, Payload payload)
    {
        if (!from.exists() || from.stage == to)
            return noChannel;
        std::vector<Channel>& channels = record.channels;
        const auto isSame = [&](const Channel& channel) {
            return channel.from == from.stage && channel.to == to && channel.payload == payload;
        };
        // Those into this stage come last, and are at most two from each neighbour.
        const auto first = channels.end() - std::min<std::ptrdiff_t>(std::ssize(channels), 4);
        const auto index = static_cast<int>(std::find_if(first, channels.end(), isSame) - channels.begin());
        if (index == std::ssize(channels))
            channels.push_back({from.stage, to, payload, {}});
        std::vector<SendRun>& transfers = channels[index].transfers;
        transfers.reserve(transfers.capacity() + m_program.rounds);
        return index;
    }

    const StepProgram& m_program;
    const PassSequence& m_sequence;
    std::vector<Outlet> m_outlets; ///< of each task
};

} // namespace

void StepTimer::prepare(const StepProgram& program)
{
    const PassSequence& sequence = program.order->sequence;
    m_now.clocks.assign(program.stages.size(), {});
    m_results.resize(std::max(m_results.size(), sequence.moves.size()));
    m_timings.resize(std::max(m_timings.size(), program.passOfTask.size()));
    for (std::size_t variant = 0, index = 0; index < program.passOfTask.size(); ++variant) {
        const std::span chunks = program.chunksOf(variant);
        for (const StageTask& task : sequence.tasks) {
            StageClocks& stage = m_now.clocks[task.stage];
            Timing timing{.stage = &stage, .link = &stage.compute};
            if (task.part == StageTask::Part::Pass) {
                const Pass& pass = program.passes[program.passOfTask[index]];
                timing.length = pass.length;
                timing.dataQueue = dataQueueOf(pass);
                timing.earliest = task.sendsGradients() ? Duration::zero() : chunks[task.chunk].weightsAt;
            }
            if (const PipelineSend* send = sendOf(task, chunks)) {
                timing.sendTime = send->time;
                if (program.overlapSends)
                    timing.link = task.sendsGradients() ? &stage.gradientsOut : &stage.activationsOut;
            }
            m_timings[index++] = timing;
        }
    }
}

template <class Keeper>
void StepTimer::runMoves(std::span<const Move> moves, int first, int repetition, Keeper& keeper)
{
    const std::span timings(m_timings);
    const std::span results(m_results);
    for (int index = first; index < std::ssize(moves); ++index) {
        const Timing& timing = timings[moves[index].task + keeper.variantOffsetOf(index, repetition)];
        const Duration ready = std::max({results[moves[index].input], timing.earliest});
        const Interval pass = runOn(*timing.stage, ready, timing.length, timing.dataQueue);
        const Interval sending = timing.link->run(pass.end, timing.sendTime);
        results[index] = sending.end;
        keeper.addMove(index, repetition, pass.start, sending);
    }
}

/// The future depends only on the clocks and the results under way. If all of those have moved on by the same time
/// since an earlier repetition, they will again.
std::optional<Duration> StepTimer::periodSinceEarlier() const
{
    const Duration period = m_now.clocks.front().compute.freeAt() - m_earlier.clocks.front().compute.freeAt();
    const bool isPeriodic =
        std::ranges::equal(m_now.clocks, m_earlier.clocks,
                           [period](const auto& now, const auto& then) { return hasMovedOn(now, then, period); }) &&
        std::ranges::equal(m_now.underWay, m_earlier.underWay,
                           [period](Duration now, Duration then) { return now == then + period; });
    return isPeriodic ? std::optional(period) : std::nullopt;
}

template <class Keeper>
Duration StepTimer::runLoop(const PassSequence& sequence, Keeper& keeper)
{
    const Loop& loop = sequence.loop;
    const auto gather = [this](const std::vector<int>& moves) {
        m_now.underWay.resize(moves.size());
        std::ranges::transform(moves, m_now.underWay.begin(), [this](int move) { return m_results[move]; });
    };
    gather(loop.entering);
    std::optional<Duration> skipped;
    int earlier = 0;
    for (int done = 0, repeats = loop.repeats;;) {
        const bool looks = Keeper::detail == Detail::TotalsOnly && !skipped && done + 1 < repeats;
        // Looking back twice as far each time finds a period of any length (Brent's method).
        if (looks && (done == 0 || std::has_single_bit(static_cast<unsigned>(done)))) {
            m_earlier = m_now;
            earlier = done;
        }
        runMoves(std::span(sequence.moves).first(loop.end), loop.first, done++, keeper);
        gather(loop.leaving);
        if (const std::optional<Duration> period = looks ? periodSinceEarlier() : std::nullopt) {
            const int periods = (repeats - done) / (done - earlier);
            repeats -= periods * (done - earlier);
            // Capped just past the longest step, which is then refused, so that the product cannot overflow.
            skipped = std::min<std::int64_t>(periods, longestDuration / std::max(*period, Duration(1)) + 1) * *period;
        }
        if (done == repeats)
            return skipped.value_or(Duration::zero());
        for (std::size_t index = 0; index < loop.entering.size(); ++index)
            m_results[loop.entering[index]] = m_now.underWay[index];
    }
}

template <class Keeper>
StepRecord StepTimer::run(const StepProgram& program, Keeper keeper)
{
    prepare(program);
    const PassSequence& sequence = program.order->sequence;
    std::vector<StageClocks>& clocks = m_now.clocks;
    // On each stage that has such a pass, at `ready` or as soon as its streams allow.
    const auto runApart = [&](PassKind kind, Duration ready = {}) {
        for (int stage = 0; stage < std::ssize(clocks); ++stage) {
            if (const int index = program.stages[stage].oncePerStep[kind]; index != noPass) {
                const Pass& pass = program.passes[index];
                keeper.addPass(stage, index, runOn(clocks[stage], ready, pass.length, dataQueueOf(pass)).start);
            }
        }
    };
    // The same, at the moment when the last of them has drained.
    const auto runTogether = [&](PassKind kind) {
        Duration ready{};
        for (std::size_t stage = 0; stage < clocks.size(); ++stage) {
            if (program.stages[stage].oncePerStep[kind] != noPass)
                ready = std::max(ready, clocks[stage].drainedAt());
        }
        runApart(kind, ready);
    };

    runApart(PassKind::WeightGather);
    runMoves(std::span(sequence.moves).first(sequence.loop.first), 1, 0, keeper);
    const Duration skipped = runLoop(sequence, keeper);
    runMoves(sequence.moves, sequence.loop.end, 0, keeper);
    runApart(PassKind::Reduction);
    runTogether(PassKind::SharedReduction);
    // Clipping needs the norm of all gradients, so no stage updates before every stage has reduced.
    runTogether(PassKind::Update);

    StepRecord& record = keeper.record;
    for (const StageClocks& stage : clocks)
        record.length = std::max(record.length, withinLimit(stage.drainedAt() + skipped));
    if (program.newTokens > 0)
        generateTokens(program, clocks, mapped(sequence.exits, [this](int move) { return m_results[move]; }), record,
                       Keeper::detail);
    std::erase_if(record.channels, [](const Channel& channel) { return channel.transfers.empty(); });
    return std::move(record);
}

StepRecord StepTimer::record(const StepProgram& program)
{
    return program.isRound ? timeRound(program, Detail::EveryPass) : run(program, Recorder(program));
}

StepRecord StepTimer::totals(const StepProgram& program)
{
    // Micro-batches that differ have no period to skip.
    if (!program.variantOf.empty())
        return record(program);
    return program.isRound ? timeRound(program, Detail::TotalsOnly) : run(program, NoRecorder());
}

} // namespace shardscope
