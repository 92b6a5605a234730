#include "core/step/range_summary.h"

#include "core/step/critical_path.h"

#include <algorithm>
#include <map>

namespace shardscope {
namespace {

class RangeTally {
public:
    RangeTally(const Timeline& timeline, Interval range)
        : m_timeline(timeline), m_range(range), m_repeats(timeline.patterns.size()), m_byName(timeline.names.size())
    {
    }

    /// A clip that lies wholly inside is only counted, so a step of millions of spans costs as much as its passes.
    void add(const Clip& clip)
    {
        if (const Interval extent = m_timeline.extentOf(clip);
            extent.start > m_range.start && extent.end < m_range.end) {
            ++m_repeats[clip.pattern];
            return;
        }
        for (const Span& span : spansIn(m_timeline, clip, m_range)) {
            const Interval time = span.time.shifted(clip.start);
            add(span, 1, std::min(time.end, m_range.end) - std::max(time.start, m_range.start));
        }
    }

    std::vector<SpanTotal> totals() &&
    {
        for (std::size_t pattern = 0; pattern < m_repeats.size(); ++pattern) {
            if (m_repeats[pattern] == 0)
                continue;
            for (const Span& span : m_timeline.patterns[pattern].spans)
                add(span, m_repeats[pattern], span.time.length());
        }
        // Stacked timelines each list their own names.
        std::map<std::pair<std::string_view, TimeCategory>, Sum> merged;
        for (std::size_t name = 0; name < m_byName.size(); ++name) {
            for (const auto& [kind, sum] : m_byName[name]) {
                Sum& all = merged[{m_timeline.names[name], kind}];
                all = {all.count + sum.count, all.time + sum.time};
            }
        }
        std::vector<SpanTotal> totals;
        totals.reserve(merged.size());
        for (const auto& [key, sum] : merged)
            totals.push_back({std::string(key.first), key.second, sum.count, sum.time});
        std::ranges::stable_sort(totals, std::greater(), &SpanTotal::time);
        return totals;
    }

private:
    struct Sum {
        std::int64_t count = 0;
        Duration time{};
    };

    void add(const Span& span, std::int64_t repeats, Duration each)
    {
        Sum& sum = m_byName[span.name][span.kind];
        sum.count += repeats;
        sum.time += repeats * each;
    }

    const Timeline& m_timeline;
    Interval m_range;
    std::vector<std::int64_t> m_repeats; ///< by pattern
    std::vector<std::map<TimeCategory, Sum>> m_byName;
};

} // namespace

std::vector<SpanTotal> totalsIn(const Timeline& timeline, std::span<const DeviceLanes> devices, Interval range)
{
    RangeTally tally(timeline, range);
    for (const DeviceLanes& device : devices) {
        for (int track = 0; track < trackCountOf(device); ++track) {
            for (const Clip& clip : clipsIn(timeline, trackOf(device, track), range))
                tally.add(clip);
        }
    }
    return std::move(tally).totals();
}

} // namespace shardscope
