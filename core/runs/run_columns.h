#pragma once

#include "core/runs/run_table.h"

namespace shardscope {

/// The columns of a table of runs, as people see them.
enum class RunColumn : std::uint8_t {
    Model,
    Source,
    Method,
    StepTime,
    FirstToken,
    PerToken,
    Throughput,
    TokenRate,
    Memory,
    Mfu,
    Days,
    Cost,
    Status,
    Style,
    Gpus,
    Batch,
    Dp,
    Tp,
    Pp,
    Cp,
    Ep,
    Embedding,
    Mlp,
    Transformer,
    MicroBatch,
    MicroBatches,
    Schedule,
    Chunks,
    SequenceParallel,
    ContextMethod,
    Zero,
    ShardGroup,
    Recompute,
    RecomputeLayers,
    ActivationBits,
    Offload,
    Stages,
    Trainers,
};

/// The keys are the names that filters use.
constexpr auto namesOf(RunColumn)
{
    return std::to_array<EnumName>({
        {"model", "Model"},
        {"source", "Source"},
        {"method", "Method"},
        {"time", "Step (ms)"},
        {"first-token", "First token (ms)"},
        {"per-token", "Per token (ms)"},
        {"throughput", "Samples/s"},
        {"tokens", "Tokens/s"},
        {"memory", "Peak (GiB)"},
        {"mfu", "MFU (%)"},
        {"days", "Days"},
        {"cost", "Cost"},
        {"status", "Status"},
        {"style", "Style"},
        {"gpus", "GPUs"},
        {"batch", "Batch"},
        {"dp", "dp"},
        {"tp", "tp"},
        {"pp", "pp"},
        {"cp", "cp"},
        {"ep", "ep"},
        {"embedding", "Embedding"},
        {"mlp", "MLP"},
        {"transformer", "Transformer"},
        {"micro-batch", "Micro"},
        {"micro-batches", "Per step"},
        {"schedule", "Schedule"},
        {"chunks", "Chunks"},
        {"sp", "Seq. par."},
        {"cp-method", "cp method"},
        {"zero", "ZeRO"},
        {"shard-group", "Shard group"},
        {"recompute", "Recompute"},
        {"recompute-layers", "Redone layers"},
        {"bits", "Bits"},
        {"offload", "Offload"},
        {"stages", "Stages"},
        {"trainers", "Starts with"},
    });
}

/// The names of a column's values, each standing for its index. Empty for numbers and for free text.
std::span<const EnumName> choicesOf(RunColumn column);
bool holdsNumbers(RunColumn column);

constexpr bool holdsName(RunColumn column)
{
    return column <= RunColumn::Method;
}

constexpr bool holdsText(RunColumn column)
{
    return holdsName(column) || column == RunColumn::Stages || column == RunColumn::Trainers;
}

/// Of a column that holds names.
std::string_view nameAt(const Run& run, RunColumn column);

/// In the unit of the column's label, or the index of a choice. Nothing for free text or a figure that the run lacks.
std::optional<double> numberAt(const Run& run, RunColumn column, const Budget& budget = {});
std::string textAt(const Run& run, RunColumn column, const Budget& budget = {});

/// "41.2 days, costing 2,530,000"; empty without a token budget.
std::string describeBudgetUse(const Run& run, const Budget& budget);

/// As the column writes that value.
std::string formatValue(double value, RunColumn column);

/// The columns that tell something about these runs: a setting that never leaves its default does not.
Tally<RunColumn, bool> tellingColumns(const RunTable& table);

} // namespace shardscope
