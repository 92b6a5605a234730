#pragma once

#include "core/base/input_error.h"
#include "core/engine/breakdown.h"
#include "core/engine/timeline.h"

namespace shardscope {

/// What a trace's events are.
enum class TraceSource : std::uint8_t {
    Kernels,    ///< from a profiler; a collective's kernel also waits for its peers
    Passes,     ///< whole passes and transfers, by dp rank and stage
    Simulation, ///< our own
    Other,
};

/// Rounding may make an event reach this far into the next. Traces of passes come from seconds in single precision.
constexpr Duration roundingSlackOf(TraceSource source)
{
    return source == TraceSource::Passes ? std::chrono::microseconds(50) : Duration(2);
}

/// Ranks that communicate. All its members have it under the same name.
struct RankGroup {
    std::string name;
    int ranks = 0; ///< 0 where that is not known
    int firstRank = 0;
    int lastRank = 0;
};

/// A device's part in its job.
struct WorkerPlace {
    int dp = 0; ///< its replica, as far as the trace tells tensor-parallel ranks apart
    int stage = 0;
    std::vector<RankGroup> groups{};
};

/// Where a device's time went, over all of the file that it is from.
struct TracedDevice {
    Breakdown bars;
    std::int64_t spans = 0;
    Duration communication{}; ///< while any collective or send runs
    Duration overlap{};       ///< the part of that which runs beside compute
    std::optional<int> rank{};
    WorkerPlace place{};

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
    TraceSource source = TraceSource::Other;
    std::string gpu{}; ///< as its driver calls it; empty where the trace does not say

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
