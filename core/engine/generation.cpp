#include "core/engine/generation.h"

#include "core/base/ranges.h"

namespace shardscope {
namespace {

class Generator {
public:
    /// `record` is null where only the end is wanted.
    Generator(const StepProgram& program, std::span<const StageClocks> clocks, std::span<const Duration> firstTokens,
              StepRecord* record)
        : m_program(program), m_stages(static_cast<int>(program.stages.size())), m_record(record)
    {
        for (const StageClocks& stage : clocks)
            m_clocks.insert(m_clocks.end(), {stage.drainedAt(), stage.activationsOut.freeAt()});

        append(m_clocks, firstTokens);
        if (record != nullptr && m_stages > 1)
            findChannels(record->channels);
    }

    /// Returns when the last of so many more tokens is there.
    Duration run(int tokens) &&
    {
        std::vector<Duration> before;
        for (int left = tokens - 1; left >= 0; --left) {
            before = m_clocks;
            for (int microBatch = 0; microBatch < m_program.rounds; ++microBatch)
                decode(microBatch);
            if (const Duration period = m_clocks.back() - before.back(); m_record == nullptr && movedOn(before, period))
                return withinLimit(m_clocks.back() +
                                   std::min<std::int64_t>(left, longestDuration / std::max(period, Duration(1)) + 1) *
                                       period);
        }
        return m_clocks.back();
    }

    /// Returns when the last pass or send ends.
    Duration runRound() &&
    {
        const auto stageOf = [this](int microBatch, int turn) { return (turn + m_stages - microBatch) % m_stages; };
        for (int turn = 0; turn < m_stages; ++turn) {
            for (int microBatch = 0; microBatch < m_program.rounds; ++microBatch) {
                const int stage = stageOf(microBatch, turn);
                tokenAt(microBatch) = send(stage, runPass(stage, tokenAt(microBatch), microBatch), microBatch);
            }
        }
        return std::ranges::max(m_clocks);
    }

private:
    Duration& computeAt(std::size_t stage) { return m_clocks[2 * stage]; }
    Duration& linkAt(std::size_t stage) { return m_clocks[2 * stage + 1]; }
    Duration& tokenAt(std::size_t microBatch) { return m_clocks[2 * m_program.stages.size() + microBatch]; }

    /// If every clock has moved on by the same time, it will again with every token.
    bool movedOn(std::span<const Duration> before, Duration period) const
    {
        return std::ranges::equal(m_clocks, before,
                                  [period](Duration now, Duration then) { return now == then + period; });
    }

    void findChannels(std::vector<Channel>& channels)
    {
        channels.push_back({m_stages - 1, 0, Payload::Tokens, {}});
        m_channels.resize(m_stages);
        for (Channel& channel : channels) {
            if (channel.payload != Payload::Gradients)
                m_channels[channel.from] = &channel;
        }
    }

    void decode(int microBatch)
    {
        Duration ready = tokenAt(microBatch);
        for (int stage = 0; stage < m_stages; ++stage)
            ready = runPass(stage, send((stage + m_stages - 1) % m_stages, ready, microBatch), microBatch);
        tokenAt(microBatch) = ready;
    }

    Duration runPass(int stage, Duration ready, int microBatch)
    {
        const int pass = m_program.chunks[stage].decodePass;
        const Duration start = std::max(ready, computeAt(stage));
        if (m_record != nullptr)
            m_record->runs[stage].push_back({start, pass - m_program.stages[stage].firstPass, microBatch});
        return computeAt(stage) = withinLimit(start + m_program.passes[pass].length);
    }

    Duration send(int from, Duration ready, int microBatch)
    {
        const PipelineSend& send = m_program.chunks[from].decodeSend;
        const Duration start = std::max(ready, linkAt(from));
        linkAt(from) = start + send.time;
        if (!m_channels.empty())
            m_channels[from]->transfers.push_back({{start, linkAt(from)}, microBatch, static_cast<float>(send.bytes)});
        return linkAt(from);
    }

    const StepProgram& m_program;
    int m_stages;
    StepRecord* m_record;
    std::vector<Duration> m_clocks;   ///< all that the future depends on; the last micro-batch's token comes last
    std::vector<Channel*> m_channels; ///< by the stage that sends
};

} // namespace

void generateTokens(const StepProgram& program, std::span<const StageClocks> clocks,
                    std::span<const Duration> firstTokens, StepRecord& record, Detail detail)
{
    const int further = program.newTokens - 1;
    const int timed = std::max(1, further);
    const bool records = detail == Detail::EveryPass && further > 0;
    const Duration end = Generator(program, clocks, firstTokens, records ? &record : nullptr).run(timed);
    record.tokens = {.first = record.length, .each = (end - record.length) / timed};
    if (further > 0)
        record.length = end;
}

StepRecord timeRound(const StepProgram& program, Detail detail)
{
    const auto stages = static_cast<int>(program.stages.size());
    const bool records = detail == Detail::EveryPass;
    StepRecord record;
    record.runs.resize(records ? stages : 0);
    for (int stage = 1; records && stage < stages; ++stage)
        record.channels.push_back({stage - 1, stage, Payload::Activations, {}});
    record.length = Generator(program, std::vector<StageClocks>(stages), std::vector<Duration>(program.rounds),
                              records ? &record : nullptr)
                        .runRound();
    return record;
}

} // namespace shardscope
