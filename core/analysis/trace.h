#pragma once

#include "core/engine/breakdown.h"
#include "core/engine/timeline.h"

namespace shardscope {

struct TraceEvent {
    std::string name;
    Kind kind = Kind::Gemm;
    Role role = Role::Forward;
    Interval time;
};

/// One device's step as another tool recorded it, in the terms of a simulated one.
struct Trace {
    std::string name;
    std::shared_ptr<const Timeline> timeline;
    Breakdown bars;
    std::size_t spans = 0;

    Duration communication() const;

    /// The part of that which runs beside compute.
    Duration overlap() const { return communication() - bars.overlapped[Kind::ExposedComm]; }
};

/// Each stream's events are in order and do not overlap, and there is at least one. Time starts with the first.
Trace traceOf(std::string name, std::span<const TraceEvent> computation, std::span<const TraceEvent> communication);

/// "82 spans over 73.0 ms: 18.0 ms of compute and 58.3 ms of communication, of which 3.35 ms is overlapped"
std::string describe(const Trace& trace);

} // namespace shardscope
