#pragma once

#include "core/engine/simulator.h"

namespace shardscope {

struct Span {
    Interval time; ///< from the start of its clip
    double flops = 0;
    double bytes = 0;
    int name = 0; ///< into Timeline::names
    int layer = noLayer;
    int group = -1; ///< of a recorded transfer, into its device's groups
    TimeCategory kind = TimeCategory::Gemm;
    Role role = Role::Forward;
};

/// What one pass does on one stream: at least one span, in order and not overlapping.
struct Pattern {
    PassKind pass = PassKind::Forward;
    int chunk = 0;
    int chunks = 1; ///< on its device
    std::vector<Span> spans;
    CategoryTimes busy;
    int forwardLead = 0; ///< of a paired pass: how far its forward half's micro-batch is ahead of the clip's
    int partner = 0;     ///< of a paired pass, the chunk of its backward half

    Pattern withoutSpans() const { return {pass, chunk, chunks, {}, {}, forwardLead, partner}; }

    Interval extent() const { return {spans.front().time.start, spans.back().time.end}; }
};

/// One occurrence of a pattern.
struct Clip {
    Duration start{};
    int pattern = 0;
    int microBatch = 0;
};

/// One stream's clips, in order and not overlapping.
struct Track {
    std::string name;
    int row = 0; ///< within its lane; the directions of the pipeline links share one
    std::vector<Clip> clips;
    bool knowsPasses = true;            ///< else its clips are only so many neighbours, and its spans have no role
    std::optional<int> sender{};        ///< of a link between stages: the first device of the stage that sends
    bool idlesOnlyForTransfers = false; ///< within a pass, as a simulated compute stream does
};

struct Lane {
    std::vector<Track> tracks;
    int rows = 0;
};

/// A device that stands for all those that do the same.
struct DeviceLanes {
    std::string name;
    std::string detail;
    Lane computation;
    Lane communication;
    std::string heading{}; ///< of the section that it begins, where timelines are stacked
};

/// Spans against time. Every micro-batch repeats the same few patterns, so a step of millions of spans is stored as
/// its passes, and spans are spelled out only for the stretch that is looked at.
struct Timeline {
    std::vector<std::string> names;
    std::vector<Pattern> patterns;
    std::vector<DeviceLanes> devices;
    Duration length{};

    bool isSynthetic = false; ///< as in Totals

    Interval extentOf(const Clip& clip) const { return patterns[clip.pattern].extent().shifted(clip.start); }

    int microBatchOf(const Clip& clip, const Span& span) const
    {
        return clip.microBatch + (span.role == Role::Forward ? patterns[clip.pattern].forwardLead : 0);
    }
};

Timeline timelineOf(const Result& result);

// A trace that we wrote keeps only the names that timelineOf gave. These read them back.
std::optional<Wait> waitNamed(std::string_view spanName);
bool receivesFromStage(const Track& track);

/// Its devices follow those that are there, `delay` later.
void append(Timeline& timeline, const Timeline& more, Duration delay);

/// The same names, devices and tracks, for some of its spans to be put on.
Timeline emptyLanesOf(const Timeline& timeline);

/// The clips that reach into `view`.
std::span<const Clip> clipsIn(const Timeline& timeline, const Track& track, Interval view);

/// The spans of a clip that reach into `view`.
std::span<const Span> spansIn(const Timeline& timeline, const Clip& clip, Interval view);

/// Calls visit(device, track, clip, span) for every span that reaches into `view`, track by track.
template <class Visit>
void forEachSpan(const Timeline& timeline, Interval view, Visit visit)
{
    for (const DeviceLanes& device : timeline.devices) {
        for (const Lane* lane : {&device.computation, &device.communication}) {
            for (const Track& track : lane->tracks) {
                for (const Clip& clip : clipsIn(timeline, track, view)) {
                    for (const Span& span : spansIn(timeline, clip, view))
                        visit(device, track, clip, span);
                }
            }
        }
    }
}

} // namespace shardscope
