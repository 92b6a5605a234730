#include "core/runs/run_columns.h"

#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/runs/memory_methods.h"

#include <fmt/format.h>

#include <cmath>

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

using Content = ColumnTraits::Holds;

/// Indexed by the column's value, so that the settings follow in the order of their ids.
const std::vector<ColumnTraits>& columnTable()
{
    static const std::vector<ColumnTraits> table = [] {
        std::vector<ColumnTraits> columns{{"model", "Model", Content::Name},
                                          {"source", "Source", Content::Name},
                                          {"method", "Method", Content::Name},
                                          {"time", "Step (ms)", Content::Figure, "ms"},
                                          {"time-range", "Step ±%", Content::Figure, "%"},
                                          {"first-token", "First token (ms)", Content::Figure, "ms"},
                                          {"per-token", "Per token (ms)", Content::Figure, "ms"},
                                          {"throughput", "Samples/s"},
                                          {"tokens", "Tokens/s"},
                                          {"memory", "Peak (GiB)", Content::Figure, "GiB"},
                                          {"memory-range", "Peak ±%", Content::Figure, "%"},
                                          {"fit", "Fit", Content::Choice, {}, enumNames<Fit>},
                                          {"mfu", "MFU (%)", Content::Figure, "%"},
                                          {"days", "Days"},
                                          {"cost", "Cost"},
                                          {"status", "Status", Content::Choice, {}, statusNames},
                                          {"style", "Style", Content::Choice, {}, enumNames<ParallelismStyle>},
                                          {"stages", "Stages", Content::Text},
                                          {"trainers", "Starts with", Content::Text}};
        for (const Setting& setting : allSettings()) {
            // ZeRO's stages are known by their numbers.
            const std::span<const EnumName> names =
                setting.id == SettingId::Zero ? std::span<const EnumName>() : setting.domain.names;
            const std::string_view label =
                setting.spellings.column.empty() ? setting.briefLabel() : setting.spellings.column;
            columns.push_back(
                {setting.filterWord(), label, names.empty() ? Content::Count : Content::Choice, {}, names, &setting});
        }
        return columns;
    }();
    return table;
}

/// Every table has the degrees and the batch. Only our own have the other settings.
std::optional<double> settingAt(const Run& run, const Setting& setting)
{
    const Strategy* options = run.details ? &*run.details->options : nullptr;
    switch (setting.id) {
    case SettingId::Gpus: return static_cast<double>(run.gpus());
    case SettingId::GlobalBatch: return given(run.globalBatch > 0, run.globalBatch);
    case SettingId::Dp: return run.dp;
    case SettingId::Tp: return run.tp;
    case SettingId::Pp: return run.pp;
    case SettingId::MicroBatch: return given(run.globalBatch > 0, run.microBatch());
    case SettingId::MicroBatches: return run.microBatches;
    default: break;
    }
    if (options == nullptr || !setting.isOfStrategy() || (setting.id == SettingId::ContextMethod && options->cp == 1))
        return std::nullopt;
    if (setting.id == SettingId::Chunks)
        return chunksOf(withDegree(*options, Degree::Pipeline, run.pp));
    return setting.id == SettingId::SequenceParallel && run.tp == 1 ? 0 : setting.valueIn(*options);
}

/// What a setting is when it is not in use; nothing for a column that always tells something.
std::optional<double> idleValueOf(RunColumn column)
{
    using enum SettingId;
    const Setting* setting = traitsOf(column).setting;
    if (setting == nullptr || !setting->isOfStrategy() ||
        isAnyOf(setting->id, {Dp, Tp, Pp, MicroBatch, Schedule, ContextMethod}))
        return std::nullopt;
    return setting->id == Chunks ? 1 : setting->defaultValue();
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

} // namespace

RunColumn columnOf(SettingId setting)
{
    return static_cast<RunColumn>(columnTable().size() - enumCount<SettingId> + static_cast<std::size_t>(setting));
}

const ColumnTraits& traitsOf(RunColumn column)
{
    return columnTable()[static_cast<std::size_t>(column)];
}

std::span<const RunColumn> allRunColumns()
{
    static const std::vector<RunColumn> columns = [] {
        std::vector<RunColumn> shown;
        for (std::size_t index = 0; index < columnTable().size(); ++index) {
            if (const Setting* setting = columnTable()[index].setting;
                setting == nullptr || (setting->has(Use::Searched) && setting->id != SettingId::StagePlans))
                shown.push_back(static_cast<RunColumn>(index));
        }
        std::ranges::stable_partition(shown, [](RunColumn column) { return traitsOf(column).holds != Content::Text; });
        return shown;
    }();
    return columns;
}

int placeOf(RunColumn column)
{
    return static_cast<int>(std::ranges::find(allRunColumns(), column) - allRunColumns().begin());
}

std::optional<RunColumn> columnWithKey(std::string_view key)
{
    const RunColumn* found =
        firstWhere(allRunColumns(), [key](RunColumn column) { return traitsOf(column).key == key; });
    return found != nullptr ? std::optional(*found) : std::nullopt;
}

