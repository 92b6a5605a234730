#pragma once

#include "core/runs/run_table.h"
#include "core/settings/settings.h"

#include <set>

namespace shardscope {

/// The columns of a table of runs that are its own. Each searched setting has a column too, which columnOf gives.
enum class RunColumn : std::uint8_t {
    Model,
    Source,
    Method,
    StepTime,
    TimeSpread,
    FirstToken,
    PerToken,
    Throughput,
    TokenRate,
    Memory,
    MemorySpread,
    Fit,
    Mfu,
    Days,
    Cost,
    Status,
    Style,
    Stages,
    Trainers,
};

RunColumn columnOf(SettingId setting);

struct ColumnTraits {
    enum class Holds : std::uint8_t { Name, Text, Figure, Count, Choice };

    std::string key; ///< in a filter
    std::string_view label;
    Holds holds = Holds::Figure;
    std::string_view unit{};             ///< that a figure is shown in
    std::span<const EnumName> choices{}; ///< each stands for its index
    const Setting* setting = nullptr;
};

const ColumnTraits& traitsOf(RunColumn column);
/// In the order of a table. Those that hold free text come last.
std::span<const RunColumn> allRunColumns();
/// Its place among those.
int placeOf(RunColumn column);
std::optional<RunColumn> columnWithKey(std::string_view key);
/// The keys and labels of them all, in order.
std::vector<EnumName> runColumnNames();

std::string_view labelOf(RunColumn column);
std::span<const EnumName> choicesOf(RunColumn column);
bool holdsName(RunColumn column);
bool holdsText(RunColumn column); ///< a name, or free text
bool holdsFigure(RunColumn column);
bool holdsNumbers(RunColumn column); ///< a figure or a count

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
std::set<RunColumn> tellingColumns(const RunTable& table);

} // namespace shardscope
