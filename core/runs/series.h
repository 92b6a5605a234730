#pragma once

#include "core/base/statistics.h"
#include "core/runs/sources.h"

namespace shardscope {

/// What tells one line of a figure from the next.
enum class Lines : std::uint8_t { ByMethod, ByStyle };

constexpr auto namesOf(Lines)
{
    return std::to_array<EnumName>({{"method", "A line per method"}, {"style", "A line per style"}});
}

struct BatchPoint {
    int batch = 1; ///< by method, the micro-batch; by style, the global batch
    int globalBatch = 1;
    std::optional<double> samplesPerS{};
    std::optional<double> stepSeconds{};
    std::optional<double> peakMemoryBytes{};
};

/// One method or style on one number of GPUs, across batch sizes.
struct BatchSeries {
    std::string name;
    std::int64_t gpus = 1;
    std::vector<BatchPoint> points{}; ///< that fit, by rising batch
    std::optional<int> failedBatch{}; ///< the first beyond them that did not
    int timedRuns = 0;                ///< with those that a later or a faster one replaced
    double highestSamplesPerS = 0;    ///< of those too
    std::optional<LineFit> memory{};  ///< bytes against the batch
    std::optional<LineFit> time{};    ///< seconds against the batch

    /// Null if no point is timed.
    const BatchPoint* fastest() const;
    double bestSamplesPerS() const;
    int largestTimedBatch() const;
};

/// The series of one subject. Networks, precisions and devices are thus never mixed in a series.
struct SeriesSet {
    std::string model;
    std::string label;
    std::string conditions;
    Platform platform;
    Lines lines = Lines::ByMethod;
    bool hasSynthetic = false;
    std::optional<double> capacityBytes{};
    std::optional<double> plannedBytes{}; ///< the memory that the fits count on
    std::vector<BatchSeries> series{};    ///< by name in the usual order, then by GPU count

    /// Ascending; those at which something was timed.
    std::vector<std::int64_t> gpuCounts() const;
};

/// Unless `lines` says, they go by method where a subject has any but the exact one. Of simulated runs at one batch
/// the fastest counts; a benchmark that was run again counts with its last line. Runs above the limit do not fit,
/// though a benchmark's still count in the fits.
std::vector<SeriesSet> seriesOf(std::span<const Run> runs, std::span<const std::size_t> rows,
                                std::optional<Lines> lines = {}, std::optional<double> memoryLimitBytes = {});

} // namespace shardscope
