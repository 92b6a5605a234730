#pragma once

#include "core/step/trace.h"

namespace shardscope {

inline constexpr int noCall = -1;

/// A span, with what only the other devices can tell of it.
struct TracedOp {
    Interval time;
    Duration wait{}; ///< from its start until its last peer came
    float bytes = 0;
    int name = 0;
    /// With its name, this tells which operations of other workers and other micro-batches do the same.
    int place = 0;
    int call = noCall; ///< shared by the parts that devices have in one collective or send
    int message = -1;  ///< in a simulation, the micro-batch and the direction, which a receive shares with its pass
    std::int16_t group = -1;
    std::uint16_t track = 0;
    TimeCategory kind = TimeCategory::Gemm;
    bool receives = false; ///< in a simulation, from another stage

    Duration work() const { return time.length() - wait; }
};

/// A trace in which each collective is joined with its peers'.
struct MatchedTrace {
    Trace trace;
    std::vector<std::string> names;         ///< each once
    std::vector<std::vector<TracedOp>> ops; ///< of each device, by their starts
    int calls = 0;

    /// Those of a device that begin within the window.
    std::span<const TracedOp> opsIn(int device, Interval window) const;
};

/// Within a process group, the n-th call of each rank is one call. Where a trace names no groups, and for sends, calls
/// are one if they overlap and end together. The shortest part of a call waited for nobody, so it gives the transfer's
/// time, whatever the ranks' clocks say.
MatchedTrace matchedOf(Trace trace);

/// By their starts, with the timeline's own names and no calls.
std::vector<TracedOp> opsOf(const Timeline& timeline, int device, TraceSource source);

} // namespace shardscope
