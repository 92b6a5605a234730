#include "app/cli/result_text.h"
#include "app/cli/scenario_flags.h"
#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/diagnose/stragglers.h"
#include "core/output/reports.h"
#include "core/plan/validity.h"
#include "core/presets/presets.h"
#include "core/settings/settings.h"
#include "core/study/runner.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

std::string summaryOf(const Model& model)
{
    const std::int64_t active = activeParameterCount(model);
    std::string text =
        fmt::format("{}: {}{}, {}\n", model.name, formatCount(parameterCount(model), "parameter"),
                    active < parameterCount(model) ? fmt::format(" ({} active)", formatGrouped(active)) : "",
                    formatCount(layerCount(model), "layer"));
    if (model.profiles.empty())
        return text;
    TextRows rows{{"Device", "tp", "Batch", "Layers' time", "Gap", "Memory", ""}};
    for (const ProfileCell& cell : model.profiles) {
        rows.push_back({cell.device, std::to_string(cell.tp), std::to_string(cell.batch),
                        formatDuration(fromSeconds(cell.computeSeconds())),
                        formatDuration(fromSeconds(cell.gapSeconds)), formatBytes(cell.memoryBytes()),
                        cell.synthetic ? "synthetic" : ""});
    }
    return text + alignColumns(rows, 1);
}

std::string summaryOf(const RunTable& table)
{
    const std::int64_t synthetic = std::ranges::count_if(table.runs, &Run::isSynthetic);
    return fmt::format("{}, {} failed{}\n{}", formatCount(std::ssize(table.runs), "row"),
                       std::ranges::count_if(table.runs, &Run::failed),
                       synthetic > 0 ? fmt::format(", {} from synthetic profiles", synthetic) : "",
                       describeSpeedups(speedupsOf(table.runs, allRows(table.runs))));
}

std::string summaryOf(const Benchmarks& benchmarks)
{
    const std::vector<Run>& runs = benchmarks.table.runs;
    TextRows limits{{"Network", "Method", "Layers", "GPUs", "Largest batch"}};
    for (const BatchLimit& limit : benchmarks.limits)
        limits.push_back({limit.network, limit.method, limit.layers > 0 ? std::to_string(limit.layers) : "",
                          std::to_string(limit.gpus), formatGrouped(limit.largestBatch)});
    return fmt::format("{}\n{}{}", formatCount(std::ssize(runs), "row"),
                       runs.empty() ? "" : describeSeries(seriesOf(runs, allRows(runs))),
                       benchmarks.limits.empty() ? "" : alignColumns(limits, 2));
}

std::string summaryOf(const PassOrder& order)
{
    const OrderShape shape = orderShapeOf(order);
    return fmt::format("{} of {} each, {}, {}\n", formatCount(shape.stages, "stage"),
                       formatCount(shape.chunks, "chunk"),
                       formatCount(shape.microBatches, "micro-batch", "micro-batches"),
                       formatCount(static_cast<std::int64_t>(passCountOf(order)), "pass", "passes"));
}

std::string summaryOf(const LessonText& lesson)
{
    return lesson.title + "\n`shardscope lesson` checks it and prints it.\n";
}

std::string summaryOf(const StudyText& text)
{
    Warnings unreported;
    TextRows rows{{"Name", "Kind", "Writes, or why not"}};
    for (const StudyStep& step : stepsOf(readStudy(text.root, unreported)))
        rows.push_back({step.name, step.kind, step.detail});
    return alignColumns(rows, 3);
}

std::string summaryOf(const MeasuredTable& table)
{
    return fmt::format("{}; `shardscope predict` compares them with the simulator\n",
                       formatCount(std::ssize(table.runs), "row"));
}

std::string summaryOf(const Scenario& scenario)
{
    return fmt::format("{}, {}, global batch {}, sequence {}\n", describeModelAndCluster(scenario),
                       describeDegrees(scenario.strategy), scenario.workload.globalBatch, scenario.workload.sequence);
}

std::string summaryOf(const FlatSystem& system)
{
    const Cluster& cluster = system.cluster;
    return fmt::format("{}: {} in {}, priced at flat rates\n", cluster.name, formatCount(deviceCount(cluster), "GPU"),
                       formatCount(nodeCount(cluster), "node"));
}

std::string summaryOf(const ListedCluster& listed)
{
    TextRows rows{{"Device", "GPUs", "In a node", "Inside, GB/s", "Network, GB/s a GPU"}};
    for (const NodeGroup& group : listed.cluster.groups)
        rows.push_back({group.device.name, formatGrouped(group.devices), std::to_string(group.devicesPerNode),
                        formatNumber(group.inside().link.bytesPerS / 1e9),
                        formatNumber(group.network().link.bytesPerS / 1e9)});
    return alignColumns(rows, 1);
}

std::string summaryOf(const HostList& list)
{
    return fmt::format("{} in {}; its cluster file says what they are\n", formatCount(list.devices, "GPU"),
                       formatCount(std::ssize(list.hosts), "node"));
}

