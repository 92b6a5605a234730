#pragma once

#include "core/step/trace.h"

#include <deque>
#include <unordered_map>

namespace shardscope {

/// A trace has millions, so it is kept small.
struct TraceEvent {
    Interval time;
    int name = 0; ///< into the recording's names
    int microBatch = 0;
    float bytes = 0;
    std::int16_t group = -1;  ///< into its device's
    std::uint16_t stream = 0; ///< into its device's
    std::int16_t layer = noLayer;
    TimeCategory kind = TimeCategory::Gemm;
    Role role = Role::Forward;
    PassKind pass = PassKind::Forward;
};

struct RecordedDevice {
    std::string name;
    std::string detail{};
    std::optional<int> rank{};
    std::vector<std::string> streams{};
    WorkerPlace place{};
    std::deque<TraceEvent> events{}; ///< in any order; they may overlap
};

class NameTable {
public:
    int indexOf(const std::string& name);
    std::span<const std::string> all() const { return m_names; }
    std::vector<std::string> take() && { return std::move(m_names); }

private:
    std::vector<std::string> m_names;
    std::unordered_map<std::string, int> m_indices;
};

/// What a reader has found in a file, by the file's own clock.
struct Recording {
    std::string name;
    NameTable names{};
    std::vector<RecordedDevice> devices{};
    std::vector<Interval> steps{};
    bool knowsPasses = true;
    TraceSource source = TraceSource::Other;

    /// From the first start to the last end; empty without events.
    Interval extent() const;
};

/// Time starts with `extent`, which takes in every event and is not empty.
Trace traceOf(Recording recording, Interval extent);

/// What lies within one of its steps.
Trace stepOf(const Trace& trace, std::size_t step);

} // namespace shardscope
