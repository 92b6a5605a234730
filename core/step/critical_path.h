#pragma once

#include "core/engine/timeline.h"

namespace shardscope {

/// A device's tracks are counted through both lanes, computation first.
int trackCountOf(const DeviceLanes& device);
const Track& trackOf(const DeviceLanes& device, int index);

/// One occurrence of a span. It points into its timeline.
struct SpanPlace {
    int device = 0;
    int track = 0;
    const Clip* clip = nullptr;
    const Span* span = nullptr;

    Interval time() const { return span->time.shifted(clip->start); }
};

/// The first span of the track that reaches into `time`.
std::optional<SpanPlace> firstSpanIn(const Timeline& timeline, int device, int track, Interval time);

/// What kept a span of a simulated step from starting sooner. Time is in whole nanoseconds and everything starts as
/// early as it can, so that is what ends just as it starts. Nothing for the step's first spans.
std::optional<SpanPlace> waitedFor(const Timeline& timeline, const SpanPlace& place);

/// The chain of spans, each of which waited for the one before, from the start of the step to its end.
struct CriticalPath {
    Timeline spans;      ///< with the devices and tracks of the whole, but only the spans of the chain
    CategoryTimes times; ///< they add up to the step
};

CriticalPath criticalPathOf(const Timeline& timeline);

} // namespace shardscope