std::vector<EnumName> runColumnNames()
{
    return mapped(allRunColumns(),
                  [&](const RunColumn column) { return EnumName{traitsOf(column).key, traitsOf(column).label}; });
}

std::string_view labelOf(RunColumn column)
{
    return traitsOf(column).label;
}

std::span<const EnumName> choicesOf(RunColumn column)
{
    return traitsOf(column).choices;
}

bool holdsName(RunColumn column)
{
    return traitsOf(column).holds == Content::Name;
}

bool holdsText(RunColumn column)
{
    return holdsName(column) || traitsOf(column).holds == Content::Text;
}

bool holdsFigure(RunColumn column)
{
    return traitsOf(column).holds == Content::Figure;
}

bool holdsNumbers(RunColumn column)
{
    return holdsFigure(column) || traitsOf(column).holds == Content::Count;
}

std::string_view nameAt(const Run& run, RunColumn column)
{
    if (column == RunColumn::Method)
        return methodOf(run);
    return column == RunColumn::Model ? run.model : run.source->name;
}

std::optional<double> numberAt(const Run& run, RunColumn column, const Budget& budget)
{
    const std::optional<double> tokensPerS =
        run.details ? scaled(run.samplesPerS, run.details->tokensEach()) : std::nullopt;
    const bool hasDays = tokensPerS && budget.tokens > 0;
    const Spread spread = run.spread();
    switch (column) {
    case RunColumn::Model:
    case RunColumn::Source:
    case RunColumn::Method:
    case RunColumn::Stages:
    case RunColumn::Trainers: return std::nullopt;
    case RunColumn::StepTime: return scaled(run.stepSeconds, 1e3);
    case RunColumn::FirstToken: return tokenMilliseconds(run, &RunDetails::firstTokenSeconds);
    case RunColumn::PerToken: return tokenMilliseconds(run, &RunDetails::tokenSeconds);
    case RunColumn::Throughput: return run.samplesPerS;
    case RunColumn::TokenRate: return run.details && run.details->countsTokens ? tokensPerS : std::nullopt;
    case RunColumn::Memory: return scaled(run.peakMemoryBytes, 1 / bytesPerGiB);
    case RunColumn::Mfu: return run.details ? std::optional(100 * run.details->mfu) : std::nullopt;
    case RunColumn::TimeSpread: return given(spread.time > 0, std::round(100 * spread.time));
    case RunColumn::MemorySpread: return given(spread.memory > 0, std::round(100 * spread.memory));
    case RunColumn::Fit: return given(spread.memory > 0, static_cast<int>(run.fit()));
    case RunColumn::Days:
        return hasDays ? std::optional(daysOf(budget, *tokensPerS, static_cast<double>(run.gpus()))) : std::nullopt;
    case RunColumn::Cost:
        return hasDays && budget.pricePerGpuHour > 0
                   ? std::optional(costOf(budget, *tokensPerS, static_cast<double>(run.gpus())))
                   : std::nullopt;
    case RunColumn::Status: return run.hasOnlyMemory() ? 3 : run.failed() ? 2 : run.overflows() ? 1 : 0;
    case RunColumn::Style: return static_cast<int>(run.style());
    }
    return settingAt(run, *traitsOf(column).setting);
}

std::string formatValue(double value, RunColumn column)
{
    if (const std::span<const EnumName> names = choicesOf(column); !names.empty())
        return std::string(names[static_cast<std::size_t>(value)].label);
    if (constexpr double mostGrouped = 1e15; value > mostGrouped)
        return fmt::format("{:.3g}", value);
    return !holdsFigure(column) || isAnyOf(column, {RunColumn::TimeSpread, RunColumn::MemorySpread}) || value >= 1000
               ? formatGrouped(std::llround(value))
               : formatNumber(value);
}

std::string textAt(const Run& run, RunColumn column, const Budget& budget)
{
    if (holdsName(column))
        return std::string(nameAt(run, column));
    if (column == RunColumn::Stages)
        return describeStages(run);
    if (column == RunColumn::Trainers)
        return joined(keysOf(run.trainers()), " ");
    const std::optional<double> number = numberAt(run, column, budget);
    return number ? formatValue(*number, column) : std::string();
}

std::string describeBudgetUse(const Run& run, const Budget& budget)
{
    const std::string days = textAt(run, RunColumn::Days, budget);
    const std::string cost = textAt(run, RunColumn::Cost, budget);
    return days.empty() ? days : days + " days" + (cost.empty() ? cost : ", costing " + cost);
}

std::set<RunColumn> tellingColumns(const RunTable& table)
{
    std::set<RunColumn> telling;
    for (const RunColumn column : allRunColumns()) {
        if (std::ranges::any_of(table.runs, [&](const Run& run) { return tells(run, column, table.budget); }))
            telling.insert(column);
    }
    return telling;
}

} // namespace shardscope
