#include "core/diagnose/kernel_tables.h"

#include "core/base/text.h"
#include "core/cost/network.h"
#include "core/presets/preset_nodes.h"

#include <fmt/format.h>

#include <map>

namespace shardscope {
namespace {

/// A template's arguments can fill a page.
std::string shortNameOf(std::string_view name)
{
    constexpr std::size_t longest = 72;
    name.remove_prefix(name.starts_with("void ") ? 5 : 0);
    std::size_t end = std::min(name.size(), longest);
    // Not within a character.
    while (end > 0 && end < name.size() && (name[end] & 0xC0) == 0x80)
        --end;
    std::string text = std::string(name.substr(0, end)) + (end < name.size() ? "…" : "");
    std::ranges::replace_if(text, [](unsigned char letter) { return letter < ' '; }, ' ');
    return text;
}

void addBandwidths(CollectiveTotal& total, const RankGroup& group, const std::optional<NodeGroup>& nodes)
{
    const bool isSend = total.kind == TimeCategory::SendRecv;
    const double seconds = toSeconds(total.time - total.wait.value_or(Duration::zero()));
    if (total.bytes <= 0 || seconds <= 0 || (group.ranks < 2 && !isSend))
        return;
    Collective collective{total.kind, total.bytes, Placement(isSend ? 2 : group.ranks, 1)};
    const double busBytes = busBytesOf(collective);
    total.busBytesPerS = busBytes * static_cast<double>(total.calls) / seconds;
    if (!nodes || group.ranks < 2)
        return;
    for (int tier = 0; tier < nodes->lastTier(); ++tier) {
        const int size = nodes->devicesIn(tier);
        collective.group.domains[tier] =
            std::clamp(group.lastRank / size - group.firstRank / size + 1, 1, collective.group.ranks);
    }
    // Measured fits would give what was reached before, and not what the links allow.
    NodeGroup links = *nodes;
    links.collectiveFits.clear();
    const TransferPrice price = collectivePrice(collective, links);
    if (price.bytes > 0)
        total.linkBytesPerS = busBytes * price.peakBytesPerS * price.gain / price.bytes;
}

std::vector<TimeChange> changesOf(std::map<std::string, TimeChange> byName)
{
    std::vector<TimeChange> changes;
    changes.reserve(byName.size());
    for (auto& [name, change] : byName)
        changes.push_back({name, change.first, change.second});
    std::ranges::stable_sort(changes, {},
                             [](const TimeChange& change) { return -std::chrono::abs(change.second - change.first); });
    return changes;
}

} // namespace

std::string timeOrNone(Duration time)
{
    return time > Duration::zero() ? formatDuration(time) : "none";
}

std::string formatSigned(Duration change)
{
    return change == Duration::zero()
               ? "none"
               : (change > Duration::zero() ? "+" : "−") + formatDuration(std::chrono::abs(change));
}

TraceExcerpt excerptOf(const MatchedTrace& matched, int device, std::optional<std::size_t> step)
{
    return {matched, device, step ? matched.trace.steps[*step] : Interval{{}, matched.trace.timeline->length}};
}

std::vector<KernelTotal> kernelsOf(const TraceExcerpt& excerpt)
{
    std::map<std::pair<int, TimeCategory>, KernelTotal> byName;
    for (const TracedOp& op : excerpt.ops()) {
        KernelTotal& total = byName[{op.name, op.kind}];
        ++total.calls;
        total.time = std::min(total.time + op.time.length(), longestDuration);
    }
    std::vector<KernelTotal> kernels = mapped(byName, [&](const auto& entry) {
        return KernelTotal{excerpt.matched.names[entry.first.first], entry.first.second, entry.second.calls,
                           entry.second.time};
    });
    std::ranges::stable_sort(kernels, std::greater(), &KernelTotal::time);
    return kernels;
}

TextRows tableOf(std::span<const KernelTotal> kernels, Duration whole, std::size_t most)
{
    TextRows rows{{"Kernel", "Kind", "Calls", "Each", "Total", "Share"}};
    for (const KernelTotal& kernel : kernels.first(std::min(most, kernels.size())))
        rows.push_back({shortNameOf(kernel.name), std::string(labelOf(kernel.kind)), formatGrouped(kernel.calls),
                        formatDuration(kernel.time / kernel.calls), formatDuration(kernel.time),
                        formatPercent(toSeconds(kernel.time) / toSeconds(whole))});
    return rows;
}

std::vector<CollectiveTotal> collectivesOf(const TraceExcerpt& excerpt, std::optional<NodeGroup> nodes)
{
    const Trace& trace = excerpt.matched.trace;
    if (const std::optional<std::string> device =
            nodes || trace.gpu.empty() ? std::nullopt : devicePresetLike(trace.gpu))
        nodes = clusterWithDevice(*device).groups.front();
    std::map<std::tuple<TimeCategory, float, int>, CollectiveTotal> bySize;
    for (const TracedOp& op : excerpt.ops()) {
        if (!isTransfer(op.kind) || op.kind == TimeCategory::HostCopy)
            continue;
        // Groups of unknown size say nothing that a row would show.
        const int group =
            op.group >= 0 && trace.devices[excerpt.device].place.groups[op.group].ranks > 0 ? op.group : -1;
        CollectiveTotal& total = bySize[{op.kind, op.bytes, group}];
        ++total.calls;
        total.time = std::min(total.time + op.time.length(), longestDuration);
        if (op.call != noCall)
            total.wait = std::min(total.wait.value_or(Duration::zero()) + op.wait, total.time);
    }
    std::vector<CollectiveTotal> collectives = mapped(bySize, [&](const auto& entry) {
        const auto [kind, bytes, index] = entry.first;
        const RankGroup group = index >= 0 ? trace.devices[excerpt.device].place.groups[index] : RankGroup();
        CollectiveTotal total{kind, bytes, group.ranks, entry.second.calls, entry.second.time, entry.second.wait};
        addBandwidths(total, group, nodes);
        return total;
    });
    std::ranges::stable_sort(collectives, std::greater(), &CollectiveTotal::time);
    return collectives;
}

TextRows tableOf(std::span<const CollectiveTotal> collectives, std::size_t most)
{
    TextRows rows{{"Collective", "Size", "Ranks", "Calls", "Total", "Waiting", "Transfer", "Bus rate", "Links allow"}};
    const auto rate = [](std::optional<double> bytesPerS) { return bytesPerS ? formatByteRate(*bytesPerS) : ""; };
    for (const CollectiveTotal& one : collectives.first(std::min(most, collectives.size()))) {
        const std::string reached = one.busBytesPerS && one.linkBytesPerS
                                        ? fmt::format(" ({})", formatPercent(*one.busBytesPerS / *one.linkBytesPerS))
                                        : "";
        rows.push_back({std::string(labelOf(one.kind)), one.bytes > 0 ? formatDecimalBytes(one.bytes) : "",
                        one.ranks > 0 ? formatGrouped(one.ranks) : "", formatGrouped(one.calls),
                        formatDuration(one.time), one.wait ? timeOrNone(*one.wait) : "",
                        one.wait ? formatDuration(one.time - *one.wait) : "", rate(one.busBytesPerS) + reached,
                        rate(one.linkBytesPerS)});
    }
    return rows;
}

TraceComparison comparisonOf(const TraceExcerpt& first, const TraceExcerpt& second)
{
    std::map<std::string, TimeChange> kinds;
    std::map<std::string, TimeChange> kernels;
    for (const auto& [excerpt, side] : {std::pair(&first, &TimeChange::first), {&second, &TimeChange::second}}) {
        for (const KernelTotal& kernel : kernelsOf(*excerpt)) {
            kinds[std::string(labelOf(kernel.kind))].*side += kernel.time;
            kernels[kernel.name].*side += kernel.time;
        }
        Cover active;
        for (const TracedOp& op : excerpt->ops())
            active.add({op.time.start, std::min(op.time.end, excerpt->window.end)});
        kinds["Idle"].*side = excerpt->window.length() - active.length();
    }
    return {first.matched.trace.name,
            second.matched.trace.name,
            {{}, first.window.length(), second.window.length()},
            changesOf(std::move(kinds)),
            changesOf(std::move(kernels))};
}

std::string describe(const TraceComparison& comparison)
{
    const TimeChange& whole = comparison.whole;
    std::string text = fmt::format("The first, {}, takes {}, and the second, {}, {}.", comparison.firstName,
                                   formatDuration(whole.first), comparison.secondName, formatDuration(whole.second));
    const TimeChange& kind = comparison.kinds.front();
    if (kind.first == kind.second || comparison.kernels.empty())
        return text;
    const TimeChange& kernel = comparison.kernels.front();
    return fmt::format("{} {} changes most, by {}; of the kernels, {} does, by {}.", text, kind.name,
                       formatSigned(kind.second - kind.first), shortNameOf(kernel.name),
                       formatSigned(kernel.second - kernel.first));
}

TextRows tableOf(std::span<const TimeChange> changes, std::string_view heading, std::size_t most)
{
    TextRows rows{{std::string(heading), "First", "Second", "Change"}};
    for (const TimeChange& change : changes.first(std::min(most, changes.size())))
        rows.push_back({shortNameOf(change.name), timeOrNone(change.first), timeOrNone(change.second),
                        formatSigned(change.second - change.first)});
    return rows;
}

} // namespace shardscope
