#pragma once

#include "core/base/enums.h"
#include "core/base/ranges.h"
#include "core/plan/plan.h"

#include <cstdint>
#include <optional>
#include <variant>

namespace shardscope {

/// What a stretch of time is spent on.
enum class TimeCategory : std::uint8_t {
    Gemm,
    Attention, ///< with the scans that stand in for it; its projections are GEMMs
    Embedding,
    OtherCompute,
    AllToAll,
    AllReduce,
    AllGather,
    ReduceScatter,
    SendRecv,
    HostCopy,
    ExposedComm,
    Bubble,
};

struct TimeCategoryTraits {
    enum class Is : std::uint8_t { Compute, Transfer, Idle };

    EnumName name;
    Is is;
};

constexpr auto traitTableOf(TimeCategory)
{
    using enum TimeCategoryTraits::Is;
    return std::to_array<TimeCategoryTraits>({
        {{"gemm", "GEMM"}, Compute},
        {{"attention", "Attention"}, Compute},
        {{"embedding", "EMB"}, Compute},
        {{"other_compute", "Other compute"}, Compute},
        {{"all_to_all", "All2All"}, Transfer},
        {{"all_reduce", "AllReduce"}, Transfer},
        {{"all_gather", "AllGather"}, Transfer},
        {{"reduce_scatter", "ReduceScatter"}, Transfer},
        {{"send_recv", "Send/Recv"}, Transfer},
        {{"host_copy", "Host copy"}, Transfer},
        {{"exposed_comm", "Exposed Comm."}, Idle},
        {{"bubble", "Bubble"}, Idle},
    });
}

constexpr bool isCompute(TimeCategory kind)
{
    return traitsOf(kind).is == TimeCategoryTraits::Is::Compute;
}

constexpr bool isTransfer(TimeCategory kind)
{
    return traitsOf(kind).is == TimeCategoryTraits::Is::Transfer;
}

/// No operation has such a kind. It appears only in the bars.
constexpr bool isIdle(TimeCategory kind)
{
    return traitsOf(kind).is == TimeCategoryTraits::Is::Idle;
}

using CategoryTimes = EnumArray<TimeCategory, Duration>;

inline Duration computeTime(const CategoryTimes& times)
{
    return times[TimeCategory::Gemm] + times[TimeCategory::Attention] + times[TimeCategory::Embedding] +
           times[TimeCategory::OtherCompute];
}

// In JSON, in the CSV of bars and in lessons, `gemm` includes attention.

inline std::vector<TimeCategory> reportedCategories()
{
    return filtered(allOf<TimeCategory>(), [](TimeCategory kind) { return kind != TimeCategory::Attention; });
}

inline Duration reportedTime(const CategoryTimes& times, TimeCategory kind)
{
    return times[kind] + (kind == TimeCategory::Gemm ? times[TimeCategory::Attention] : Duration::zero());
}

/// `batch` GEMMs of a rows x depth matrix with a depth x columns one.
struct Matmul {
    double rows = 1;
    double columns = 1;
    double depth = 1;
    double batch = 1;
    std::optional<Precision> cast{}; ///< of the operands, where they are narrower than the workload's elements
    double extraBytes = 0;           ///< moved besides the operands and the result
    bool isThin = false;             ///< it is a decode pass's or an adapter's
    bool isRouted = false;           ///< its rows are the tokens that a router sent to experts
    double weightBytes = 0;          ///< of a value of the depth x columns matrix, where that is quantized
};

constexpr double flopsOf(const Matmul& gemm)
{
    return 2 * gemm.batch * gemm.rows * gemm.columns * gemm.depth;
}

struct FusedAttention {
    double flops = 0;
    double keysPerQuery = 1; ///< on average
    double queries = 1;      ///< over all heads
    double headSize = 128;
    double bytes = 0;
    AttentionKernel kernel = AttentionKernel::Tuned;
};

/// A recurrence along the sequence, which updates a state with each token and reads its output from it.
struct Scan {
    double tokens = 1;
    double stateValues = 1;   ///< of one sample, over all heads
    double flopsPerValue = 1; ///< for each token
    double chunkTokens = 1;   ///< that the kernel works on together
    double bytes = 0;
};

constexpr double flopsOf(const Scan& scan)
{
    return scan.tokens * scan.stateValues * scan.flopsPerValue;
}

/// Kernels whose time is that of reading and writing memory.
struct MemoryBound {
    double bytes = 0;
    int kernels = 1;
};

/// Of an all-to-all whose kernels send a token once to each place that needs it. Each share is of the bytes that a copy
/// for each expert would take.
struct Fanout {
    double toRanks = 0;
    double toDomains = 0;    ///< of the innermost tier
    int multiprocessors = 0; ///< that the kernels take; 0 for a plain all-to-all

    bool operator==(const Fanout&) const = default;
};

struct Collective {
    TimeCategory kind = TimeCategory::AllReduce;
    double bytes = 0; ///< the whole tensor, not one rank's part of it; for an all-to-all, what each rank starts with
    Placement group;
    Fanout fanout{};

    bool operator==(const Collective&) const = default;
};

struct Send {
    double bytes = 0;
    int tier = 0; ///< the outermost that it crosses
};

struct HostCopy {
    double bytes = 0;
};

/// Reading and writing the host's memory, while the device waits.
struct HostWork {
    double bytes = 0;
};

/// Why a device has nothing to run. The label is the span's name.
enum class Wait : std::uint8_t { Host, Router, PassStart, Overlap, SlowestGpu, Scheduler };

struct WaitTraits {
    EnumName name;
    bool isForHost = false;
};

constexpr auto traitTableOf(Wait)
{
    return std::to_array<WaitTraits>({{{"host", "Waiting for the host"}, true},
                                      {{"router", "Reading the router's counts"}, true},
                                      {{"pass_start", "Starting the pass"}, true},
                                      {{"overlap", "Slowed by overlap"}},
                                      {{"slowest_gpu", "Waiting for the slowest GPU"}},
                                      {{"scheduler", "Waiting for the scheduler"}, true}});
}

struct Idle {
    double seconds = 0;
    Wait cause = Wait::Host;
};

struct OptimizerStep {
    double bytes = 0;        ///< read and written
    double shareOfModel = 1; ///< of the parameters that this tensor-parallel rank would hold with pp 1 and no ZeRO
};

/// A share of a figure in a profile cell.
struct Measured {
    enum class Figure : std::uint8_t { Layer, Gap, DataLoading };

    Figure figure = Figure::Layer;
    int row = 0;
    double share = 1;
};

/// The size of an operation, in the terms that a cost model prices.
using Work = std::variant<Matmul, FusedAttention, Scan, MemoryBound, Collective, Send, HostCopy, HostWork, Idle,
                          OptimizerStep, Measured>;

} // namespace shardscope
