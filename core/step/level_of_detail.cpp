#include "core/step/level_of_detail.h"

#include <utility>

namespace shardscope {

namespace {

constexpr int thinnestSlicePx = 2;

/// Below this a pass of many spans is drawn as one slice without looking inside it.
constexpr int thinnestOpenedClipPx = 24;

/// Neighbours that are no pass may be anything, so they are looked into far sooner.
constexpr int thinnestOpenedCrowdPx = 3;
/// A layer is spelled out when its spans have this much room on average.
constexpr int roomPerSpanPx = 2;

class Slicer {
public:
    Slicer(const Timeline& timeline, Interval view, Duration pixel) : m_timeline(timeline), m_view(view), m_pixel(pixel)
    {
    }

    void addClip(const Clip& clip, Grain grain)
    {
        const Pattern& pattern = m_timeline.patterns[clip.pattern];
        const Interval extent = m_timeline.extentOf(clip);
        const std::int64_t openedFromPx =
            std::min<std::int64_t>(thinnestOpenedClipPx, roomPerSpanPx * std::ssize(pattern.spans));
        if (pattern.spans.size() > 1 && (grain == Grain::Passes || extent.length() < openedFromPx * m_pixel)) {
            add({extent, pattern.busy, std::ssize(pattern.spans), nullptr, &clip});
            return;
        }
        for (std::span<const Span> rest = spansIn(m_timeline, clip, m_view); !rest.empty();) {
            const auto end =
                std::ranges::find_if(rest, [&](const Span& span) { return span.layer != rest.front().layer; });
            const auto count = static_cast<std::size_t>(end - rest.begin());
            addLayer(clip, rest.first(count));
            rest = rest.subspan(count);
        }
    }

    void addNeighbours(const Clip& clip)
    {
        const Pattern& pattern = m_timeline.patterns[clip.pattern];
        if (const Interval extent = m_timeline.extentOf(clip);
            pattern.spans.size() > 1 && extent.length() < thinnestOpenedCrowdPx * m_pixel) {
            add({extent, pattern.busy, std::ssize(pattern.spans), nullptr, &clip});
            return;
        }
        for (const Span& span : spansIn(m_timeline, clip, m_view))
            addSpan(clip, span);
    }

    /// Folds into the last slice as many of `clips` as would go there one by one, and says how many that was. Far
    /// zoomed out that is nearly all of them, so here each costs only a count.
    std::size_t foldCrowd(std::span<const Clip> clips)
    {
        if (m_slices.empty())
            return 0;
        Slice& last = m_slices.back();
        const Duration thinnest = thinnestSlicePx * m_pixel;
        // Each of those that end so early is both thin and crowded.
        const auto endsEarly = [&](const Clip& clip) {
            return m_timeline.extentOf(clip).end < last.time.start + thinnest;
        };
        std::size_t reach = 1;
        while (reach < clips.size() && endsEarly(clips[reach]))
            reach *= 2;
        const std::span<const Clip> near = clips.first(std::min(reach, clips.size()));
        const std::span<const Clip> crowd(near.begin(), std::ranges::partition_point(near, endsEarly));
        if (crowd.empty())
            return 0;
        m_repeats.resize(m_timeline.patterns.size());
        for (const Clip& clip : crowd) {
            if (m_repeats[clip.pattern]++ == 0)
                m_repeated.push_back(clip.pattern);
        }
        for (const int index : m_repeated) {
            const Pattern& pattern = m_timeline.patterns[index];
            const int repeats = std::exchange(m_repeats[index], 0);
            for (const TimeCategory kind : allOf<TimeCategory>())
                last.busy[kind] += repeats * pattern.busy[kind];
            last.spans += repeats * std::ssize(pattern.spans);
        }
        m_repeated.clear();
        last.time.end = m_timeline.extentOf(crowd.back()).end;
        last.span = nullptr;
        last.clip = nullptr;
        return crowd.size();
    }

    std::vector<Slice> take() && { return std::move(m_slices); }

private:
    void addSpan(const Clip& clip, const Span& span)
    {
        Slice slice{span.time.shifted(clip.start), {}, 1, &span, &clip};
        slice.busy[span.kind] = span.time.length();
        add(slice);
    }

    void addLayer(const Clip& clip, std::span<const Span> spans)
    {
        const Interval extent = Interval{spans.front().time.start, spans.back().time.end}.shifted(clip.start);
        if (spans.size() == 1 || extent.length() >= std::ssize(spans) * roomPerSpanPx * m_pixel) {
            for (const Span& span : spans)
                addSpan(clip, span);
            m_lastLayerBusy = {};
            return;
        }
        Slice slice{extent, {}, std::ssize(spans), nullptr, &clip};
        for (const Span& span : spans)
            slice.busy[span.kind] += span.time.length();
        // Repeats of a layer look alike, so one slice serves for the whole run.
        const bool repeats = !m_slices.empty() && m_slices.back().clip == &clip && slice.busy == m_lastLayerBusy &&
                             extent.start - m_slices.back().time.end < roomPerSpanPx * std::ssize(spans) * m_pixel;
        m_lastLayerBusy = slice.busy;
        if (repeats)
            foldIntoLast(slice);
        else
            add(slice);
    }

