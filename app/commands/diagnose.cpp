#include "app/cli/result_text.h"
#include "app/cli/scenario_flags.h"
#include "app/cli/trace_flags.h"
#include "core/output/diagnosis_reports.h"
#include "core/plan/validity.h"
#include "core/step/side_by_side.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

/// The same findings in both forms.
struct Diagnosis {
    std::string text;
    JsonValue json = JsonValue::object();
};

std::vector<MatchedTrace> takeTraces(std::vector<Input>& inputs, Warnings& warnings)
{
    std::vector<MatchedTrace> traces;
    for (Input& input : inputs) {
        if (auto* trace = std::get_if<Trace>(&input.contents)) {
            append(warnings, input.warnings);
            traces.push_back(matchedOf(std::move(*trace)));
        }
    }
    std::erase_if(inputs, holds<Trace>);
    return traces;
}

TraceExcerpt chosenExcerptOf(const MatchedTrace& matched, const Arguments& arguments)
{
    return excerptOf(matched, chosenDeviceOf(matched.trace, arguments).bars.device,
                     chosenStepOf(matched.trace, arguments, true));
}

Diagnosis diagnosisOf(const StepDifference& difference)
{
    return {differenceText(difference), {{"difference", differenceJson(difference)}}};
}

Diagnosis diagnosisOfLog(std::span<const Input> inputs, const Arguments& arguments, Warnings& warnings)
{
    const Request request = requestFrom(inputs, arguments, warnings);
    if (!request.config || !request.config->logged)
        throw InputError(request.origin, {}, "nothing that is named has measured steps",
                         "Give a log with iterations, or a profiler's trace");
    const Scenario scenario = resolveFlags(request, warnings);
    requireValid(scenario, request.origin);
    if (!isRunOf(*request.config, scenario))
        throw InputError(request.origin, {}, "the flags make it another run than the log's",
                         "State only what the log leaves open, or use `shardscope simulate`");
    return diagnosisOf(differenceOf(simulateStep(scenario), *request.config));
}

Diagnosis diagnosisOfTrace(const TraceExcerpt& step, const std::optional<Result>& result, std::size_t most)
{
    const Trace& trace = step.matched.trace;
    const TracedDevice& device = trace.devices[step.device];
    const std::optional<Stragglers> stragglers = stragglersOf(step.matched);
    Diagnosis found;
    if (result)
        found = diagnosisOf(differenceOf(*result, simulatedDeviceFor(*result, trace, device), step,
                                         stragglers ? &*stragglers : nullptr));
    if (stragglers)
        found.text += (found.text.empty() ? "" : "\n") + describe(*stragglers) + '\n';

    const std::optional<NodeGroup> nodes =
        result ? std::optional(result->scenario.cluster.groups.front()) : std::nullopt;
    const std::vector<CollectiveTotal> collectives = collectivesOf(step, nodes);
    found.text += fmt::format("{}{}, over {} of {}\n{}{}", found.text.empty() ? "" : "\n", device.bars.name,
                              trace.steps.empty() ? "the whole trace" : "a step", formatDuration(step.window.length()),
                              alignColumns(tableOf(kernelsOf(step), step.window.length(), most), 2),
                              collectives.empty() ? "" : '\n' + alignColumns(tableOf(collectives, most), 1));
    found.json.update({{"device", device.bars.name}, {"step_time_s", toSeconds(step.window.length())}});
    addKernels(found.json, step, nodes, most);
    addStragglers(found.json, stragglers);
    return found;
}

Diagnosis diagnosisOf(const TraceComparison& comparison, std::size_t most)
{
    return {fmt::format("{}\n\n{}\n{}", describe(comparison),
                        alignColumns(tableOf(comparison.kinds, "Kind", comparison.kinds.size()), 1),
                        alignColumns(tableOf(comparison.kernels, "Kernel", most), 1)),
            {{"comparison", comparisonJson(comparison, most)}}};
}

std::string runDiagnose(const Arguments& arguments, Warnings& warnings)
{
    std::vector<Input> inputs = readShowingProgress(arguments.operands, hintsFrom(arguments));
    const std::vector<MatchedTrace> traces = takeTraces(inputs, warnings);
    const bool hasScenario = !inputs.empty() || namesScenario(arguments);
    if (traces.size() > (hasScenario ? 1 : 2))
        throw InputError({}, "diagnose",
                         "a trace is compared with one other trace or with a scenario, and there are more",
                         "Give the ranks of a job as one folder");
    const std::size_t most = arguments.count("--top", 1, 1'000'000).value_or(usualTopRows);

    Diagnosis found;
    if (traces.empty())
        found = diagnosisOfLog(inputs, arguments, warnings);
    else if (traces.size() == 2)
        found = diagnosisOf(comparisonOf(chosenExcerptOf(traces[0], arguments), chosenExcerptOf(traces[1], arguments)),
                            most);
    else
        found = diagnosisOfTrace(
            chosenExcerptOf(traces.front(), arguments),
            hasScenario ? std::optional(simulateStep(validScenarioFrom(inputs, arguments, warnings))) : std::nullopt,
            most);
    found.json["warnings"] = warnings;
    return arguments.has(jsonOption.flag) ? jsonText(found.json) : found.text;
}

} // namespace

Command diagnoseCommand()
{
    return {.name = "diagnose",
            .summary = "Say why a run is slow, from its log or its traces",
            .operands = {"FILE", "",
                         "A log; the traces of a job, with its scenario if you have that; or two traces to compare"},
            .options = withScenarioOptions({jsonOption,
                                            {"--top", "N", "How many kernels and collectives to list (default 10)"},
                                            {"--step", "N", "Of a trace, from 1 (default: the one of median length)"},
                                            {"--rank", "N", "Of a trace (default: the one with most compute)"}}),
            .examples = R"(
  shardscope diagnose run.log --cluster dgx-h100
  shardscope diagnose traces/ plan.json
  shardscope diagnose before.json.gz after.json.gz --top 20)",
            .run = runDiagnose};
}

} // namespace shardscope
