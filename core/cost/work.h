#pragma once

#include "core/base/enums.h"
#include "core/plan/plan.h"

#include <cstdint>
#include <variant>

namespace shardscope {

/// What a stretch of time is spent on. Operations have a kind before ExposedComm; the last two only appear in bars.
enum class Kind : std::uint8_t {
    Gemm,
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

constexpr auto namesOf(Kind)
{
    return std::to_array<EnumName>({
        {"gemm", "GEMM"},
        {"embedding", "EMB"},
        {"other_compute", "Other compute"},
        {"all_to_all", "All2All"},
        {"all_reduce", "AllReduce"},
        {"all_gather", "AllGather"},
        {"reduce_scatter", "ReduceScatter"},
        {"send_recv", "Send/Recv"},
        {"host_copy", "Host copy"},
        {"exposed_comm", "Exposed Comm."},
        {"bubble", "Bubble"},
    });
}

constexpr bool isCompute(Kind kind)
{
    return kind <= Kind::OtherCompute;
}

constexpr bool isTransfer(Kind kind)
{
    return kind >= Kind::AllToAll && kind <= Kind::HostCopy;
}

using KindTimes = Tally<Kind, Duration>;

/// `batch` products of a rows x depth matrix with a depth x columns one.
struct Matmul {
    double rows = 1;
    double columns = 1;
    double depth = 1;
    double batch = 1;
    bool fp8 = false;
    double extraBytes = 0;    ///< moved besides the operands and the result
    bool splitsDepth = false; ///< the kernel divides its inner loop too, so few tiles still fill the device
    bool isRouted = false;    ///< its rows are the tokens that a router sent to experts
};

constexpr double flopsOf(const Matmul& product)
{
    return 2 * product.batch * product.rows * product.columns * product.depth;
}

struct FusedAttention {
    double flops = 0;
    double keysPerQuery = 1; ///< on average
    double queries = 1;      ///< over all heads
    double headSize = 128;
    double bytes = 0;
    AttentionKernel kernel = AttentionKernel::Tuned;
};

/// Kernels whose time is that of reading and writing memory.
struct MemoryBound {
    double bytes = 0;
    int kernels = 1;
};

struct Collective {
    Kind kind = Kind::AllReduce;
    double bytes = 0; ///< the whole tensor, not one rank's part of it; for an all-to-all, what each rank starts with
    Placement group;
};

struct Send {
    double bytes = 0;
    bool crossesNodes = false;
};

struct HostCopy {
    double bytes = 0;
};

/// Reading and writing the host's memory, while the device waits.
struct HostWork {
    double bytes = 0;
};

/// The device has nothing to run.
struct Idle {
    double seconds = 0;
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
using Work = std::variant<Matmul, FusedAttention, MemoryBound, Collective, Send, HostCopy, HostWork, Idle,
                          OptimizerStep, Measured>;

} // namespace shardscope
