#pragma once

#include "core/base/text.h"
#include "core/diagnose/matching.h"

namespace shardscope {

/// What one device did in a stretch of a trace.
struct TraceExcerpt {
    const MatchedTrace& matched;
    int device = 0;
    Interval window;

    std::span<const TracedOp> ops() const { return matched.opsIn(device, window); }
};

/// Of one step, or of the whole trace.
TraceExcerpt excerptOf(const MatchedTrace& matched, int device, std::optional<std::size_t> step);

struct KernelTotal {
    std::string name;
    TimeCategory kind = TimeCategory::Gemm;
    std::int64_t calls = 0;
    Duration time{};
};

/// The longest first.
std::vector<KernelTotal> kernelsOf(const TraceExcerpt& excerpt);
TextRows tableOf(std::span<const KernelTotal> kernels, Duration whole, std::size_t most);

/// The calls of one kind, size and group.
struct CollectiveTotal {
    TimeCategory kind = TimeCategory::AllReduce;
    double bytes = 0; ///< of each; 0 where the trace does not say, as for the ranks
    int ranks = 0;
    std::int64_t calls = 0;
    Duration time{};
    std::optional<Duration> wait{}; ///< of that, for the last peer; nothing where no peer is in the trace
    // As nccl-tests counts them: reached in the transfers, and what the links allow.
    std::optional<double> busBytesPerS{};
    std::optional<double> linkBytesPerS{};
};

/// The longest first. The links are those of `nodes`, or else of the preset with the trace's GPU.
std::vector<CollectiveTotal> collectivesOf(const TraceExcerpt& excerpt, std::optional<NodeGroup> nodes = {});
TextRows tableOf(std::span<const CollectiveTotal> collectives, std::size_t most);

/// A kind of work or a kernel in two traces.
struct TimeChange {
    std::string name;
    Duration first{};
    Duration second{};
};

/// Each list has the largest change first.
struct TraceComparison {
    std::string firstName;
    std::string secondName;
    TimeChange whole;
    std::vector<TimeChange> kinds;
    std::vector<TimeChange> kernels;
};

TraceComparison comparisonOf(const TraceExcerpt& first, const TraceExcerpt& second);
std::string describe(const TraceComparison& comparison);
TextRows tableOf(std::span<const TimeChange> changes, std::string_view heading, std::size_t most);

std::string timeOrNone(Duration time);
/// "+12.0 ms"
std::string formatSigned(Duration change);

} // namespace shardscope
