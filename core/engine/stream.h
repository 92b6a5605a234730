#pragma once

#include "core/base/units.h"

#include <algorithm>

namespace shardscope {

struct Interval {
    Duration start{};
    Duration end{};

    Duration length() const { return end - start; }
    Interval shifted(Duration by) const { return {start + by, end + by}; }

    bool operator==(const Interval&) const = default;
};

/// The time that some intervals cover between them. They are added in the order of their starts.
class Cover {
public:
    /// Returns how much of it was not yet covered.
    Duration add(Interval interval)
    {
        const Duration added = std::max(interval.end, m_until) - std::max(interval.start, m_until);
        m_until = std::max(interval.end, m_until);
        m_length += added;
        return added;
    }

    Duration length() const { return m_length; }

private:
    Duration m_until{};
    Duration m_length{};
};

/// A queue that runs one thing at a time, in the order given.
class Stream {
public:
    Interval run(Duration ready, Duration duration)
    {
        const Interval time = runUnchecked(ready, duration);
        return {time.start, withinLimit(time.end)};
    }

    /// For where the caller checks a later time against the limit.
    Interval runUnchecked(Duration ready, Duration duration)
    {
        const Duration start = std::max(ready, m_freeAt);
        m_freeAt = start + duration;
        return {start, m_freeAt};
    }

    void waitUntil(Duration time) { m_freeAt = std::max(m_freeAt, time); }
    Duration freeAt() const { return m_freeAt; }

private:
    Duration m_freeAt{};
};

} // namespace shardscope
