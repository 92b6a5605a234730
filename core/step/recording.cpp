#include "core/step/recording.h"

#include <map>

namespace shardscope {
namespace {

/// Where there are no passes, so many neighbours make a clip, which is skipped as a whole when zoomed out.
constexpr std::size_t spansPerClip = 32;

/// Adds up a device's events, in the order of their starts.
class DeviceTotals {
public:
    void add(const TraceEvent& event)
    {
        ++m_spans;
        m_active.add(event.time);
        if (event.kind != TimeCategory::HostCopy)
            m_computeOrCommunication.add(event.time);
        // Kernels that run at once share the device, so their time counts once, for the one that began first.
        m_busy[event.kind] += isCompute(event.kind) ? m_compute.add(event.time) : event.time.length();
        if (!isCompute(event.kind) && event.kind != TimeCategory::HostCopy)
            m_communication.add(event.time);
    }

    TracedDevice over(Duration length) const
    {
        return {.bars = breakdownOf(m_busy, m_active.length(), length),
                .spans = m_spans,
                .communication = m_communication.length(),
                .overlap = m_compute.length() + m_communication.length() - m_computeOrCommunication.length()};
    }

private:
    CategoryTimes m_busy;
    Cover m_compute;
    Cover m_communication;
    Cover m_computeOrCommunication;
    Cover m_active;
    std::int64_t m_spans = 0;
};

/// Gives each stream a row, and more where its events overlap. They come in the order of their starts.
class LaneBuilder {
public:
    LaneBuilder(std::vector<Pattern>& patterns, bool knowsPasses) : m_patterns(patterns), m_knowsPasses(knowsPasses) {}

    void add(const TraceEvent& event)
    {
        std::vector<Row>& rows = m_rows[event.stream];
        const auto free = std::ranges::find_if(rows, [&](const Row& row) { return row.freeAt <= event.time.start; });
        Row& row = free != rows.end() ? *free : rows.emplace_back();
        const PassKind pass = event.pass;
        if (m_knowsPasses ? row.open.pass != pass || row.microBatch != event.microBatch
                          : row.open.spans.size() == spansPerClip)
            close(row);

        const Interval time = event.time;
        row.open.pass = pass;
        row.open.spans.push_back({.time = time,
                                  .bytes = event.bytes,
                                  .name = event.name,
                                  .layer = event.layer,
                                  .group = event.group,
                                  .kind = event.kind,
                                  .role = event.role});
        row.open.busy[event.kind] += time.length();
        row.microBatch = event.microBatch;
        row.freeAt = time.end;
    }

    Lane take(std::span<const std::string> streams) &&
    {
        Lane lane;
        for (auto& [stream, rows] : m_rows) {
            for (Row& row : rows) {
                close(row);
                lane.tracks.push_back({streams[stream], lane.rows++, std::move(row.clips), m_knowsPasses});
            }
        }
        return lane;
    }

private:
    struct Row {
        std::vector<Clip> clips;
        Pattern open;
        int microBatch = 0;
        Duration freeAt{};
    };

    void close(Row& row)
    {
        if (row.open.spans.empty())
            return;
        row.clips.push_back({Duration::zero(), static_cast<int>(m_patterns.size()), row.microBatch});
        // A copy has no room to spare.
        m_patterns.push_back(row.open);
        row.open.spans.clear();
        row.open.busy = {};
    }

