#include "core/io/predict.h"

#include "core/io/distir_setting.h"
#include "core/io/presets.h"
#include "core/scenario/text.h"

#include <fmt/core.h>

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

/// "v100" of "v100-16gb"
std::string_view familyOf(std::string_view device)
{
    return device.substr(0, device.find('-'));
}

} // namespace

Cluster clusterWithDevice(std::string_view device)
{
    const Device wanted = devicePreset(device);
    std::vector<Cluster> clusters{clusterPreset(defaultClusterName)};
    std::ranges::transform(presetNames(OwnFormat::Cluster), std::back_inserter(clusters), clusterPreset);
    Cluster cluster = std::ranges::max(clusters, {}, [&](const Cluster& candidate) {
        const std::string& name = candidate.groups.front().device.name;
        return std::pair(name == wanted.name, familyOf(name) == familyOf(wanted.name));
    });
    cluster.groups.resize(1);
    cluster.groups.front().device = wanted;
    return cluster;
}

std::optional<std::string> devicePresetLike(std::string_view productName)
{
    const std::string product = lowercase(productName);
    const std::vector<std::string_view> words = wordsOf(product, " -");
    const auto isNamed = [&](std::string_view word) { return std::ranges::count(words, word) > 0; };
    std::optional<std::string> found;
    for (const std::string& name : presetNames(OwnFormat::Device)) {
        if (isNamed(familyOf(name)) && (!found || std::ranges::all_of(split(name, '-'), isNamed)))
            found = name;
    }
    return found;
}

RunScenarios::RunScenarios(std::optional<Stack> stack, std::optional<Calibration> calibration)
    : m_calibration(std::move(calibration))
{
    if (!stack && m_calibration && m_calibration->isOfDistir)
        stack = stackPreset(distirStackName);
    m_stacks = {stack ? *stack : stackPreset(defaultStackName)};
    if (!stack)
        std::ranges::transform(presetNames(OwnFormat::Stack), std::back_inserter(m_stacks), stackPreset);
}

const Stack& RunScenarios::stackFor(std::string_view framework) const
{
    return *std::ranges::max_element(m_stacks, {},
                                     [&](const Stack& stack) { return matchLength(stack.frameworks, framework); });
}

Scenario RunScenarios::scenarioOf(const MeasuredRun& run)
{
    if (!run.unsupported.empty())
        throw InputError({}, {}, run.unsupported, "Give the nearest setting that is, or leave the row out");
    if (!m_clusters.contains(run.device))
        m_clusters.emplace(run.device, clusterWithDevice(run.device));
    Scenario scenario{run.model, m_clusters.at(run.device), run.strategy, run.workload, stackFor(run.framework)};
    scenario.model.name.clear();
    NodeGroup& nodes = scenario.cluster.groups.front();
    nodes.devicesPerNode = run.devicesPerNode;
    nodes.betweenNodes.bytesPerS = run.networkBytesPerS.value_or(nodes.betweenNodes.bytesPerS);
    fitClusterToStrategy(scenario);
    if (m_calibration)
        scenario = calibrated(std::move(scenario), *m_calibration);

    Stack& stack = scenario.stack;
    // A row can switch flash attention off, but not on in software that lacks it.
    stack.flashAttention = stack.flashAttention && run.flashAttention;
    stack.hostSecondsPerKernel = run.replaysGraphs ? 0 : stack.hostSecondsPerKernel;
    stack.needsWholeRounds = false;
    stack.unevenShards = true;
    // A last micro-batch that is not full takes about as long as one that is.
    const std::int64_t atOnce = std::int64_t{run.strategy.dp} * run.strategy.microBatch;
    if (const std::int64_t filled = (run.workload.globalBatch + atOnce - 1) / atOnce * atOnce; filled <= maxGlobalBatch)
        scenario.workload.globalBatch = static_cast<int>(filled);
    return scenario;
}

Predictions predict(const MeasuredTable& table, Warnings& warnings, RunScenarios scenarios, const Progress& progress)
{

    Predictions predictions;
    predictions.reserve(table.runs.size());
    for (const MeasuredRun& run : table.runs) {
        if (progress && !progress(predictions.size(), table.runs.size()))
            break;
        try {
            predictions.emplace_back(predictionOf(simulate(scenarios.scenarioOf(run), Detail::TotalsOnly), run));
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
