#include "core/engine/breakdown.h"

namespace shardscope {
namespace {

KindTimes passTimes(const Result& result, int stage)
{
    const std::span<const Pass> passes = result.program.passesOf(stage);
    const std::vector<int> runs = runCounts(result, stage);
    KindTimes busy;
    for (std::size_t pass = 0; pass < passes.size(); ++pass) {
        for (const Kind kind : allOf<Kind>())
            busy[kind] += runs[pass] * passes[pass].busy[kind];
    }
    return busy;
}

Duration unionLength(std::vector<Interval> intervals)
{
    std::ranges::sort(intervals, {}, &Interval::start);
    Duration length{};
    Duration coveredUntil{};
    for (const Interval& interval : intervals) {
        length += std::max(interval.end, coveredUntil) - std::max(interval.start, coveredUntil);
        coveredUntil = std::max(interval.end, coveredUntil);
    }
    return length;
}

} // namespace

std::vector<int> runCounts(const Result& result, int stage)
{
    std::vector<int> runs(result.program.passesOf(stage).size());
    for (const PassRun& run : result.step.runs[stage])
        ++runs[run.pass];
    return runs;
}

Duration computeTime(const KindTimes& times)
{
    return times[Kind::Gemm] + times[Kind::Embedding] + times[Kind::OtherCompute];
}

Duration computeTime(const Result& result, int stage)
{
    return computeTime(passTimes(result, stage));
}

int busiestStage(const Result& result)
{
    int busiest = 0;
    Duration most{};
    for (int stage = 0; stage < std::ssize(result.stages); ++stage) {
        const Duration compute = computeTime(result, stage);
        if (compute > most) {
            most = compute;
            busiest = stage;
        }
    }
    return busiest;
}

Breakdown breakdownOf(const Result& result, int stage)
{
    KindTimes busy = passTimes(result, stage);

    // From the start of a pass to the end of its last transfer, the device is computing or communicating.
    std::vector<Interval> active;
    for (const PassRun& run : result.step.runs[stage])
        active.push_back({run.start, run.start + result.program.passesOf(stage)[run.pass].reach()});
    for (const Channel& channel : result.step.channels) {
        if (!channel.touches(stage))
            continue;
        for (const SendRun& transfer : channel.transfers) {
            active.push_back(transfer.time);
            busy[Kind::SendRecv] += transfer.time.length();
        }
    }
    Breakdown bars = breakdownOf(busy, std::move(active), result.stepTime());
    bars.stage = stage;
    return bars;
}

Breakdown breakdownOf(const KindTimes& busy, std::vector<Interval> active, Duration length)
{
    Breakdown bars{.stage = noStage, .serialized = busy, .overlapped = {}};
    const Duration activeTime = unionLength(std::move(active));

    for (const Kind kind : allOf<Kind>()) {
        if (isCompute(kind))
            bars.overlapped[kind] = bars.serialized[kind];
    }
    bars.overlapped[Kind::ExposedComm] = activeTime - computeTime(bars.serialized);
    bars.overlapped[Kind::Bubble] = length - activeTime;
    bars.serialized[Kind::Bubble] = bars.overlapped[Kind::Bubble];
    return bars;
}

} // namespace shardscope
