#include "core/open/predict.h"

#include "core/base/text.h"
#include "core/open/framework_habits.h"
#include "core/presets/preset_nodes.h"
#include "core/presets/presets.h"
#include "core/step/uncertainty.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

/// How many letters of the name the best of the patterns spells out; 0 if none matches.
std::size_t matchLength(std::string_view patterns, std::string_view name)
{
    std::size_t longest = 0;
    for (const std::string_view part : split(patterns, ',')) {
        const std::string pattern = lowercase(trimmed(part));
        if (pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1)) : name == pattern)
            longest = std::max(longest, pattern.size());
    }
    return longest;
}

} // namespace

RunScenarios::RunScenarios(std::optional<Stack> stack, std::optional<Calibration> calibration)
    : m_namesStack(stack.has_value()), m_calibration(std::move(calibration))
{
    m_stacks = {stack ? *stack : stackPreset(defaultStackName)};
    if (!stack)
        std::ranges::transform(presetNames(OwnFormat::Stack), std::back_inserter(m_stacks), stackPreset);
}

const Stack& RunScenarios::stackFor(std::string_view framework, bool serves) const
{
    return *std::ranges::max_element(m_stacks, {}, [&](const Stack& stack) {
        return std::tuple(stack.isServer == serves, matchLength(stack.frameworks, framework),
                          stack.name == defaultServerName);
    });
}

Scenario RunScenarios::scenarioOf(const MeasuredRun& run)
{
    if (run.scenario)
        return *run.scenario;
    // A whole sentence is an error of its own, with its remedy.
    if (run.unsupported.ends_with('.'))
        throw InputError(run.unsupported);
    if (!run.unsupported.empty())
        throw InputError({}, {}, run.unsupported, "Give the nearest setting that is, or leave the row out");
    if (!m_clusters.contains(run.device))
        m_clusters.emplace(run.device, clusterWithDevice(run.device));
    Scenario scenario{run.model, m_clusters.at(run.device), run.strategy, run.workload,
                      stackFor(run.framework, run.serves())};
    scenario.model.name.clear();
    NodeGroup& nodes = scenario.cluster.groups.front();
    nodes.devicesPerNode = run.devicesPerNode;
    nodes.inside().devices = run.nvlinkDomain > run.devicesPerNode ? run.nvlinkDomain : 0;
    nodes.network().link.bytesPerS = run.networkBytesPerS.value_or(nodes.network().link.bytesPerS);
    fitClusterToStrategy(scenario);
    const auto loosen = [&](Stack& stack) {
        // A row can switch flash attention off, but not on in software that lacks it.
        stack.flashAttention = stack.flashAttention && run.flashAttention;
        stack.needsWholeRounds = false;
        stack.unevenShards = true;
    };
    loosen(scenario.stack);
    // A last micro-batch that is not full takes about as long as one that is.
    const std::int64_t atOnce = std::int64_t{run.strategy.dp} * run.strategy.microBatch;
    if (const std::int64_t filled = (run.workload.globalBatch + atOnce - 1) / atOnce * atOnce; filled <= maxGlobalBatch)
        scenario.workload.globalBatch = static_cast<int>(filled);
    if (!run.serves()) {
        takeHabitsOf(run.framework, scenario, !m_namesStack);
        dropHabitsThatCannotHold(scenario);
    }

    if (m_calibration) {
        const std::optional<Stack> named = m_namesStack ? std::optional(scenario.stack) : std::nullopt;
        Warnings unreported;
        scenario = resolve({.base = std::move(scenario), .stack = named, .calibration = m_calibration}, unreported);
        loosen(scenario.stack);
    }

    return scenario;
}

MeasuredRun measuredRunOf(const RunConfig& log, Request request, Warnings& warnings)
{
    if (!log.logged)
        throw InputError(log.file, {}, "has no measured steps", "Give a log with iterations");
    if (log.model)
        request.model.reset();
    else if (!request.model)
        throw InputError(log.file, {}, "does not say which model it trains", "Give that with --model");
    request.config = log;
    request.origin = log.file;
    MeasuredRun run = measuredRunOf(resolve(request, warnings), log.file, log.file);
    run.stepSeconds = log.logged->stepSeconds;
    run.peakMemoryBytes = log.logged->allocatedBytes;
    run.memoryKind = MemoryKind::Allocated;
    return run;
}

Predictions predict(const MeasuredTable& table, Warnings& warnings, RunScenarios scenarios, const Progress& progress)
{

    Predictions predictions;
    predictions.reserve(table.runs.size());
    for (const MeasuredRun& run : table.runs) {
        progress.tell(predictions.size(), table.runs.size());
        if (progress.stop.stop_requested())
            break;
        try {
            const Scenario scenario = scenarios.scenarioOf(run);
            Prediction prediction = predictionOf(simulateStep(scenario, Detail::TotalsOnly), run);
            prediction.spread = spreadOf(scenario);
            predictions.emplace_back(prediction);
        } catch (const InputError& error) {
            predictions.emplace_back();
            warnings.push_back(
                located(table.name, fmt::format("line {}", run.line), fmt::format("not predicted: {}", error.what())));
        }
    }
    predictions.resize(table.runs.size());
    return predictions;
}

} // namespace shardscope
