#include "core/engine/step.h"

#include "core/engine/pipeline_state.h"

#include <stdexcept>

namespace shardscope {
namespace {

/// The phase that repeats most among those that both take micro-batches in and finish them; null if none does.
const Phase* repeatingPhase(const StageOrder& order)
{
    const Phase* found = nullptr;
    for (const Phase& phase : order) {
        if (phase.repeat > (found != nullptr ? found->repeat : 2) &&
            std::ranges::any_of(phase.block, &Slot::runsForward) &&
            std::ranges::any_of(phase.block, &Slot::runsWeightGradient))
            found = &phase;
    }
    return found;
}

template <Detail Kept>
class StepRun {
public:
    StepRun(const StepProgram& program, PipelineState& state)
        : m_program(program), m_state(state), m_chunksPerStage(program.chunksPerStage())
    {
        state.begin(program);
        if constexpr (records)
            prepareRecord();
        else
            m_watched = repeatingPhase(program.order->stages.front());
    }

    StepRecord run() &&
    {
        runApart(PassKind::WeightGather);
        runMicroBatches();
        runApart(PassKind::Reduction);
        runTogether(PassKind::SharedReduction);
        // Clipping needs the norm of all gradients, so no stage updates before every stage has reduced.
        runTogether(PassKind::Update);
        for (const StageState& stage : m_state.stages)
            m_record.length = std::max(m_record.length, withinLimit(stage.drainedAt() + m_state.skipped));
        if (m_program.newTokens > 0)
            generateTokens(m_program, m_state, m_record, Kept);
        std::erase_if(m_record.channels, [](const Channel& channel) { return channel.transfers.empty(); });
        return std::move(m_record);
    }

private:
    static constexpr bool records = Kept == Detail::EveryPass;

    void prepareRecord()
    {
        m_record.runs.resize(m_state.stages.size());
        m_record.pairLeads.resize(m_state.stages.size());
        for (int stage = 0; stage < std::ssize(m_state.stages); ++stage) {
            const std::size_t kinds = m_program.order->distinctSlots[stage].size();
            m_record.pairLeads[stage].resize(m_program.stages[stage].passCount);
            m_record.runs[stage].reserve(kinds * m_state.rounds + enumCount<PassKind>);
            for (ChunkState& chunk : m_state.chunks.subspan(stage * m_chunksPerStage, m_chunksPerStage)) {
                openChannel(chunk.activations, chunk.program->previous, stage, Payload::Activations);
                openChannel(chunk.gradients, chunk.program->next, stage, Payload::Gradients);
            }
        }
    }

    /// Chunks that lie between the same two stages share a channel.
    void openChannel(Inlet& inlet, ChunkId from, int to, Payload payload)
    {
        if (!from.exists() || from.stage == to)
            return;
        std::vector<Channel>& channels = m_record.channels;
        const auto isSame = [&](const Channel& channel) {
            return channel.from == from.stage && channel.to == to && channel.payload == payload;
        };
        // Those into this stage come last, and are at most two from each neighbour.
        const auto first = channels.end() - std::min<std::ptrdiff_t>(std::ssize(channels), 4);
        inlet.channel = std::find_if(first, channels.end(), isSame) - channels.begin();
        if (inlet.channel == channels.size())
            channels.push_back({from.stage, to, payload, {}});
        std::vector<SendRun>& transfers = channels[inlet.channel].transfers;
        transfers.reserve(transfers.capacity() + m_state.rounds);
    }

    /// Sweeping down and back up follows the way activations and gradients travel.
    void runMicroBatches()
    {
        const int stages = static_cast<int>(m_state.stages.size());
        for (bool progressed = true; progressed;) {
            const Phase* pausesAfter = m_state.skipped == Duration::zero() ? m_watched : nullptr;
            const Progress first = runWhatIsReady(0, pausesAfter);
            progressed = first != Progress::None;
            for (int stage = 1; stage < stages; ++stage)
                progressed |= runWhatIsReady(stage) != Progress::None;
            for (int stage = stages - 2; stage > 0; --stage)
                progressed |= runWhatIsReady(stage) != Progress::None;
            if (first == Progress::Paused)
                m_state.skipIfPeriodic();
        }
        if (!std::ranges::all_of(m_state.stages, &OrderCursor::done, &StageState::cursor))
            throw std::logic_error("the pipeline schedule deadlocks");
    }

    enum class Progress : std::uint8_t { None, Some, Paused };

    /// It stops at the end of each block of `pausesAfter`, so that such moments can be compared.
    [[gnu::always_inline]] Progress runWhatIsReady(int index, const Phase* pausesAfter = nullptr)
    {
        StageState& stage = m_state.stages[index];
        ChunkState* chunks = &m_state.chunks[index * m_chunksPerStage];
        // A copy can stay in a register, where every other clock that is written might be the stage's own.
        Stream compute = stage.compute;
        Progress progress = Progress::None;
        while (progress != Progress::Paused && !stage.cursor.done() && runIfReady({index, stage, compute}, chunks))
            progress =
                stage.cursor.advance() && stage.cursor.phase() == pausesAfter ? Progress::Paused : Progress::Some;
        stage.compute = compute;
        return progress;
    }

    struct Device {
        int index;
        StageState& stage;
        Stream& compute;
    };

    [[gnu::always_inline]] bool runIfReady(Device device, ChunkState* chunks)
    {
        const auto [kind, chunk, partner] = device.stage.cursor.current();
        if (kind == PassKind::Forward)
            return runIfReady<PassKind::Forward>(device, chunks[chunk], chunks[chunk]);
        if (kind == PassKind::Backward)
            return runIfReady<PassKind::Backward>(device, chunks[chunk], chunks[chunk]);
        if (kind == PassKind::InputGradient)
            return runIfReady<PassKind::InputGradient>(device, chunks[chunk], chunks[chunk]);
        if (kind == PassKind::WeightGradient)
            return runIfReady<PassKind::WeightGradient>(device, chunks[chunk], chunks[chunk]);
        return runIfReady<PassKind::Paired>(device, chunks[chunk], chunks[partner], partner);
    }

