#pragma once

#include "core/runs/ranking.h"

#include <limits>
#include <queue>

namespace shardscope {

/// A step time and a peak memory: a strategy's own, or a lower bound under them.
struct TimeAndMemory {
    double seconds = 0;
    double bytes = 0; ///< infinite if the host overflows
};

/// The engine rounds to nanoseconds and bytes, and lower bounds do not. Being strictly lower also keeps every tie in.
constexpr TimeAndMemory withMargin(TimeAndMemory bound)
{
    constexpr double timeMargin = 1e-4;
    constexpr double marginBytes = 16;
    return {bound.seconds * (1 - timeMargin), bound.bytes * (1 - 1e-12) - marginBytes};
}

enum class PruneVerdict : std::uint8_t { Open, TooLarge, TooLargeForHost, Dominated, Vetoed };

constexpr auto namesOf(PruneVerdict)
{
    return std::to_array<EnumName>(
        {{"open", {}}, {"too-large", {}}, {"too-large-for-host", {}}, {"outdone", {}}, {"vetoed", {}}});
}

using PruneCounts = EnumArray<PruneVerdict, std::int64_t>;

/// The best that a search has found for one GPU count and batch, and so what is still worth simulating.
class Frontier {
public:
    /// With none `ranked`, nothing that cannot fit is of interest. With no objective, they are ranked by each.
    Frontier(double usableBytes, std::size_t ranked, std::optional<Objective> objective = {});

    void add(const Run& run);

    bool mayFit(double bytes) const { return bytes <= m_usableBytes; }

    /// A strategy of that style and memory is of no interest unless it is faster than this.
    double secondsToBeat(ParallelismStyle style, double bytes) const;

    /// Nor is one of that style and time, if it needs more than this.
    double bytesToBeat(ParallelismStyle style, double seconds) const;

    /// Open if a strategy with this lower bound could be on the front, among the `ranked` fastest or smallest, or the
    /// fastest of its style; or, while nothing fits, the closest.
    PruneVerdict verdictOf(ParallelismStyle style, TimeAndMemory bound) const;

private:
    static constexpr double none = std::numeric_limits<double>::infinity();

    /// Of the fastest that needs no more.
    double secondsOnFront(double bytes) const;

    double m_usableBytes;
    std::size_t m_ranked;
    std::size_t m_rankedByTime;
    std::size_t m_rankedByMemory;
    std::vector<TimeAndMemory> m_front; ///< by rising memory
    std::priority_queue<double> m_fastestSeconds;
    std::priority_queue<double> m_smallestBytes;
    EnumArray<ParallelismStyle, double> m_secondsOfStyle;
    double m_closestBytes = none;
};

} // namespace shardscope
