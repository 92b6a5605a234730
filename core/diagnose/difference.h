#pragma once

#include "core/diagnose/kernel_tables.h"
#include "core/diagnose/stragglers.h"
#include "core/trainers/run_config.h"

namespace shardscope {

/// What a device's step goes to.
enum class StepPart : std::uint8_t {
    Compute,
    AllToAll,
    AllReduce,
    AllGather,
    ReduceScatter,
    SendRecv,
    Peers,
    Bubble,
    Host
};

struct StepPartTraits {
    EnumName name;
    std::string_view remedy; ///< where it takes longer than predicted
};

constexpr auto traitTableOf(StepPart)
{
    constexpr std::string_view links =
        "Time that collective with nccl-tests on the same GPUs, and see that it overlaps with compute";
    return std::to_array<StepPartTraits>({
        {{"compute", "Compute"},
         "Check the GPUs' clocks, that fused attention and the other fused kernels are on, and that no more is "
         "recomputed than stated"},
        {{"all_to_all", "All2All"}, "Check the experts' balance, keep ep within the fast links, or try DeepEP"},
        {{"all_reduce", "AllReduce"}, links},
        {{"all_gather", "AllGather"}, links},
        {{"reduce_scatter", "ReduceScatter"}, links},
        {{"send_recv", "Send/Recv"}, "Overlap the sends between stages, and check the network between their nodes"},
        {{"peers", "Waiting for peers"},
         "Find the GPU, stage or micro-batch that comes last, in the figure of the workers"},
        {{"bubble", "Bubble"}, "Even out the stages, and use more micro-batches or an interleaved schedule"},
        {{"host", "Host"},
         "Look at data loading, logging and synchronisations; try larger micro-batches or CUDA graphs"},
    });
}

struct PartDifference {
    StepPart part = StepPart::Compute;
    Duration measured{};
    Duration predicted{};
};

/// A real step against the simulated one.
struct StepDifference {
    Duration measured{};
    Duration predicted{};
    bool isInRange = false;
    std::vector<PartDifference> parts{};       ///< the largest difference first; empty where it cannot be split
    std::vector<std::string> contradictions{}; ///< sentences on what says that it ran on other GPUs
    std::string remark{};                      ///< on what the split rests on, or why there is none
    std::string culprit{};                     ///< sentences on uneven work, if that makes most of the difference
};

/// The log must have steps.
StepDifference differenceOf(const Result& result, const RunConfig& log);
/// Against `simulated`, one of the result's devices. The stragglers are the trace's, if it has any.
StepDifference differenceOf(const Result& result, int simulated, const TraceExcerpt& step,
                            const Stragglers* stragglers = nullptr);

/// The two times, the parts in which they differ most, and what to try.
std::string verdictOn(const StepDifference& difference);
/// "3.02 times", "12.0% more"
std::string describeRatio(const StepDifference& difference);
TextRows tableOf(const StepDifference& difference);

} // namespace shardscope