std::string summaryOf(const HostTypes& types)
{
    TextRows rows{{"Address", "Device", "Memory", "Inside, GB/s", "Network, GB/s"}};
    for (const auto& [address, type] : types.byAddress)
        rows.push_back({address, type.device, formatBytes(type.memoryBytes), formatNumber(type.insideBytesPerS / 1e9),
                        formatNumber(type.betweenBytesPerS / 1e9)});
    return alignColumns(rows, 2);
}

std::string summaryOf(const Task& task)
{
    Strategy strategy;
    for (const LayerClass layers : allOf<LayerClass>())
        strategy.classes[layers] = task.classes[layers].value_or(ClassTask()).methods;
    return fmt::format("{}: {} on {}, global batch {}, {}\n", task.name, lowercase(labelOf(task.mode)),
                       formatCount(task.devices(), "GPU"), task.globalBatch, joined(describeOptions(strategy), ", "));
}

std::string summaryOf(const Trace& trace)
{
    std::string text;
    for (const TracedDevice& device : trace.devices)
        text += describe(trace, device) + '\n';
    if (const std::optional<std::size_t> step = trace.typicalStep())
        text += fmt::format("{}, typically of {}\n", formatCount(std::ssize(trace.steps), "step"),
                            formatDuration(trace.steps[*step].length()));
    if (const std::optional<Stragglers> stragglers =
            trace.devices.size() > 1 ? stragglersOf(matchedOf(trace)) : std::nullopt)
        text += describe(*stragglers) + '\n';
    return text;
}

std::string summaryOf(const CollectiveTests& log)
{
    TextRows rows{{"Test", "Device", "GPUs", "Nodes", "Rows", "Largest", "Its time", "Bus GB/s"}};
    for (const CollectiveTest& test : log.tests)
        rows.push_back({test.name + (test.isNamed ? "" : " (inferred)"), test.device, std::to_string(test.group.ranks),
                        std::to_string(test.group.nodes), std::to_string(test.timings.size()),
                        formatBytes(test.largest().bytes), formatDuration(fromSeconds(test.largest().seconds)),
                        formatNumber(test.largest().busBytesPerS / 1e9)});
    return alignColumns(rows, 2);
}

std::string summaryOf(const RunConfig& config)
{
    const Scenario scenario = scenarioOf(config, clusterPreset(defaultClusterName));
    const Strategy& strategy = scenario.strategy;
    const auto stated = [](std::optional<int> count) { return count ? std::to_string(*count) : "open"; };
    std::vector<std::string> parts = describeOptions(strategy);
    const std::string degrees = describeDegrees(strategy);
    parts.insert(parts.begin(), config.gpus ? degrees : "dp open" + degrees.substr(degrees.find(" ×")));
    TextRows rows{{"Model", config.model ? fmt::format("{} ({})", config.model->name,
                                                       formatCount(parameterCount(*config.model), "parameter"))
                                         : "open"},
                  {"GPUs", stated(config.gpus)},
                  {"Strategy", joined(parts, ", ")},
                  {"Workload", fmt::format("global batch {}, micro-batch {}, sequence {}, precision {}",
                                           stated(config.statesBatch() ? std::optional(scenario.workload.globalBatch)
                                                                       : std::nullopt),
                                           stated(config.microBatch), stated(config.sequence),
                                           config.precision ? keyOf(*config.precision) : "open")},
                  {"Stack", config.stack.name}};
    for (const Lack& lack : config.lacks)
        rows.push_back({"Open", lack.cause});
    if (config.logged)
        rows.push_back({"Measured", describeLogged(*config.logged)});
    return alignColumns(rows, 2);
}

template <class Part>
std::string summaryOf(const Part& part)
{
    return fmt::format("{}. {}\n", part.name, part.source);
}

std::string runInspect(const Arguments& arguments, Warnings& warnings)
{
    if (arguments.operands.empty())
        throw InputError({}, "inspect", "nothing is named", "Give a file or a folder");
    std::vector<Input> inputs = readShowingProgress(arguments.operands, hintsFrom(arguments));
    std::string text;
    for (Input& input : inputs) {
        if (const auto* scenario = std::get_if<Scenario>(&input.contents)) {
            for (const Violation& violation : violations(*scenario))
                input.warnings.push_back(located(input.path, labelOf(violation.rule), describe(violation)));
        }
        append(warnings, input.warnings);
        if (arguments.has(jsonOption.flag))
            continue;
        text += fmt::format("{}{} holds {}\n{}", text.empty() ? "" : "\n", input.path, describeKind(input.contents),
                            std::visit([](const auto& contents) { return summaryOf(contents); }, input.contents));
    }
    return arguments.has(jsonOption.flag) ? inspectionJson(inputs) : text;
}

} // namespace

Command inspectCommand()
{
    return {.name = "inspect",
            .summary = "Say what a file or folder is, and sum it up",
            .operands = {"FILE", "", "Files or folders"},
            .options = {jsonOption, columnOption, readAsOption, setOption},
            .examples = R"(
  shardscope inspect config.json
  shardscope inspect runs.csv --json)",
            .run = runInspect};
}

} // namespace shardscope
