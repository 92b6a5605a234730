#include "core/search/prune/frontier.h"

#include <algorithm>

namespace shardscope {
namespace {

/// What a value must be below to be among them.
double barOf(const std::priority_queue<double>& least, std::size_t count)
{
    constexpr double infinity = std::numeric_limits<double>::infinity();
    return count == 0 ? -infinity : least.size() < count ? infinity : least.top();
}

void keepLeast(std::priority_queue<double>& least, std::size_t count, double value)
{
    least.push(value);
    if (least.size() > count)
        least.pop();
}

} // namespace

Frontier::Frontier(double usableBytes, std::size_t ranked, std::optional<Objective> objective)
    : m_usableBytes(usableBytes),
      m_ranked(ranked),
      m_rankedByTime(objective != Objective::Memory ? ranked : 0),
      m_rankedByMemory(!objective || objective == Objective::Memory ? ranked : 0)
{
    for (const ParallelismStyle style : allOf<ParallelismStyle>())
        m_secondsOfStyle[style] = none;
}

void Frontier::add(const Run& run)
{
    const TimeAndMemory figures{run.stepSeconds.value_or(none), run.peakMemoryBytes.value_or(none)};
    m_closestBytes = std::min(m_closestBytes, figures.bytes);
    if (run.overflows())
        return;
    m_secondsOfStyle[run.style()] = std::min(m_secondsOfStyle[run.style()], figures.seconds);
    keepLeast(m_fastestSeconds, m_rankedByTime, figures.seconds);
    keepLeast(m_smallestBytes, m_rankedByMemory, figures.bytes);
    if (secondsOnFront(figures.bytes) <= figures.seconds)
        return;
    const auto first = std::ranges::lower_bound(m_front, figures.bytes, {}, &TimeAndMemory::bytes);
    const auto end =
        std::find_if(first, m_front.end(), [&](TimeAndMemory other) { return other.seconds < figures.seconds; });
    m_front.insert(m_front.erase(first, end), figures);
}

double Frontier::secondsOnFront(double bytes) const
{
    const auto larger = std::ranges::upper_bound(m_front, bytes, {}, &TimeAndMemory::bytes);
    return larger != m_front.begin() ? std::prev(larger)->seconds : none;
}

double Frontier::secondsToBeat(ParallelismStyle style, double bytes) const
{
    if (!mayFit(bytes) || bytes < barOf(m_smallestBytes, m_rankedByMemory))
        return none;
    return std::max({m_secondsOfStyle[style], barOf(m_fastestSeconds, m_rankedByTime), secondsOnFront(bytes)});
}

double Frontier::bytesToBeat(ParallelismStyle style, double seconds) const
{
    if (m_front.empty())
        return none;
    const auto faster = std::ranges::lower_bound(m_front, seconds, std::greater(), &TimeAndMemory::seconds);
    if (faster == m_front.end() || seconds < std::max(m_secondsOfStyle[style], barOf(m_fastestSeconds, m_rankedByTime)))
        return m_usableBytes;
    return std::max(faster->bytes, barOf(m_smallestBytes, m_rankedByMemory));
}

PruneVerdict Frontier::verdictOf(ParallelismStyle style, TimeAndMemory bound) const
{
    if (bound.bytes == none)
        return PruneVerdict::TooLargeForHost;
    if (!mayFit(bound.bytes))
        return m_ranked > 0 && m_front.empty() && bound.bytes < m_closestBytes ? PruneVerdict::Open
                                                                               : PruneVerdict::TooLarge;
    return bound.seconds < secondsToBeat(style, bound.bytes) ? PruneVerdict::Open : PruneVerdict::Dominated;
}

} // namespace shardscope
