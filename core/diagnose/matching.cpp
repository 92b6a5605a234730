#include "core/diagnose/matching.h"

#include "core/step/recording.h"

#include <map>

namespace shardscope {
namespace {

/// One device's part in a call.
struct CallPart {
    TracedOp* op;
    int device;
};

class CallMatcher {
public:
    explicit CallMatcher(MatchedTrace& matched) : m_matched(matched) {}

    void run()
    {
        std::map<std::pair<std::string_view, TimeCategory>, std::vector<CallPart>> byGroup;
        for (int device = 0; device < std::ssize(m_matched.ops); ++device) {
            const std::vector<RankGroup>& groups = m_matched.trace.devices[device].place.groups;
            for (TracedOp& op : m_matched.ops[device]) {
                if (isTransfer(op.kind) && op.kind != TimeCategory::HostCopy)
                    byGroup[{op.group >= 0 ? std::string_view(groups[op.group].name) : "", op.kind}].push_back(
                        {&op, device});
            }
        }
        for (auto& [key, parts] : byGroup) {
            // A pipeline's group has more ranks than take part in one send.
            const bool isOfPairs =
                key.second == TimeCategory::SendRecv && m_matched.trace.source != TraceSource::Passes;
            if (key.first.empty() || isOfPairs || !matchByOrder(parts))
                matchByTime(parts, isOfPairs ? 2 : maxDevices);
        }
    }

private:
    void join(std::span<const CallPart> parts)
    {
        if (parts.size() < 2)
            return;
        const Duration shortest =
            std::ranges::min(parts, {}, [](const CallPart& part) { return part.op->time.length(); }).op->time.length();
        for (const CallPart& part : parts) {
            part.op->call = m_matched.calls;
            part.op->wait = part.op->time.length() - shortest;
        }
        ++m_matched.calls;
    }

    /// They come device by device. Says whether all devices have as many.
    bool matchByOrder(std::span<const CallPart> parts)
    {
        const std::size_t each = std::ranges::count(parts, parts.front().device, &CallPart::device);
        for (std::size_t index = 0; index < parts.size(); ++index) {
            if (parts.size() % each != 0 ||
                (index > 0 && (parts[index].device != parts[index - 1].device) != (index % each == 0)))
                return false;
        }
        std::vector<CallPart> call;
        for (std::size_t place = 0; place < each; ++place) {
            call.clear();
            for (std::size_t index = place; index < parts.size(); index += each)
                call.push_back(parts[index]);
            join(call);
        }
        return true;
    }

    void matchByTime(std::vector<CallPart>& parts, std::size_t mostParts)
    {
        // Clocks differ by about so much within a job.
        constexpr Duration slack = std::chrono::microseconds(200);
        std::ranges::stable_sort(parts, {}, [](const CallPart& part) { return part.op->time.end; });
        std::vector<std::size_t> lastCallOf(m_matched.ops.size(), parts.size());
        for (std::size_t first = 0, end = 0; first < parts.size(); first = end) {
            const Interval earliest = parts[first].op->time;
            for (; end < parts.size() && end - first < mostParts; ++end) {
                const Interval time = parts[end].op->time;
                if (end > first && (time.start >= earliest.end || lastCallOf[parts[end].device] == first ||
                                    time.end - earliest.end > slack + std::min(time.length(), earliest.length()) / 4))
                    break;
                lastCallOf[parts[end].device] = first;
            }
            join(std::span(parts).subspan(first, end - first));
        }
    }

    MatchedTrace& m_matched;
};

/// A simulation's spans know their layer and their pass, and repeat their names within one.
int placeInPass(const Span& span, int earlier)
{
    constexpr int mostRepeats = 1024;
    return ((span.layer - noLayer) * static_cast<int>(enumCount<Role>) + static_cast<int>(span.role)) * mostRepeats +
           earlier % mostRepeats;
}

void addOps(const Timeline& timeline, const Track& track, std::uint16_t index, bool isSimulated,
            std::vector<TracedOp>& ops)
{
    const bool receives = isSimulated && receivesFromStage(track);
    for (const Clip& clip : track.clips) {
        std::map<std::pair<int, int>, int> earlier;
        for (const Span& span : timeline.patterns[clip.pattern].spans)
            ops.push_back({.time = span.time.shifted(clip.start),
                           .bytes = isTransfer(span.kind) ? static_cast<float>(span.bytes) : 0,
                           .name = span.name,
                           .place = isSimulated ? placeInPass(span, earlier[{span.name, span.layer}]++) : 0,
                           .message = isSimulated && span.role != Role::WeightGradient && span.role != Role::Step
                                          ? 2 * clip.microBatch + (span.role == Role::Forward ? 0 : 1)
                                          : -1,
                           .group = static_cast<std::int16_t>(span.group),
                           .track = index,
                           .kind = span.kind,
                           .receives = receives});
    }
}

} // namespace

std::span<const TracedOp> MatchedTrace::opsIn(int device, Interval window) const
{
    const auto from = [&](Duration time) {
        return std::ranges::lower_bound(ops[device], time, {}, [](const TracedOp& op) { return op.time.start; });
    };
    return {from(window.start), from(window.end)};
}

std::vector<TracedOp> opsOf(const Timeline& timeline, int device, TraceSource source)
{
    std::vector<TracedOp> ops;
    std::uint16_t index = 0;
    for (const Lane* lane : {&timeline.devices[device].computation, &timeline.devices[device].communication}) {
        for (const Track& track : lane->tracks)
            addOps(timeline, track, index++, source == TraceSource::Simulation, ops);
    }
    std::ranges::stable_sort(ops, {}, [](const TracedOp& op) { return op.time.start; });
    ops.shrink_to_fit();
    return ops;
}

MatchedTrace matchedOf(Trace trace)
{
    MatchedTrace matched{.trace = std::move(trace), .names = {}, .ops = {}};
    const Timeline& timeline = *matched.trace.timeline;
    const TraceSource source = matched.trace.source;
    NameTable names;
    const std::vector<int> indices =
        mapped(timeline.names, [&](const std::string& name) { return names.indexOf(name); });
    matched.names = std::move(names).take();
    for (int device = 0; device < std::ssize(timeline.devices); ++device) {
        std::unordered_map<int, int> earlier;
        for (TracedOp& op : matched.ops.emplace_back(opsOf(timeline, device, source))) {
            op.name = indices[op.name];
            // One kernel serves many shapes, but every replica runs them in the same order.
            if (source == TraceSource::Kernels)
                op.place = earlier[op.name]++;
        }
    }
    if (source != TraceSource::Other)
        CallMatcher(matched).run();
    return matched;
}

} // namespace shardscope
