#pragma once

#include "core/base/input_error.h"
#include "core/engine/breakdown.h"
#include "core/engine/timeline.h"

namespace shardscope {

/// Where a device's time went, over all of the file that it is from.
struct TracedDevice {
    Breakdown bars;
    std::int64_t spans = 0;
    Duration communication{}; ///< while any collective or send runs
    Duration overlap{};       ///< the part of that which runs beside compute
    std::optional<int> rank{};

    Duration length() const { return bars.overlapped.total(); }
    Duration compute() const { return computeTime(bars.overlapped); }
    Duration idle() const { return bars.overlapped[TimeCategory::Bubble]; }
};

/// What another tool recorded, in the terms of a simulation.
struct Trace {
    std::string name;
    std::shared_ptr<const Timeline> timeline;
    std::vector<TracedDevice> devices{}; ///< as the timeline has them; at least one
    std::vector<Interval> steps{};       ///< in order; empty where none are marked
    Duration origin{};                   ///< when the timeline starts, by the recorder's clock
    int worldSize = 0;                   ///< 0 where it is not known
    std::vector<std::string> files{};

    /// The one with the most compute; the earliest of equals.
    const TracedDevice& busiest() const;
    std::int64_t spans() const;
    /// The step of median length, if any are marked.
    std::optional<std::size_t> typicalStep() const;
};

/// Whether the two are of different ranks of what may be one job.
bool areOfOneJob(const Trace& one, const Trace& other);

/// By rank, on one clock. Ranks that were not recorded at the same time all start at zero, with a warning.
Trace joinedRanks(std::vector<Trace> ranks, Warnings& warnings);

/// "82 spans over 73.0 ms: 18.0 ms of compute and 58.3 ms of communication, of which 3.35 ms is overlapped"
std::string describe(const Trace& trace, const TracedDevice& device);

} // namespace shardscope
