#include "app/commands/reference_pages.h"

#include "app/cli/command.h"
#include "app/cli/scenario_flags.h"
#include "app/commands/plot/plot.h"
#include "core/base/text.h"
#include "core/lessons/teaching.h"
#include "core/runs/run_columns.h"
#include "core/scenario/calibration.h"
#include "core/trainers/trainer_info.h"

#include <fmt/format.h>

#include <cmath>

namespace shardscope {
namespace {

/// Empty if there is only the heading.
std::string markdownOf(const TextRows& rows)
{
    std::string text;
    for (const TextRow& row : rows) {
        text += '\n';
        for (const std::string& cell : row) {
            text += "| ";
            for (const char letter : cell)
                text += letter == '|' ? "\\|" : std::string(1, letter);
            text += cell.empty() ? "" : " ";
        }
        text += '|';
        if (&row == rows.data())
            text += "\n|" + joined(TextRow(row.size(), "---|"), "");
    }
    return rows.size() > 1 ? text + '\n' : "";
}

std::string inCode(std::string_view text)
{
    return fmt::format("`{}`", text);
}

std::string codeList(std::span<const EnumName> names)
{
    return joined(mapped(names, [](const EnumName& name) { return inCode(name.key); }), ", ");
}

template <class Enum>
std::string codeList(EnumSet<Enum> values)
{
    return codeList(filtered(enumNames<Enum>, [&](const EnumName& name) {
        return values.contains(fromKey<Enum>(name.key).value_or(Enum()));
    }));
}

std::string flagTable(std::span<const Option> options)
{
    TextRows rows{{"flag", "means"}};
    for (const Option& option : options)
        rows.push_back({inCode(trimmed(fmt::format("{} {}", option.flag, option.value))), std::string(option.help)});
    return markdownOf(rows);
}

/// A table for each group, under its name. The usual group comes first and needs none.
std::string flagTables(const std::vector<Option>& options, std::string_view headingMark)
{
    const auto tableOf = [&](std::string_view group) {
        return flagTable(filtered(options, [&](const Option& option) { return option.group == group; }));
    };
    std::vector groups{Option().group};
    std::string text = tableOf(groups.front());
    for (const Option& option : options) {
        if (hasItem(groups, option.group))
            continue;
        groups.push_back(option.group);
        text += fmt::format("\n{} {}\n{}", headingMark, option.group, tableOf(option.group));
    }
    return text;
}

std::string commandTable()
{
    TextRows rows{{"command", "does"}};
    for (const Command& command : allCommands()) {
        const std::string link = fmt::format("[`{0} {1}`](#{0})", command.name, command.operands.flag);
        rows.push_back({link, std::string(command.summary)});
    }
    return markdownOf(rows);
}

std::string plotKindTable()
{
    TextRows rows{{"kind", "its own flags"}};
    for (const PlotKind& kind : plotKinds())
        rows.push_back({inCode(kind.key), joined(mapped(wordsOf(kind.flags), inCode), " ")});
    return "\n## Kinds of plot\n\nA flag of `plot` that no kind lists here is for all of them.\n" + markdownOf(rows);
}

std::string valuesOf(const Domain& domain)
{
    switch (domain.type) {
    case Domain::Type::Count:
        return fmt::format("{} to {}", domain.minimum, formatGrouped(std::llround(domain.maximum)));
    case Domain::Type::Real: return fmt::format("{:g} to {:g}", domain.minimum, domain.maximum);
    case Domain::Type::Choice: return codeList(domain.names);
    case Domain::Type::Set: return "some of " + codeList(domain.members);
    case Domain::Type::Switch: return "true or false";
    case Domain::Type::Text: break;
    }
    return "text";
}

/// `part` is as it stands when a file leaves out all that it may.
template <class Part>
std::string keyTable(std::string_view heading, Part part = {})
{
    TextRows rows{{"key", "takes", "if left out", "means"}};
    for (const Field& field : fieldsOf(part)) {
        const Binding& value = field.binding;
        const std::string usual = field.presence == Presence::Required        ? "needed"
                                  : value.text != nullptr                     ? *value.text
                                  : value.domain.type == Domain::Type::Switch ? fmt::format("{}", value.get() != 0)
                                                                              : value.domain.spell(value.get());
        rows.push_back({inCode(field.key), valuesOf(value.domain), usual, std::string(field.help)});
    }
    return rows.size() > 1 ? fmt::format("\n{}\n{}", heading, markdownOf(rows)) : "";
}

std::string columnTable()
{
    TextRows rows{{"word", "column", "in"}};
    for (const RunColumn column : allRunColumns()) {
        const ColumnTraits& traits = traitsOf(column);
        rows.push_back({inCode(traits.key), std::string(traits.label),
                        traits.choices.empty() ? std::string(traits.unit) : codeList(traits.choices)});
    }
    return "\n## Columns of results\n\nA [filter](window.md#results) compares these.\n" + markdownOf(rows);
}

std::string formulaTable()
{
    TextRows rows = formulaNames();
    for (TextRow& row : std::span(rows).subspan(1))
        row.front() = inCode(row.front());
    return "\n## Names in a lesson's formulas\n\n[Lessons](lessons.md#formulas) says how they are used.\n" +
           markdownOf(rows);
}

std::string trainerTable()
{
    TextRows rows{{"`--for`", "follows commit", "schedules", "precisions", "optimizers"}};
    for (const Trainer trainer : allOf<Trainer>()) {
        const TrainerInfo& info = infoOf(trainer);
        rows.push_back({inCode(keyOf(trainer)), std::string(info.version), codeList(info.schedules),
                        codeList(info.precisions), codeList(info.optimizers)});
    }
    return "\n## Trainers\n\n[Real runs](real-runs.md#launching) has their other rules.\n" + markdownOf(rows);
}

} // namespace

bool takesScenario(const Command& command)
{
    return std::ranges::count_if(command.options, isScenarioFlag, &Option::flag) == std::ssize(withScenarioOptions({}));
}

std::string flagsPage()
{
    std::string text = "# Flags\n\n`shardscope manual markdown` writes this page from the program's own tables. "
                       "[The command line](command-line.md)\nsays how the flags work together.\n";
    const std::vector<Option> shared = withBudgetOptions(withScenarioOptions({}));
    text += commandTable() + flagTables(shared, "##");
    for (const Command& command : allCommands()) {
        const bool sharesFlags = takesScenario(command);
        const bool takesBudget = hasItem(command.options, shared.back().flag, &Option::flag);
        text += fmt::format("\n## {}\n\n{}.{}\n", command.name, command.summary,
                            !sharesFlags  ? ""
                            : takesBudget ? " It also takes the flags of a scenario, and of days and cost."
                                          : " It also takes the flags of a scenario.");
        text += fmt::format("\n`{}`: {}.\n", command.operands.flag, command.operands.help);
        text += flagTables(filtered(command.options,
                                    [&](const Option& option) {
                                        return !sharesFlags || !hasItem(shared, option.flag, &Option::flag);
                                    }),
                           "###");
    }
    return text + plotKindTable();
}

std::string keysPage()
{
    std::string text = "# Keys\n\n`shardscope manual keys` writes this page from the program's own tables. "
                       "[Formats](formats.md#scenario) says how the\nparts nest. Numbers are in bytes and seconds, "
                       "unless they are written with a [unit](formats.md#quantities).\n";
    text += keyTable<Strategy>("## Strategy") + keyTable<Workload>("## Workload");
    text += keyTable<Model>("## Model") + keyTable<Numerics>("### `numerics`") +
            keyTable<LayerGroup>("### A group of layers");
    for (std::size_t index = 0; index < blockNames.size(); ++index)
        text += keyTable(fmt::format("### Block `{}`", blockNames[index].key), defaultBlock(index));
    text += keyTable<Cluster>("## Cluster") + keyTable<NodeGroup>("### A group of nodes") +
            keyTable<Tier>("### Tier\n\nFrom `bytes_per_s` on, these are the keys of a link, which `to_host` has too.");
    text += keyTable<Device>("## Device");
    return text + keyTable<Stack>("## Stack") + columnTable() + trainerTable() + formulaTable();
}

} // namespace shardscope
