#pragma once

#include "core/runs/run_table.h"

#include <limits>
#include <queue>

namespace shardscope {

/// A step time and a peak memory: a strategy's own, or a floor under them.
struct Standing {
    double seconds = 0;
    double bytes = 0; ///< infinite if the host overflows
};

enum class Prospect : std::uint8_t { Open, TooLarge, TooLargeForHost, Outdone };

constexpr auto namesOf(Prospect)
{
    return std::to_array<EnumName>({{"open", {}}, {"too-large", {}}, {"too-large-for-host", {}}, {"outdone", {}}});
}

using ProspectCounts = Tally<Prospect, std::int64_t>;

/// The best that a search has found for one GPU count and batch, and so what is still worth simulating.
class Frontier {
public:
    /// With none `ranked`, nothing that cannot fit is of interest.
    Frontier(double usableBytes, std::size_t ranked);

    void add(const Run& run);

    bool mayFit(double bytes) const { return bytes <= m_usableBytes; }

    /// Open if a strategy with this floor could be on the front, among the `ranked` fastest or smallest, or the
    /// fastest of its style; or, while nothing fits, the closest.
    Prospect prospectOf(Style style, Standing floor) const;

private:
    static constexpr double none = std::numeric_limits<double>::infinity();

    bool isBeaten(Standing standing) const;

    double m_usableBytes;
    std::size_t m_ranked;
    std::vector<Standing> m_front; ///< by rising memory
    std::priority_queue<double> m_fastestSeconds;
    std::priority_queue<double> m_smallestBytes;
    Tally<Style, double> m_secondsOfStyle;
    double m_closestBytes = none;
};

} // namespace shardscope
