#include "core/step/critical_path.h"

#include <map>

namespace shardscope {
namespace {

template <class Lanes>
auto& trackAt(Lanes& device, int index)
{
    const auto computing = static_cast<int>(device.computation.tracks.size());
    return index < computing ? device.computation.tracks[index] : device.communication.tracks[index - computing];
}

std::optional<SpanPlace> lastBegunBefore(const Timeline& timeline, int device, int track, Duration time)
{
    const Interval before{Duration::zero(), time};
    const std::span<const Clip> clips = clipsIn(timeline, trackOf(timeline.devices[device], track), before);
    const std::span<const Span> spans =
        clips.empty() ? std::span<const Span>() : spansIn(timeline, clips.back(), before);
    return spans.empty() ? std::nullopt : std::optional(SpanPlace{device, track, &clips.back(), &spans.back()});
}

/// Keeps the likeliest cause of a start: what ends just then, else what is still running, else what ended last. Of
/// equals the first stays.
class Cause {
public:
    explicit Cause(Duration start) : m_start(start) {}

    void consider(const std::optional<SpanPlace>& place)
    {
        if (place && (!m_best || rankOf(*place) > rankOf(*m_best)))
            m_best = place;
    }

    bool isExact() const { return m_best && m_best->time().end == m_start; }
    const std::optional<SpanPlace>& best() const { return m_best; }

private:
    std::pair<bool, Duration> rankOf(const SpanPlace& place) const
    {
        return {place.time().end == m_start, std::min(place.time().end, m_start)};
    }

    Duration m_start;
    std::optional<SpanPlace> m_best;
};

/// Among the spans that a device has in the same pass as `place`.
Cause causeOnDevice(const Timeline& timeline, const SpanPlace& place, int index)
{
    const DeviceLanes& device = timeline.devices[index];
    const Duration start = place.time().start;
    Cause cause(start);
    const auto consider = [&](int track) {
        const std::optional<SpanPlace> other = lastBegunBefore(timeline, index, track, start);
        if (other && !trackOf(device, track).sender && other->clip->start == place.clip->start &&
            timeline.patterns[other->clip->pattern].pass == timeline.patterns[place.clip->pattern].pass)
            cause.consider(other);
    };
    if (index == place.device)
        consider(place.track);
    for (int track = 0; track < trackCountOf(device) && !cause.isExact(); ++track)
        consider(track);
    return cause;
}

/// Nothing if it lies outside the device's pass, as where a collective waits for a slower rank class of the stage.
std::optional<SpanPlace> causeWithinPass(const Timeline& timeline, const SpanPlace& place)
{
    const Cause own = causeOnDevice(timeline, place, place.device);
    const std::optional<SpanPlace>& best = own.best();
    if (!best || own.isExact())
        return best;
    for (int peer = 0; peer < std::ssize(timeline.devices); ++peer) {
        if (causeOnDevice(timeline, place, peer).isExact())
            return std::nullopt;
    }
    return best->time().end < place.time().start ? std::nullopt : best;
}

/// A send waits on the stage that sends it. Other stages are waited for only where all must meet.
std::optional<SpanPlace> causeOfPass(const Timeline& timeline, int device, int track, Duration start)
{
    Cause cause(start);
    const int home = trackOf(timeline.devices[device], track).sender.value_or(device);
    cause.consider(lastBegunBefore(timeline, device, track, start));
    for (int other = 0; other < trackCountOf(timeline.devices[home]) && !cause.isExact(); ++other)
        cause.consider(lastBegunBefore(timeline, home, other, start));
    for (int peer = 0; peer < std::ssize(timeline.devices) && !cause.isExact(); ++peer) {
        for (int other = 0; other < trackCountOf(timeline.devices[peer]); ++other)
            cause.consider(lastBegunBefore(timeline, peer, other, start));
    }
    return cause.best();
}

/// Walks back from the end. Passes repeat, so the way through each is worked out once.
class PathFinder {
public:
    explicit PathFinder(const Timeline& timeline) : m_timeline(timeline) {}