    std::vector<Pattern>& m_patterns;
    bool m_knowsPasses;
    std::map<int, std::vector<Row>> m_rows; ///< by stream
};

/// Uses its events up, so that they and the spans are never both held in full.
TracedDevice addDevice(Timeline& timeline, RecordedDevice& device, Duration origin, bool knowsPasses,
                       Duration roundingSlack)
{
    std::deque<TraceEvent>& events = device.events;
    std::ranges::sort(events, {}, [roundingSlack](const TraceEvent& event) {
        // Of nested events the outer one comes first, and so gets the upper row.
        const Duration length = event.time.length();
        return std::tuple(event.time.start, length > roundingSlack, -length, event.stream, event.name);
    });
    DeviceTotals totals;
    LaneBuilder computation(timeline.patterns, knowsPasses);
    LaneBuilder communication(timeline.patterns, knowsPasses);
    std::vector<Duration> lastEnds(device.streams.size());
    for (; !events.empty(); events.pop_front()) {
        TraceEvent& event = events.front();
        event.time = event.time.shifted(-origin);
        Duration& lastEnd = lastEnds[event.stream];
        if (lastEnd > event.time.start && lastEnd <= event.time.start + roundingSlack)
            event.time = {lastEnd, std::max(lastEnd, event.time.end)};
        lastEnd = event.time.end;
        totals.add(event);
        (isCompute(event.kind) ? computation : communication).add(event);
    }
    TracedDevice traced = totals.over(timeline.length);
    traced.rank = device.rank;
    traced.place = std::move(device.place);
    traced.bars.name = device.name;
    traced.bars.device = static_cast<int>(timeline.devices.size());
    timeline.devices.push_back({device.name, device.detail, std::move(computation).take(device.streams),
                                std::move(communication).take(device.streams)});
    return traced;
}

} // namespace

int NameTable::indexOf(const std::string& name)
{
    const auto [known, isNew] = m_indices.try_emplace(name, static_cast<int>(m_names.size()));
    if (isNew)
        m_names.push_back(name);
    return known->second;
}

Interval Recording::extent() const
{
    Interval all{Duration::max(), Duration::min()};
    for (const RecordedDevice& device : devices) {
        for (const TraceEvent& event : device.events)
            all = {std::min(all.start, event.time.start), std::max(all.end, event.time.end)};
    }
    return all.start <= all.end ? all : Interval();
}

Trace traceOf(Recording recording, Interval extent)
{
    auto timeline = std::make_shared<Timeline>();
    timeline->length = extent.length();
    timeline->names = std::move(recording.names).take();
    Trace trace{
        .name = std::move(recording.name), .timeline = timeline, .origin = extent.start, .source = recording.source};
    for (RecordedDevice& device : recording.devices)
        trace.devices.push_back(
            addDevice(*timeline, device, extent.start, recording.knowsPasses, roundingSlackOf(recording.source)));
    std::ranges::sort(recording.steps, {}, &Interval::start);
    for (const Interval& step : recording.steps) {
        if (step.length() > Duration::zero() && step.start < extent.end && step.end > extent.start)
            trace.steps.push_back(step.shifted(-extent.start));
    }
    return trace;
}

Trace stepOf(const Trace& trace, std::size_t step)
{
    const Timeline& timeline = *trace.timeline;
    const Interval window = trace.steps[step];
    Recording recording{.name = trace.name, .source = trace.source};
    for (const TracedDevice& device : trace.devices)
        recording.devices.push_back(
            {device.bars.name, timeline.devices[device.bars.device].detail, device.rank, {}, device.place});
    forEachSpan(timeline, window,
                [&](const DeviceLanes& lanes, const Track& track, const Clip& clip, const Span& span) {
                    RecordedDevice& device = recording.devices[&lanes - timeline.devices.data()];
                    if (device.streams.empty() || device.streams.back() != track.name)
                        device.streams.push_back(track.name);
                    const Interval time = span.time.shifted(clip.start);
                    device.events.push_back({{std::max(time.start, window.start), std::min(time.end, window.end)},
                                             recording.names.indexOf(timeline.names[span.name]),
                                             clip.microBatch,
                                             static_cast<float>(span.bytes),
                                             static_cast<std::int16_t>(span.group),
                                             static_cast<std::uint16_t>(device.streams.size() - 1),
                                             static_cast<std::int16_t>(span.layer),
                                             span.kind,
                                             span.role,
                                             timeline.patterns[clip.pattern].pass});
                    recording.knowsPasses = track.knowsPasses;
                });
    Trace part = traceOf(std::move(recording), window);
    part.worldSize = trace.worldSize;
    return part;
}

} // namespace shardscope
