#pragma once

#include "core/step/level_of_detail.h"

#include <random>

namespace shardscope {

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
    /// Any regular step could fall in with the layers' period. The seed is fixed, so a figure is always the same.
    std::minstd_rand m_random;
    double m_exposedShare = 0; ///< of the idle time, in the last slice where any was seen
};

} // namespace shardscope
