#pragma once

#include "core/scenario/fields.h"

/// The layout of a CSV of runs, which its reader and its writer share.
namespace shardscope::run_csv {

enum class Column : std::uint8_t {
    Model,
    World,
    Batch,
    Dp,
    Tp,
    Pp,
    MicroBatches,
    Latency,
    Throughput,
    Memory,
    MicroBatch,
    Sequence,
    Zero,
    Schedule,
    Recompute,
    TokensPerS,
    Mfu,
    Fits,
    Capacity,
    Style,
    Source,
    Headroom,
    TokenBudget,
    Price,
    Days,
    Cost,
    Cluster,
    Stack,
    Precision,
    Split,
    Mode,
    FirstToken,
    PerToken,
    Stages,
    Order,
    Devices,
    Synthetic,
    Method,
    Workload,
    Trainers,
    FailureRate,
    Restart,
    CheckpointSize,
    CheckpointRate,
    CheckpointTime,
};

/// DistIR's ten columns come first. The label is another name that is accepted.
constexpr auto namesOf(Column)
{
    return std::to_array<EnumName>({
        {"model_size", "model"},
        {"world_size", "gpus"},
        {"batch_size", "global_batch"},
        {"dp_degree", "dp"},
        {"hp_degree", "tp"},
        {"pp_degree", "pp"},
        {"num_microbatches", "microbatches"},
        {"latency", {}},
        {"throughput", {}},
        {"peak_memory", {}},
        {"micro_batch", {}},
        {"sequence", {}},
        {"zero", {}},
        {"schedule", {}},
        {"recompute", {}},
        {"tokens_per_s", {}},
        {"mfu", {}},
        {"fits", {}},
        {"device_memory", {}},
        {"style", {}},
        {"source", {}},
        {"memory_headroom", {}},
        {"token_budget", {}},
        {"price_per_gpu_hour", {}},
        {"days", {}},
        {"cost", {}},
        {"cluster", {}},
        {"stack", {}},
        {"precision", {}},
        {"layers_per_stage", {}},
        {"mode", {}},
        {"time_to_first_token", {}},
        {"time_per_token", {}},
        {"stage_shapes", {}},
        {"device_order", {}},
        {"device_names", {}},
        {"synthetic", {}},
        {"method", {}},
        {"workload", {}},
        {"trainers", {}},
        {"failures_per_1000_gpu_days", {}},
        {"restart_s", {}},
        {"checkpoint_bytes", {}},
        {"checkpoint_bytes_per_s", {}},
        {"checkpoint_s", {}},
    });
}

/// The rest of a strategy's fields, which follow the fixed columns.
Fields optionsOf(Strategy& strategy);

std::span<const EnumName> allColumns();

} // namespace shardscope::run_csv
