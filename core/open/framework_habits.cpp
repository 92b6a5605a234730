#include "core/open/framework_habits.h"

#include "core/base/text.h"
#include "core/engine/simulator.h"
#include "core/presets/presets.h"
#include "core/settings/knobs.h"
#include "core/syntax/csv_table.h"

namespace shardscope {

namespace {

enum class Column : std::uint8_t { Words, Where, Sets };
constexpr auto columns = std::to_array<EnumName>({{"words", {}}, {"where", {}}, {"sets", {}}});

/// Its lists are of key=value.
struct Habit {
    std::string words;
    std::string conditions;
    std::string assignments;
};

std::vector<Habit> readHabits()
{
    const std::string path = "measured/frameworks.csv";
    std::optional<CsvTable> table = CsvTable::open(embeddedText(path), columns, columns.size(), path);
    std::vector<Habit> habits;
    if (!table)
        return habits;
    Warnings unreported;
    table->readHeader(unreported);
    while (table->nextRow())
        habits.push_back({std::string(table->text(Column::Words)), std::string(table->text(Column::Where)),
                          std::string(table->text(Column::Sets))});
    return habits;
}

/// A scenario that cannot run is left for the prediction to refuse.
bool overflows(Scenario scenario)
{
    dropHabitsThatCannotHold(scenario);
    try {
        return !simulateStep(scenario, Detail::TotalsOnly).fits();
    } catch (const InputError&) {
        return false;
    }
}

/// The knob that "key=value" names, and the value.
std::pair<Knob, double> parsed(Scenario& scenario, std::string_view item)
{
    const std::size_t equals = item.find('=');
    Knob knob = knobNamed(scenario, item.substr(0, equals));
    const double value = JsonNode::ofFlag(knob.key, item.substr(equals + 1)).valueIn(knob.domain());
    return {std::move(knob), value};
}

} // namespace

void takeHabitsOf(std::string_view framework, Scenario& scenario, bool takesStack)
{
    static const std::vector<Habit> habits = readHabits();
    const std::string name = fmt::format("-{}-", framework);
    const auto isNamed = [&](std::string_view words) { return contains(name, fmt::format("-{}-", words)); };
    const auto holds = [&](std::string_view condition) {
        if (condition == "overflows")
            return overflows(scenario);
        const auto [knob, value] = parsed(scenario, condition);
        return knob.value() == value;
    };
    for (const Habit& habit : habits) {
        if (std::ranges::none_of(wordsOf(habit.words), isNamed) ||
            !std::ranges::all_of(wordsOf(habit.conditions), holds))
            continue;
        for (const std::string_view assignment : wordsOf(habit.assignments)) {
            if (const auto [knob, value] = parsed(scenario, assignment);
                takesStack || knob.section != KnobSection::Stack)
                knob.field.binding.set(value);
        }
    }
}

void dropHabitsThatCannotHold(Scenario& scenario)
{
    Strategy& strategy = scenario.strategy;
    const int microBatches = microBatchCount(scenario);
    strategy.overlapsExperts = strategy.overlapsExperts && (chunksOf(strategy) == 1 || microBatches % strategy.pp == 0);
    strategy.stepsInBackward = strategy.stepsInBackward && microBatches == 1 && strategy.pp == 1;
}

} // namespace shardscope