    CriticalPath find() &&
    {
        m_path.spans = emptyLanesOf(m_timeline);
        Duration until = m_timeline.length;
        std::optional<SpanPlace> place = causeOfPass(m_timeline, firstBusyDevice(), 0, until);
        while (place) {
            const Crossing& crossing = crossingFrom(*place, until);
            for (const auto& [track, pattern] : crossing.patterns) {
                trackAt(m_path.spans.devices[place->device], track)
                    .clips.push_back({place->clip->start, pattern, place->clip->microBatch});
                m_path.times += m_path.spans.patterns[pattern].busy;
            }
            until = place->clip->start + crossing.entersAt;
            place = causeOfPass(m_timeline, place->device, crossing.entersOn, until);
        }
        for (DeviceLanes& device : m_path.spans.devices) {
            for (int track = 0; track < trackCountOf(device); ++track)
                std::ranges::reverse(trackAt(device, track).clips);
        }
        m_path.times[TimeCategory::Bubble] = m_timeline.length - m_path.times.total();
        return std::move(m_path);
    }

private:
    /// The path's way through one pass.
    struct Crossing {
        std::vector<std::pair<int, int>> patterns; ///< a track, and the path's pattern on it
        int entersOn = 0;
        Duration entersAt{}; ///< from the start of the pass
    };

    int firstBusyDevice() const
    {
        return static_cast<int>(std::ranges::max_element(m_timeline.devices, {}, trackCountOf) -
                                m_timeline.devices.begin());
    }

    const Crossing& crossingFrom(const SpanPlace& last, Duration until)
    {
        const Duration origin = last.clip->start;
        const auto [known, isNew] = m_crossings.try_emplace({last.span, std::min(until, last.time().end) - origin});
        Crossing& crossing = known->second;
        if (!isNew)
            return crossing;

        std::map<int, Pattern> patterns;
        for (std::optional<SpanPlace> place = last; place; place = causeWithinPass(m_timeline, *place)) {
            const Pattern& whole = m_timeline.patterns[place->clip->pattern];
            Pattern& part = patterns.try_emplace(place->track, whole.withoutSpans()).first->second;
            Span& span = part.spans.emplace_back(*place->span);
            // A pass may start while the transfer that holds it up is still running.
            span.time.end = std::min(span.time.end, until - origin);
            part.busy[span.kind] += span.time.length();
            until = place->time().start;
            crossing.entersOn = place->track;
            crossing.entersAt = span.time.start;
        }
        for (auto& [track, pattern] : patterns) {
            std::ranges::reverse(pattern.spans);
            crossing.patterns.emplace_back(track, static_cast<int>(m_path.spans.patterns.size()));
            m_path.spans.patterns.push_back(std::move(pattern));
        }
        return crossing;
    }

    const Timeline& m_timeline;
    CriticalPath m_path;
    std::map<std::pair<const Span*, Duration>, Crossing> m_crossings;
};

} // namespace

int trackCountOf(const DeviceLanes& device)
{
    return static_cast<int>(device.computation.tracks.size() + device.communication.tracks.size());
}

const Track& trackOf(const DeviceLanes& device, int index)
{
    return trackAt(device, index);
}

std::optional<SpanPlace> firstSpanIn(const Timeline& timeline, int device, int track, Interval time)
{
    for (const Clip& clip : clipsIn(timeline, trackOf(timeline.devices[device], track), time)) {
        if (const std::span<const Span> spans = spansIn(timeline, clip, time); !spans.empty())
            return SpanPlace{device, track, &clip, &spans.front()};
    }
    return std::nullopt;
}

std::optional<SpanPlace> waitedFor(const Timeline& timeline, const SpanPlace& place)
{
    const std::optional<SpanPlace> cause = causeWithinPass(timeline, place);
    return cause ? cause : causeOfPass(timeline, place.device, place.track, place.time().start);
}

CriticalPath criticalPathOf(const Timeline& timeline)
{
    return PathFinder(timeline).find();
}

} // namespace shardscope