    template <PassKind Kind>
    [[gnu::always_inline]] bool runIfReady(Device device, ChunkState& ahead, ChunkState& back, int partner = 0)
    {
        constexpr Slot slot{Kind};
        Duration ready = slot.runsForward() ? ahead.weightsAt : Duration::zero();
        if (slot.runsForward() && ahead.back.to != nullptr && !ahead.activations.await(ahead.counts.forwards, ready))
            return false;
        if (slot.runsInputGradient() && back.onward.to != nullptr &&
            !back.gradients.await(back.counts.inputGradients, ready))
            return false;

        const int forwardBatch = slot.runsForward() ? ahead.program->firstMicroBatch + ahead.counts.forwards++ : 0;
        int microBatch = forwardBatch;
        if (slot.runsWeightGradient())
            microBatch = back.program->firstMicroBatch + back.counts.weightGradients++;
        if (slot.runsInputGradient())
            microBatch = back.program->firstMicroBatch + back.counts.inputGradients++;
        const bool isLast = slot.runsWeightGradient() && back.counts.weightGradients == m_state.rounds;
        const ChunkProgram& program = *ahead.program;
        const int pass =
            Kind == PassKind::Paired ? program.pairedWith[partner] : (isLast ? program.last : program.usual)[Kind];
        runPass(device, pass, ready, microBatch);
        if (records && Kind == PassKind::Paired)
            m_record.pairLeads[device.index][m_record.runs[device.index].back().pass] = forwardBatch - microBatch;

        if (slot.runsForward())
            send(device.compute, device.stage.activationsOut, ahead.onward, forwardBatch);
        if (slot.runsInputGradient())
            send(device.compute, device.stage.gradientsOut, back.back, microBatch);
        return true;
    }

    [[gnu::always_inline]] void send(Stream& compute, Stream& link, const Outlet& outlet, int microBatch)
    {
        if (outlet.to == nullptr)
            return;
        if (outlet.isInstant) {
            outlet.to->receive(compute.freeAt());
            return;
        }
        const Interval time = link.run(compute.freeAt(), outlet.send.time);
        outlet.to->receive(time.end);
        if (!m_overlapSends)
            compute.waitUntil(time.end);
        if constexpr (records) {
            SendRun& record = m_record.channels[outlet.to->channel].transfers.emplace_back();
            record.time = time;
            record.bytes = static_cast<float>(outlet.send.bytes);
            record.microBatch = microBatch;
        }
    }

    [[gnu::always_inline]] void runPass(Device device, int passIndex, Duration ready, int microBatch = 0)
    {
        const Pass& pass = m_passes[passIndex];
        Duration start{};
        if (pass.dataQueue) {
            // A pass was timed on empty streams, so it starts late enough to find the data-parallel one free.
            Stream& data = device.stage.data;
            start = device.compute.run(std::max(ready, data.freeAt() - pass.dataQueue->start), pass.length).start;
            data.waitUntil(start + pass.dataQueue->end);
        } else {
            start = device.compute.run(ready, pass.length).start;
        }
        if constexpr (records) {
            // Member by member: GCC builds a whole struct on the stack first, and copying it from there stalls.
            PassRun& record = m_record.runs[device.index].emplace_back();
            record.start = start;
            record.pass = passIndex - m_program.stages[device.index].firstPass;
            record.microBatch = microBatch;
        }
    }

    /// On each stage that has such a pass, at `ready` or as soon as its streams allow.
    void runApart(PassKind kind, Duration ready = {})
    {
        for (int index = 0; index < std::ssize(m_state.stages); ++index) {
            if (const int pass = m_program.stages[index].oncePerStep[kind]; pass != noPass)
                runPass({index, m_state.stages[index], m_state.stages[index].compute}, pass, ready);
        }
    }

    /// The same, at the moment when the last of them has drained.
    void runTogether(PassKind kind)
    {
        Duration ready{};
        for (std::size_t index = 0; index < m_state.stages.size(); ++index) {
            if (m_program.stages[index].oncePerStep[kind] != noPass)
                ready = std::max(ready, m_state.stages[index].drainedAt());
        }
        runApart(kind, ready);
    }

    const StepProgram& m_program;
    PipelineState& m_state;
    std::size_t m_chunksPerStage;
    std::span<const Pass> m_passes = m_program.passes;
    bool m_overlapSends = m_program.overlapSends;
    const Phase* m_watched = nullptr; ///< of the first stage, for a period
    StepRecord m_record;
};

} // namespace

std::string_view Channel::nameAt(int stage) const
{
    constexpr std::array<std::string_view, 3> receiving{"Receive activations", "Receive gradients", "Receive tokens"};
    constexpr std::array<std::string_view, 3> sending{"Send activations", "Send gradients", "Send tokens"};
    return (to == stage ? receiving : sending)[static_cast<std::size_t>(payload)];
}

StepTimer::StepTimer() : m_state(std::make_unique<PipelineState>()) {}
StepTimer::~StepTimer() = default;

StepRecord StepTimer::record(const StepProgram& program)
{
    return StepRun<Detail::EveryPass>(program, *m_state).run();
}

StepRecord StepTimer::totals(const StepProgram& program)
{
    return StepRun<Detail::TotalsOnly>(program, *m_state).run();
}

} // namespace shardscope
