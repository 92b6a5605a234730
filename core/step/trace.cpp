#include "core/step/trace.h"

#include "core/base/ranges.h"

#include <fmt/format.h>

namespace shardscope {

const TracedDevice& Trace::busiest() const
{
    return *std::ranges::max_element(devices, {}, &TracedDevice::compute);
}

std::int64_t Trace::spans() const
{
    return sumOf(devices, &TracedDevice::spans);
}

std::optional<std::size_t> Trace::typicalStep() const
{
    if (steps.empty())
        return std::nullopt;
    std::vector<std::size_t> order(steps.size());
    std::iota(order.begin(), order.end(), std::size_t{0});
    std::ranges::sort(order, {}, [&](std::size_t step) { return std::pair(steps[step].length(), step); });
    return order[(order.size() - 1) / 2];
}

bool areOfOneJob(const Trace& one, const Trace& other)
{
    const std::optional<int> rank = one.devices.front().rank;
    const std::optional<int> otherRank = other.devices.front().rank;
    return rank && otherRank && rank != otherRank && one.worldSize == other.worldSize;
}

Trace joinedRanks(std::vector<Trace> ranks, Warnings& warnings)
{
    std::ranges::sort(ranks, {}, [](const Trace& trace) { return trace.devices.front().rank; });
    const Duration origin = std::ranges::min_element(ranks, {}, &Trace::origin)->origin;
    const Duration lastStart = std::ranges::max_element(ranks, {}, &Trace::origin)->origin;
    const bool sharesClock =
        std::ranges::all_of(ranks, [&](const Trace& rank) { return rank.origin + rank.timeline->length > lastStart; });
    if (!sharesClock)
        warnings.emplace_back(
            "the ranks were not recorded at the same time, or their clocks differ; each starts at zero");

    auto timeline = std::make_shared<Timeline>();
    Trace all{.name = fmt::format("{} and {}", ranks.front().name, formatCount(std::ssize(ranks) - 1, "more rank")),
              .timeline = timeline,
              .origin = origin,
              .worldSize = ranks.front().worldSize,
              .source = ranks.front().source,
              .gpu = ranks.front().gpu};
    for (Trace& rank : ranks) {
        const Duration delay = sharesClock ? rank.origin - origin : Duration::zero();
        if (all.steps.empty())
            std::ranges::transform(rank.steps, std::back_inserter(all.steps),
                                   [delay](Interval step) { return step.shifted(delay); });
        for (TracedDevice& device : rank.devices) {
            device.bars.device = static_cast<int>(all.devices.size());
            all.devices.push_back(std::move(device));
        }
        append(*timeline, *rank.timeline, delay);
        all.files.insert(all.files.end(), rank.files.begin(), rank.files.end());
        rank.timeline.reset();
    }
    return all;
}

std::string describe(const Trace& trace, const TracedDevice& device)
{
    return fmt::format("{}{} over {}: {} of compute and {} of communication, of which {} is overlapped; {} idle",
                       trace.devices.size() > 1 ? device.bars.name + " has " : "", formatCount(device.spans, "span"),
                       formatDuration(device.length()), formatDuration(device.compute()),
                       formatDuration(device.communication), formatDuration(device.overlap),
                       formatDuration(device.idle()));
}

} // namespace shardscope
