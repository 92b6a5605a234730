#include "app/cli/command.h"
#include "app/cli/result_text.h"
#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/formats/huggingface/families.h"
#include "core/lessons/lesson.h"
#include "core/presets/presets.h"
#include "core/settings/knobs.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

TextRow modelRow(const std::string& name)
{
    const Model model = modelPreset(name);
    return {name, formatCompact(static_cast<double>(parameterCount(model))) + " parameters",
            formatCount(layerCount(model), "layer"), model.source};
}

TextRow deviceRow(const std::string& name)
{
    const Device device = devicePreset(name);
    return {name, formatBytes(device.memoryBytes), formatNumber(device.fp16FlopsPerS / 1e12) + " TFLOP/s",
            device.source};
}

TextRow clusterRow(const std::string& name)
{
    const Cluster cluster = clusterPreset(name);
    const NodeGroup& nodes = cluster.groups.front();
    return {name, fmt::format("{} {} a node", nodes.devicesPerNode, nodes.device.name), cluster.source};
}

TextRow stackRow(const std::string& name)
{
    return {name, stackPreset(name).source};
}

std::string lessonList(std::span<const std::string> folders, Warnings& warnings)
{
    const Course course = courseWith(std::vector<std::filesystem::path>(folders.begin(), folders.end()));
    warnings = course.warnings;
    append(warnings, course.problems);
    TextRows rows = mapped(course.lessons, [&](const Lesson& lesson) {
        return TextRow{lesson.name,
                       formatCount(std::ssize(lesson.steps), "step") + (lesson.challenge ? " and a challenge" : ""),
                       lesson.title};
    });
    return alignColumns(rows, 3);
}

std::string settingList()
{
    Scenario scenario = exampleScenario();
    const auto rowOf = [](const Knob& knob) { return TextRow{knob.key, std::string(knob.field.help)}; };
    return alignColumns(mapped(knobsOf(scenario), rowOf), 2);
}

std::string runList(const Arguments& arguments, Warnings& warnings)
{
    static constexpr auto kinds = std::to_array<EnumName>({{"models", {}},
                                                           {"devices", {}},
                                                           {"clusters", {}},
                                                           {"stacks", {}},
                                                           {"lessons", {}},
                                                           {"settings", {}},
                                                           {"families", {}}});
    static constexpr std::array formats{OwnFormat::Model, OwnFormat::Device, OwnFormat::Cluster, OwnFormat::Stack};
    static constexpr std::array describers{modelRow, deviceRow, clusterRow, stackRow};
    const std::span operands = arguments.operands;
    if (operands.empty() || (operands.size() > 1 && lowercase(operands.front()) != "lessons"))
        throw InputError({}, "list", "one kind of preset must be named", "Give one of " + keyList(kinds));

    const std::size_t kind = JsonNode::ofFlag("list", operands.front()).choice(kinds);
    if (kinds[kind].key == "families")
        return joined(familyNames(), "\n") + '\n';
    if (kind >= formats.size())
        return kinds[kind].key == "lessons" ? lessonList(operands.subspan(1), warnings) : settingList();
    TextRows rows = mapped(presetNames(formats[kind]), describers[kind]);
    return alignColumns(rows, rows.front().size());
}

} // namespace

Command listCommand()
{
    return {
        .name = "list",
        .summary = "List the presets, with the sources of their figures",
        .operands = {"KIND", "",
                     "models, families, devices, clusters, stacks, settings, or lessons and perhaps folders of more"},
        .options = {},
        .examples = "\n  shardscope list models",
        .run = runList};
}

} // namespace shardscope
