#pragma once

#include "core/engine/timeline.h"

#include <random>

namespace shardscope {

/// Something to draw: one span, or neighbours too thin to tell apart. What `busy` leaves of `time` is idle.
struct Slice {
    Interval time;
    CategoryTimes busy;
    std::int64_t spans = 0;
    const Span* span = nullptr; ///< when there is just one
    const Clip* clip = nullptr; ///< when all belong to one
};

enum class Grain : std::uint8_t { Spans, Passes };

/// What to draw of a track at `pixel` a pixel. It folds whole passes and whole layers where it can, since folding
/// at fixed widths would beat against their period. No busy time is lost and none is invented.
std::vector<Slice> sliceTrack(const Timeline& timeline, const Track& track, Interval view, Duration pixel, Grain grain);

/// For tracks that are drawn in one row: slices a pixel wide with the time of them all, which may add up to more than
/// a slice's length.
std::vector<Slice> sliceTogether(const Timeline& timeline, std::span<const Track> tracks, Interval view,
                                 Duration pixel);

/// Tells how much of the idle time in a compute track's folded slices is exposed communication. Sweeping millions of
/// spans would take too long for a frame, so it looks at a few moments of each slice.
class ExposureProbe {
public:
    ExposureProbe(const Timeline& timeline, const DeviceLanes& device, const Track& track, Duration pixel);

    /// For one slice after another.
    Duration exposedIn(const Slice& slice);

private:
    bool isBusy(const Track& track, Duration moment) const;
    bool isBusy(const Lane& lane, Duration moment) const;

    const Timeline& m_timeline;
    const DeviceLanes& m_device;
    const Track& m_track;
    Duration m_pixel;
    Duration m_trustedUntil = Duration::min(); ///< a slice that ends by then is taken to be like the last one probed
    /// Any regular step could fall in with the layers' period. The seed is fixed, so a figure is always the same.
    std::minstd_rand m_random;
    double m_exposedShare = 0; ///< of the idle time, in the last slice where any was seen
};

} // namespace shardscope
