#include "core/step/side_by_side.h"

#include "core/base/text.h"

#include <fmt/format.h>

#include <utility>

namespace shardscope {
namespace {

int stageFor(const Result& result, const Trace& trace, const TracedDevice& device)
{
    const Strategy& strategy = result.scenario.strategy;
    if (trace.source == TraceSource::Passes || (trace.source == TraceSource::Kernels && device.place.stage > 0))
        return std::min(device.place.stage, strategy.pp - 1);
    if (device.rank && trace.worldSize == devicesNeeded(strategy) && !strategy.hasPerStageDegrees())
        return std::min(static_cast<int>(*device.rank / devicesPerStage(strategy)), strategy.pp - 1);
    const StageSummary* namesake = firstWhere(
        result.devices, [&](const StageSummary& own) { return "Stage " + result.nameOf(own) == device.bars.name; });
    return namesake != nullptr ? namesake->stage : busiestStage(result);
}

void label(std::span<DeviceLanes> devices, std::string_view side)
{
    for (DeviceLanes& device : devices)
        device.detail = std::exchange(
            device.name, fmt::format("{} {}", side,
                                     device.name.substr(contains(device.name, ",") ? 0 : device.name.rfind(' ') + 1)));
}

} // namespace

int simulatedDeviceFor(const Result& result, const Trace& trace, const TracedDevice& device)
{
    return breakdownOf(result, stageFor(result, trace, device)).device;
}

SideBySide sideBySide(const Result& result, const Trace& step, int device)
{
    auto timeline = std::make_shared<Timeline>(timelineOf(result));
    const std::size_t stages = timeline->devices.size();
    SideBySide both{timeline, breakdownOf(result, stageFor(result, step, step.devices[device])),
                    step.devices[device].bars};

    both.measured.device += static_cast<int>(stages);
    append(*timeline, *step.timeline, Duration::zero());
    label(std::span(timeline->devices).first(stages), "Simulated");
    label(std::span(timeline->devices).subspan(stages), "Measured");
    return both;
}

} // namespace shardscope
