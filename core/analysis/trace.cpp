#include "core/analysis/trace.h"

#include <fmt/core.h>

#include <map>

namespace shardscope {
namespace {

class LaneBuilder {
public:
    LaneBuilder(Timeline& timeline, Duration origin) : m_timeline(timeline), m_origin(origin) {}

    /// Each run of events with one role becomes a pass.
    Lane laneOf(std::string name, std::span<const TraceEvent> events)
    {
        if (events.empty())
            return {};
        Track track{.name = std::move(name), .row = 0, .clips = {}};
        for (const TraceEvent& event : events) {
            const PassKind pass = event.role == Role::Forward ? PassKind::Forward : PassKind::Backward;
            if (track.clips.empty() || m_timeline.patterns.back().pass != pass) {
                track.clips.push_back({Duration::zero(), static_cast<int>(m_timeline.patterns.size()), 0});
                m_timeline.patterns.emplace_back().pass = pass;
            }
            Pattern& pattern = m_timeline.patterns.back();
            pattern.spans.push_back({.time = event.time.shifted(-m_origin),
                                     .name = nameIndex(event.name),
                                     .kind = event.kind,
                                     .role = event.role});
            pattern.busy[event.kind] += event.time.length();
        }
        return {{std::move(track)}, 1};
    }

private:
    int nameIndex(const std::string& name)
    {
        const auto [known, isNew] = m_names.try_emplace(name, static_cast<int>(m_timeline.names.size()));
        if (isNew)
            m_timeline.names.push_back(name);
        return known->second;
    }

    Timeline& m_timeline;
    Duration m_origin;
    std::map<std::string, int> m_names;
};

} // namespace

Duration Trace::communication() const
{
    return bars.serialized.total() - computeTime(bars.serialized) - bars.serialized[Kind::Bubble];
}

Trace traceOf(std::string name, std::span<const TraceEvent> computation, std::span<const TraceEvent> communication)
{
    KindTimes busy;
    std::vector<Interval> active;
    for (const std::span<const TraceEvent> events : {computation, communication}) {
        for (const TraceEvent& event : events) {
            busy[event.kind] += event.time.length();
            active.push_back(event.time);
        }
    }
    const Duration origin = std::ranges::min(active, {}, &Interval::start).start;
    auto timeline = std::make_shared<Timeline>();
    timeline->length = std::ranges::max(active, {}, &Interval::end).end - origin;
    LaneBuilder lanes(*timeline, origin);
    timeline->devices.push_back({.name = "Device",
                                 .detail = {},
                                 .computation = lanes.laneOf("compute", computation),
                                 .communication = lanes.laneOf("comm.", communication)});
    const std::size_t spans = active.size();
    return {std::move(name), timeline, breakdownOf(busy, std::move(active), timeline->length), spans};
}

std::string describe(const Trace& trace)
{
    return fmt::format("{} over {}: {} of compute and {} of communication, of which {} is overlapped",
                       formatCount(static_cast<std::int64_t>(trace.spans), "span"),
                       formatDuration(trace.timeline->length), formatDuration(computeTime(trace.bars.serialized)),
                       formatDuration(trace.communication()), formatDuration(trace.overlap()));
}

} // namespace shardscope
