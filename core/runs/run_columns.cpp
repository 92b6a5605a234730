#include "core/runs/run_columns.h"

#include "core/base/text.h"
#include "core/runs/savers.h"

#include <fmt/core.h>

#include <cmath>
#include <unordered_set>
#include <utility>

namespace shardscope {
namespace {

constexpr auto statusNames = std::to_array<EnumName>(
    {{"ok", "ok"}, {"too-large", "too large"}, {"failed", "failed"}, {"memory-only", "memory only"}});

std::optional<double> scaled(std::optional<double> value, double factor)
{
    return value ? std::optional(*value * factor) : std::nullopt;
}

std::optional<double> given(bool isKnown, double value)
{
    return isKnown ? std::optional(value) : std::nullopt;
}

std::optional<double> tokenMilliseconds(const Run& run, float RunDetails::* seconds)
{
    const double value = run.details ? (*run.details).*seconds : 0;
    return given(value > 0, 1e3 * value);
}

template <class Enum>
double indexAsNumber(Enum value)
{
    return static_cast<double>(static_cast<int>(value));
}

std::optional<double> optionAt(const Run& run, const Strategy& options, RunColumn column)
{

    switch (column) {
    case RunColumn::Cp: return options.cp;
    case RunColumn::Ep: return options.ep;
    case RunColumn::Embedding: return indexOf(options.classes[LayerClass::Embedding]);
    case RunColumn::Mlp: return indexOf(options.classes[LayerClass::Mlp]);
    case RunColumn::Transformer: return indexOf(options.classes[LayerClass::Transformer]);
    case RunColumn::Schedule: return indexAsNumber(options.schedule);
    case RunColumn::Chunks: return chunksOf(withDegree(options, Degree::Pipeline, run.pp));
    case RunColumn::SequenceParallel: return options.sequenceParallel && run.tp > 1 ? 1 : 0;
    case RunColumn::ContextMethod: return given(options.cp > 1, indexAsNumber(options.contextMethod));
    case RunColumn::Zero: return indexAsNumber(options.zero);
    case RunColumn::ShardGroup: return options.shardGroup;
    case RunColumn::Recompute: return indexAsNumber(options.recompute);
    case RunColumn::RecomputeLayers: return options.recomputeLayers;
    case RunColumn::ActivationBits: return options.activationBits;
    case RunColumn::Offload: return indexOf(options.offload);
    default: return std::nullopt;
    }
}

/// What a setting is when it is not in use; nothing for a column that always tells something.
std::optional<double> idleValueOf(RunColumn column)
{
    switch (column) {
    case RunColumn::Cp:
    case RunColumn::Ep:
    case RunColumn::Chunks: return 1;
    case RunColumn::Embedding:
    case RunColumn::Mlp:
    case RunColumn::Transformer: return 0;
    default: return given(column > RunColumn::Chunks && column != RunColumn::ContextMethod, 0);
    }
}

bool tells(const Run& run, RunColumn column, const Budget& budget)
{
    // Our own runs have a column for each saver.
    if (column == RunColumn::Method)
        return !run.source->method.empty();
    if (holdsText(column))
        return !textAt(run, column).empty();
    const std::optional<double> number = numberAt(run, column, budget);
    return number && number != idleValueOf(column);
}

/// All that decides which columns a run has something to say in.
using Traits = std::tuple<const RunSource*, const Strategy*, unsigned>;
constexpr std::size_t mostTraits = 65'536;

struct TraitsHash {
    std::size_t operator()(const Traits& traits) const noexcept
    {
        const auto& [source, options, bits] = traits;
        return (std::hash<const void*>()(source) * 31 + std::hash<const void*>()(options)) * 31 + bits;
    }
};

Traits traitsOf(const Run& run)
{
    const RunDetails* details = run.details ? &*run.details : nullptr;
    unsigned bits = 0;
    for (const bool has :
         {run.model.empty(), run.globalBatch > 0, run.tp > 1, run.pp > 1, run.failed(), run.stepSeconds.has_value(),
          run.peakMemoryBytes.has_value(), details != nullptr && details->firstTokenSeconds > 0,
          details != nullptr && details->tokenSeconds > 0, details != nullptr && !details->trainers.empty()})
        bits = 2 * bits + (has ? 1 : 0);
    return {&*run.source, details != nullptr ? &*details->options : nullptr, bits};
}

} // namespace

std::span<const EnumName> choicesOf(RunColumn column)
{
    switch (column) {
    case RunColumn::Status: return statusNames;
    case RunColumn::Style: return enumNames<Style>;
    case RunColumn::Schedule: return enumNames<Schedule>;
    case RunColumn::SequenceParallel: return switchNames;
    case RunColumn::ContextMethod: return enumNames<ContextMethod>;
    case RunColumn::Recompute: return enumNames<Recompute>;
    case RunColumn::Offload: return offloadNames;
    case RunColumn::Embedding:
    case RunColumn::Mlp:
    case RunColumn::Transformer: return classStrategyNames;
    default: return {};
    }
}

bool holdsNumbers(RunColumn column)
{
    return !holdsText(column) && choicesOf(column).empty();
}

std::string_view nameAt(const Run& run, RunColumn column)
{
    if (column == RunColumn::Method)
        return methodOf(run);
    return column == RunColumn::Model ? run.model : run.source->name;
}

std::optional<double> numberAt(const Run& run, RunColumn column, const Budget& budget)
{
    const bool hasBatch = run.globalBatch > 0;
    const std::optional<double> tokensPerS =
        run.details ? scaled(run.samplesPerS, run.details->sequence) : std::nullopt;
    const auto seconds = [&] { return given(tokensPerS && budget.tokens > 0, budget.tokens / tokensPerS.value_or(1)); };
    switch (column) {
    case RunColumn::Model:
    case RunColumn::Source:
    case RunColumn::Method: return std::nullopt;
    case RunColumn::StepTime: return scaled(run.stepSeconds, 1e3);
    case RunColumn::FirstToken: return tokenMilliseconds(run, &RunDetails::firstTokenSeconds);
    case RunColumn::PerToken: return tokenMilliseconds(run, &RunDetails::tokenSeconds);
    case RunColumn::Throughput: return run.samplesPerS;
    case RunColumn::TokenRate: return run.details && run.details->countsTokens ? tokensPerS : std::nullopt;
    case RunColumn::Memory: return scaled(run.peakMemoryBytes, 1 / bytesPerGiB);
    case RunColumn::Mfu: return run.details ? std::optional(100 * run.details->mfu) : std::nullopt;
    case RunColumn::Days: return scaled(seconds(), 1.0 / (24 * 3600));
    case RunColumn::Cost:
        return budget.pricePerGpuHour > 0
                   ? scaled(seconds(), static_cast<double>(run.gpus()) * budget.pricePerGpuHour / 3600)
                   : std::nullopt;
    case RunColumn::Status: return run.hasOnlyMemory() ? 3 : run.failed() ? 2 : run.overflows() ? 1 : 0;
    case RunColumn::Style: return indexAsNumber(run.style());
    case RunColumn::Gpus: return static_cast<double>(run.gpus());
    case RunColumn::Batch: return given(hasBatch, run.globalBatch);
    case RunColumn::Dp: return run.dp;
    case RunColumn::Tp: return run.tp;
    case RunColumn::Pp: return run.pp;
    case RunColumn::MicroBatch: return given(hasBatch, run.microBatch());
    case RunColumn::MicroBatches: return run.microBatches;
    default: return run.details ? optionAt(run, *run.details->options, column) : std::nullopt;
    }
}

std::string formatValue(double value, RunColumn column)
{
    if (const std::span<const EnumName> names = choicesOf(column); !names.empty())
        return std::string(names[static_cast<std::size_t>(value)].label);
    if (constexpr double mostGrouped = 1e15; value > mostGrouped)
        return fmt::format("{:.3g}", value);
    return column > RunColumn::Cost || value >= 1000 ? formatGrouped(std::llround(value)) : formatNumber(value);
}

std::string textAt(const Run& run, RunColumn column, const Budget& budget)
{
    if (holdsName(column))
        return std::string(nameAt(run, column));
    if (column == RunColumn::Stages)
        return describeStages(run);
    if (column == RunColumn::Trainers)
        return run.details ? joined(keysOf(run.details->trainers), " ") : "";
    const std::optional<double> number = numberAt(run, column, budget);
    return number ? formatValue(*number, column) : std::string();
}

std::string describeBudgetUse(const Run& run, const Budget& budget)
{
    const std::string days = textAt(run, RunColumn::Days, budget);
    const std::string cost = textAt(run, RunColumn::Cost, budget);
    return days.empty() ? days : days + " days" + (cost.empty() ? cost : ", costing " + cost);
}

Tally<RunColumn, bool> tellingColumns(const RunTable& table)
{
    Tally<RunColumn, bool> telling;
    std::vector<RunColumn> silent;
    std::ranges::copy(allOf<RunColumn>(), std::back_inserter(silent));
    std::unordered_set<Traits, TraitsHash> seen;
    Traits last;
    for (const Run& run : table.runs) {
        // A large table repeats few kinds of row.
        const Traits traits = traitsOf(run);
        if (std::exchange(last, traits) == traits ||
            (seen.size() < mostTraits ? !seen.insert(traits).second : seen.contains(traits)))
            continue;
        std::erase_if(silent, [&](RunColumn column) { return telling[column] = tells(run, column, table.budget); });
    }
    return telling;
}

} // namespace shardscope