    void add(const Slice& slice)
    {
        const Duration thinnest = thinnestSlicePx * m_pixel;
        const bool crowded = !m_slices.empty() && slice.time.length() < thinnest &&
                             slice.time.start - m_slices.back().time.start < thinnest;
        if (crowded) {
            foldIntoLast(slice);
            return;
        }
        // A gap too thin to draw is idle time of the fold before it; left out, it would come and go with rounding.
        if (!m_slices.empty() && m_slices.back().clip == nullptr &&
            slice.time.start - m_slices.back().time.end < thinnest)
            m_slices.back().time.end = slice.time.start;
        m_slices.push_back(slice);
    }

    void foldIntoLast(const Slice& slice)
    {
        Slice& last = m_slices.back();
        last.time.end = slice.time.end;
        last.busy += slice.busy;
        last.spans += slice.spans;
        last.span = nullptr;
        if (last.clip != slice.clip)
            last.clip = nullptr;
    }

    const Timeline& m_timeline;
    Interval m_view;
    Duration m_pixel;
    CategoryTimes m_lastLayerBusy;
    std::vector<Slice> m_slices;
    std::vector<int> m_repeats;  ///< of each pattern in a crowd
    std::vector<int> m_repeated; ///< the patterns that have any
};

} // namespace

std::vector<Slice> sliceTrack(const Timeline& timeline, const Track& track, Interval view, Duration pixel, Grain grain)
{
    Slicer slicer(timeline, view, pixel);
    for (std::span<const Clip> rest = clipsIn(timeline, track, view); !rest.empty();) {
        if (track.knowsPasses)
            slicer.addClip(rest.front(), grain);
        else
            slicer.addNeighbours(rest.front());
        rest = rest.subspan(1 + slicer.foldCrowd(rest.subspan(1)));
    }
    return std::move(slicer).take();
}

std::vector<Slice> sliceTogether(const Timeline& timeline, std::span<const Track> tracks, Interval view, Duration pixel)
{
    const Duration width = std::max(pixel, Duration(1));
    std::vector<Slice> columns;
    for (Duration start = view.start; start < view.end; start += width)
        columns.push_back({{start, std::min(start + width, view.end)}, {}});
    for (const Track& track : tracks) {
        for (const Slice& slice : sliceTrack(timeline, track, view, pixel, Grain::Spans)) {
            const auto first =
                static_cast<std::size_t>(std::max(slice.time.start - view.start, Duration::zero()) / width);
            for (std::size_t index = first; index < columns.size() && columns[index].time.start < slice.time.end;
                 ++index) {
                Slice& column = columns[index];
                const Duration within =
                    std::min(column.time.end, slice.time.end) - std::max(column.time.start, slice.time.start);
                const double share = toSeconds(within) / std::max(toSeconds(slice.time.length()), 1e-9);
                for (const TimeCategory kind : allOf<TimeCategory>())
                    column.busy[kind] += fromSeconds(share * toSeconds(slice.busy[kind]));
            }
        }
    }
    return columns;
}

ExposureProbe::ExposureProbe(const Timeline& timeline, const DeviceLanes& device, const Track& track, Duration pixel)
    : m_timeline(timeline), m_device(device), m_track(track), m_pixel(std::max(pixel, Duration(1)))
{
}

bool ExposureProbe::isBusy(const Track& track, Duration moment) const
{
    const Interval instant{moment, moment + Duration(1)};
    const std::span<const Clip> clips = clipsIn(m_timeline, track, instant);
    return !clips.empty() && !spansIn(m_timeline, clips.front(), instant).empty();
}

bool ExposureProbe::isBusy(const Lane& lane, Duration moment) const
{
    return std::ranges::any_of(lane.tracks, [&](const Track& track) { return isBusy(track, moment); });
}

Duration ExposureProbe::exposedIn(const Slice& slice)
{
    const double idleSeconds = toSeconds(slice.time.length() - slice.busy.total());
    if (idleSeconds <= 0)
        return {};
    if (slice.clip != nullptr && m_track.idlesOnlyForTransfers)
        return fromSeconds(idleSeconds);
    if (slice.time.end <= m_trustedUntil)
        return fromSeconds(m_exposedShare * idleSeconds);
    constexpr int trustedPixels = 6;
    m_trustedUntil = slice.time.start + trustedPixels * m_pixel;
    constexpr int enoughIdleMoments = 12;
    const std::int64_t moments = std::clamp<std::int64_t>(3 * (slice.time.length() / m_pixel), 4, 256);
    int idle = 0;
    int exposed = 0;
    for (std::int64_t count = 0; count < moments && idle < enoughIdleMoments; ++count) {
        const double phase = static_cast<double>(m_random()) / std::minstd_rand::modulus;
        const Duration moment = slice.time.start + fromSeconds(phase * toSeconds(slice.time.length()));
        if (isBusy(m_track, moment))
            continue;
        ++idle;
        exposed += isBusy(m_device.communication, moment) && !isBusy(m_device.computation, moment) ? 1 : 0;
    }
    if (idle > 0)
        m_exposedShare = 1.0 * exposed / idle;
    return fromSeconds(m_exposedShare * idleSeconds);
}

} // namespace shardscope
