#include "core/search/prune/frontier.h"

#include <algorithm>

namespace shardscope {
namespace {

bool isAmongLeast(const std::priority_queue<double>& least, std::size_t count, double value)
{
    return least.size() < count || (count > 0 && value < least.top());
}

void keepLeast(std::priority_queue<double>& least, std::size_t count, double value)
{
    least.push(value);
    if (least.size() > count)
        least.pop();
}

} // namespace

Frontier::Frontier(double usableBytes, std::size_t ranked) : m_usableBytes(usableBytes), m_ranked(ranked)
{
    for (const Style style : allOf<Style>())
        m_secondsOfStyle[style] = none;
}

void Frontier::add(const Run& run)
{
    const Standing standing{run.stepSeconds.value_or(none), run.peakMemoryBytes.value_or(none)};
    m_closestBytes = std::min(m_closestBytes, standing.bytes);
    if (run.overflows())
        return;
    m_secondsOfStyle[run.style()] = std::min(m_secondsOfStyle[run.style()], standing.seconds);
    keepLeast(m_fastestSeconds, m_ranked, standing.seconds);
    keepLeast(m_smallestBytes, m_ranked, standing.bytes);
    if (isBeaten(standing))
        return;
    const auto first = std::ranges::lower_bound(m_front, standing.bytes, {}, &Standing::bytes);
    const auto end =
        std::find_if(first, m_front.end(), [&](Standing other) { return other.seconds < standing.seconds; });
    m_front.insert(m_front.erase(first, end), standing);
}

bool Frontier::isBeaten(Standing standing) const
{
    const auto larger = std::ranges::upper_bound(m_front, standing.bytes, {}, &Standing::bytes);
    return larger != m_front.begin() && std::prev(larger)->seconds <= standing.seconds;
}

Prospect Frontier::prospectOf(Style style, Standing floor) const
{
    if (floor.bytes == none)
        return Prospect::TooLargeForHost;
    if (!mayFit(floor.bytes))
        return m_ranked > 0 && m_front.empty() && floor.bytes < m_closestBytes ? Prospect::Open : Prospect::TooLarge;
    const bool open = floor.seconds < m_secondsOfStyle[style] ||
                      isAmongLeast(m_fastestSeconds, m_ranked, floor.seconds) ||
                      isAmongLeast(m_smallestBytes, m_ranked, floor.bytes) || !isBeaten(floor);
    return open ? Prospect::Open : Prospect::Outdone;
}

} // namespace shardscope
