#include "core/engine/breakdown.h"

namespace shardscope {
namespace {

CategoryTimes passTimes(const Result& result, const StageSummary& device)
{
    const std::span<const Pass> passes = result.passesOf(device);
    const std::vector<int> runs = runCounts(result, device.stage);
    CategoryTimes busy;
    for (std::size_t pass = 0; pass < passes.size(); ++pass) {
        for (const TimeCategory kind : allOf<TimeCategory>())
            busy[kind] += runs[pass] * passes[pass].busy[kind];
    }
    return busy;
}

const StageSummary& busiestDeviceOf(const Result& result, int stage)
{
    const auto rankClasses = std::ranges::equal_range(result.devices, stage, {}, &StageSummary::stage);
    return *std::ranges::max_element(rankClasses, {},
                                     [&](const StageSummary& device) { return computeTime(result, device); });
}

Duration unionLength(std::vector<Interval> intervals)
{
    std::ranges::sort(intervals, {}, &Interval::start);
    Cover cover;
    for (const Interval& interval : intervals)
        cover.add(interval);
    return cover.length();
}

} // namespace

std::vector<int> runCounts(const Result& result, int stage)
{
    std::vector<int> runs(result.program.passesOf(stage).size());
    for (const PassRun& run : result.step.runs[stage])
        ++runs[run.pass];
    return runs;
}

Duration computeTime(const Result& result, int stage)
{
    return computeTime(result, busiestDeviceOf(result, stage));
}

Duration computeTime(const Result& result, const StageSummary& device)
{
    return computeTime(passTimes(result, device));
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
    return breakdownOf(result, busiestDeviceOf(result, stage));
}

Breakdown breakdownOf(const Result& result, const StageSummary& device)
{
    const int stage = device.stage;
    CategoryTimes busy = passTimes(result, device);

    // Throughout a pass the device is computing or communicating, and the data queue may go on after it.
    std::vector<Interval> active;
    for (const PassRun& run : result.step.runs[stage]) {
        const Pass& pass = result.passesOf(device)[run.pass];
        active.push_back({run.start, run.start + pass.length});
        const std::vector<QueuedTransfer>& queued = pass.transfers[Queue::Data];
        for (auto transfer = queued.rbegin(); transfer != queued.rend() && transfer->time.end > pass.length; ++transfer)
            active.push_back(transfer->time.shifted(run.start));
    }
    for (const Channel& channel : result.step.channels) {
        if (!channel.touches(stage))
            continue;
        for (const SendRun& transfer : channel.transfers) {
            active.push_back(transfer.time);
            busy[TimeCategory::SendRecv] += transfer.time.length();
        }
    }
    Breakdown bars = breakdownOf(busy, unionLength(std::move(active)), result.stepTime());
    bars.stage = stage;
    bars.isSynthetic = result.totals.isSynthetic;
    bars.device = device.rankClass + static_cast<int>(std::ranges::find(result.devices, stage, &StageSummary::stage) -
                                                      result.devices.begin());
    bars.name = result.nameOf(device);
    return bars;
}

Breakdown breakdownOf(const CategoryTimes& busy, Duration active, Duration length)
{
    Breakdown bars{.stage = noStage, .serialized = busy, .overlapped = {}};

    for (const TimeCategory kind : allOf<TimeCategory>()) {
        if (isCompute(kind))
            bars.overlapped[kind] = bars.serialized[kind];
    }
    bars.overlapped[TimeCategory::ExposedComm] = active - computeTime(bars.serialized);
    bars.overlapped[TimeCategory::Bubble] = length - active;
    bars.serialized[TimeCategory::Bubble] = bars.overlapped[TimeCategory::Bubble];
    return bars;
}

} // namespace shardscope
