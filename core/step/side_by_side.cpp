#include "core/step/side_by_side.h"

#include <fmt/core.h>

#include <cmath>
#include <utility>

namespace shardscope {
namespace {

/// Below this share of the step a difference is not worth a word.
constexpr double negligible = 0.005;

int stageFor(const Result& result, const Timeline& simulated, const Trace& trace, const TracedDevice& device)
{
    const Strategy& strategy = result.scenario.strategy;
    if (device.rank && trace.worldSize == devicesNeeded(strategy) && !strategy.hasPerStageDegrees())
        return std::min(static_cast<int>(*device.rank / devicesPerStage(strategy)), strategy.pp - 1);
    const auto namesake = std::ranges::find(simulated.devices, device.bars.name, &DeviceLanes::name);
    return namesake != simulated.devices.end() ? result.devices[namesake - simulated.devices.begin()].stage
                                               : busiestStage(result);
}

void label(std::span<DeviceLanes> devices, std::string_view side)
{
    for (DeviceLanes& device : devices)
        device.detail =
            std::exchange(device.name, fmt::format("{} {}", side, device.name.substr(device.name.rfind(' ') + 1)));
}

/// The kind, among those `wanted`, whose times differ most.
TimeCategory mostDifferent(const CategoryTimes& one, const CategoryTimes& other, bool (*wanted)(TimeCategory))
{
    return std::ranges::max(allOf<TimeCategory>(), {}, [&](TimeCategory kind) {
        return wanted(kind) ? std::chrono::abs(one[kind] - other[kind]) : Duration::min();
    });
}

std::string_view wordsFor(TimeCategory kind)
{
    switch (kind) {
    case TimeCategory::Gemm: return "GEMMs";
    case TimeCategory::Attention: return "attention";
    case TimeCategory::Embedding: return "embedding lookups";
    case TimeCategory::OtherCompute: return "other compute";
    case TimeCategory::ExposedComm: return "exposed communication";
    default: return "idle time";
    }
}

std::string describeBoth(const CategoryTimes& measured, const CategoryTimes& simulated, TimeCategory kind)
{
    const auto amount = [](Duration time) { return time > Duration::zero() ? formatDuration(time) : "none"; };
    return fmt::format("{} measured against {} simulated", amount(measured[kind]), amount(simulated[kind]));
}

} // namespace

SideBySide sideBySide(const Result& result, const Trace& step, int device)
{
    auto timeline = std::make_shared<Timeline>(timelineOf(result));
    const std::size_t stages = timeline->devices.size();
    SideBySide both{timeline, breakdownOf(result, stageFor(result, *timeline, step, step.devices[device])),
                    step.devices[device].bars};
    if (const int gpus = deviceCount(result.scenario.cluster); step.worldSize > 0 && step.worldSize != gpus)
        both.caveat = fmt::format("The trace is of {}, but the scenario of {}. ", formatCount(step.worldSize, "GPU"),
                                  formatGrouped(gpus));
    both.measured.device += static_cast<int>(stages);
    append(*timeline, *step.timeline, Duration::zero());
    label(std::span(timeline->devices).first(stages), "Simulated");
    label(std::span(timeline->devices).subspan(stages), "Measured");
    return both;
}

std::string describeDifference(const SideBySide& both)
{
    const CategoryTimes& measured = both.measured.overlapped;
    const CategoryTimes& simulated = both.simulated.overlapped;
    const double ratio = toSeconds(measured.total()) / toSeconds(simulated.total());
    const std::string relation =
        std::abs(ratio - 1) < negligible ? "the same as"
        : ratio >= 2                     ? fmt::format("{} times", formatNumber(ratio))
                     : fmt::format("{} {} than", formatPercent(std::abs(ratio - 1)), ratio > 1 ? "more" : "less");
    const std::string text = fmt::format("{}The measured step takes {}, {} the simulated {}.", both.caveat,
                                         formatDuration(measured.total()), relation, formatDuration(simulated.total()));

    const TimeCategory kind = mostDifferent(measured, simulated, [](TimeCategory part) { return !isTransfer(part); });
    if (toSeconds(std::chrono::abs(measured[kind] - simulated[kind])) < negligible * toSeconds(measured.total()))
        return fmt::format("{} No part differs by {} of the step.", text, formatPercent(negligible));

    std::string cause;
    if (kind == TimeCategory::ExposedComm) {
        const TimeCategory transfer = mostDifferent(both.measured.serialized, both.simulated.serialized, isTransfer);
        cause = fmt::format("; of the transfers, {} differs most, with {}", labelOf(transfer),
                            describeBoth(both.measured.serialized, both.simulated.serialized, transfer));
    } else if (kind == TimeCategory::Bubble && measured[kind] > simulated[kind]) {
        cause = "; a GPU that waits for the host counts as idle";
    }
    return fmt::format("{} The largest difference is in {}: {}{}.", text, wordsFor(kind),
                       describeBoth(measured, simulated, kind), cause);
}

} // namespace shardscope
