#include "core/trainers/run_config.h"

#include "core/plan/placement.h"
#include "core/plan/plan.h"
#include "core/plan/validity.h"
#include "core/presets/presets.h"
#include "core/syntax/text_file.h"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

namespace shardscope {
namespace {

void settleGpus(Scenario& scenario, const RunConfig& config, Warnings& notes)
{
    Strategy& strategy = scenario.strategy;
    const int wanted = config.gpus.value_or(deviceCount(scenario.cluster));
    const std::int64_t least = devicesNeeded(strategy);
    if (least > maxDevices)
        throw InputError(config.file, describeDegrees(strategy),
                         fmt::format("needs more than the limit of {} GPUs", maxDevices), "Lower a degree");
    int replicas = std::max(1, static_cast<int>(wanted / least));
    // Experts reuse the GPUs of a stage, so it has at least as many as they need.
    const std::int64_t forExperts = std::int64_t{strategy.ep} * std::max(1, config.expertTp);
    if (const std::int64_t each = forExperts / std::gcd(forExperts, least / strategy.pp);
        !config.gpus && least * each <= maxDevices)
        replicas = static_cast<int>(std::max<std::int64_t>(1, replicas / each) * each);
    // No more than the batch can be dealt out to.
    if (!config.gpus && config.globalBatch && config.logged)
        replicas = std::gcd(replicas, std::max(1, *config.globalBatch / config.microBatch.value_or(1)));
    strategy.dp *= replicas;
    fitClusterToStrategy(scenario);
    if (!config.gpus)
        notes.push_back(located(
            config.file, {}, fmt::format("does not say on how many GPUs it runs; taking {}", devicesNeeded(strategy))));
}

void settleBatch(Scenario& scenario, const RunConfig& config)
{
    Strategy& strategy = scenario.strategy;
    int& globalBatch = scenario.workload.globalBatch;
    const bool followsFromRest = config.globalBatch && config.microBatches;
    strategy.microBatch = config.microBatch.value_or(
        followsFromRest ? std::max(1, *config.globalBatch / *config.microBatches / strategy.dp) : 1);
    const double atOnce = 1.0 * strategy.dp * strategy.microBatch;
    if (config.globalBatch)
        globalBatch = *config.globalBatch;
    else if (config.microBatches || std::fmod(globalBatch, atOnce) != 0)
        globalBatch =
            static_cast<int>(std::min<double>(maxGlobalBatch, atOnce * config.microBatches.value_or(strategy.pp)));
}

/// What we would choose anyway is left to us, so that it follows when a degree is changed.
void dropWhatIsUsual(Scenario& scenario, const RunConfig& config)
{
    Strategy& strategy = scenario.strategy;
    if (config.expertTp > 0 && expertsOf(scenario.model) && config.expertTp != expertTp(scenario)) {
        if (config.expertTp == 1 || config.expertTp == strategy.tp)
            strategy.expertSplit = config.expertTp > 1 ? ExpertSplit::Split : ExpertSplit::Whole;
        else
            strategy.expertTp = config.expertTp;
    }
    const auto parts = static_cast<int>(strategy.layersPerStage.size());
    if (parts > 0 && parts <= layerCount(scenario.model) && strategy.layersPerStage == evenSplit(scenario.model, parts))
        strategy.layersPerStage.clear();

    if (strategy.ep > 1 && !isValid(scenario))
        return;
    const auto executionWith = [&](const LayerExecution& stated) {
        strategy.execution = stated;
        if (strategy.ep == 1)
            return executionOf(scenario, Reach::Node);
        StagePlan stage;
        placeStage(stage, scenario, siteOf(strategy, 0));
        return stage.layout.execution;
    };
    LayerExecution stated = strategy.execution;
    const LayerExecution meant = executionWith(stated);
    LayerExecution open = stated;
    open.dispatcher = Dispatcher::Auto;
    stated = executionWith(open) == meant ? open : stated;
    open = stated;
    open.loss = Loss::Auto;
    strategy.execution = executionWith(open) == meant ? open : stated;
}

} // namespace

Scenario withConfig(Scenario scenario, const RunConfig& config, Warnings& notes)
{
    Strategy& strategy = scenario.strategy = config.strategy;
    Workload& workload = scenario.workload;
    if (config.statesStrategy)
        workload = {.globalBatch = workload.globalBatch,
                    .sequence = workload.sequence,
                    .precision = config.precision.value_or(workload.precision),
                    .optimizer = config.optimizer.value_or(workload.optimizer),
                    .mtpLayers = config.mtpLayers,
                    .lengths = workload.lengths};
    workload.sequence = config.sequence.value_or(workload.sequence);
    if (const std::optional<Tuning>& tuning = config.tuning) {
        workload.mode = Mode::Finetune;
        workload.loraRank = tuning->loraRank;
        workload.weightFormat = tuning->weightFormat;
        const bool adaptsAll = std::ranges::all_of(
            allOf<LoraTarget>(), [&](LoraTarget target) { return tuning->loraTargets.contains(target); });
        workload.loraTargets = adaptsAll ? EnumSet<LoraTarget>() : tuning->loraTargets;
    }
    settleGpus(scenario, config, notes);
    settleBatch(scenario, config);
    if (config.shardingGroups > 1 && strategy.zero != Zero::Off)
        strategy.shardGroup = std::max(1, strategy.dp * strategy.cp / config.shardingGroups);
    if (config.finish)
        config.finish(scenario);
    dropWhatIsUsual(scenario, config);
    return scenario;
}

RunConfig withOpenStrategyFrom(const Scenario& scenario, RunConfig config)
{
    if (!config.statesStrategy) {
        config.strategy = scenario.strategy;
        config.strategy.dp = 1;
    }
    return config;
}

bool isRunOf(const RunConfig& log, const Scenario& scenario)
{
    if (!log.logged || log.model.value_or(scenario.model) != scenario.model || serves(scenario))
        return false;
    RunConfig config = withOpenStrategyFrom(scenario, log);
    config.microBatch = config.microBatch.value_or(scenario.strategy.microBatch);
    Warnings unreported;
    const Scenario logged = withConfig(scenario, config, unreported);
    return logged.strategy == scenario.strategy && logged.workload == scenario.workload;
}

Cluster clusterOf(const RunConfig& config, Cluster otherwise)
{
    if (config.showsUnknownGpu())
        throw InputError(config.file, {}, fmt::format("shows {}, which no preset is of", config.shownGpu),
                         "Name a cluster with it, by --cluster or by opening the two together");
    return config.cluster.value_or(std::move(otherwise));
}

Scenario scenarioOf(const RunConfig& config, Cluster cluster)
{
    Warnings unreported;
    return withConfig({config.model.value_or(Model()), std::move(cluster), {}, {}, config.stack}, config, unreported);
}

RunTable loggedRunsOf(const RunConfig& config)
{
    RunTable table{.name = lastNameOf(config.file), .runs = {}, .capacityBytes = {}};
    if (!config.logged)
        return table;
    const Scenario scenario = scenarioOf(config, clusterPreset(defaultClusterName));
    Run& run =
        table.runs.emplace_back(plainRunOf(scenario.model.name, scenario.strategy, scenario.workload.globalBatch));
    run.stepSeconds = config.logged->stepSeconds;
    run.samplesPerS = run.globalBatch / config.logged->stepSeconds;
    run.peakMemoryBytes = config.logged->allocatedBytes;
    run.source = Shared(RunSource{.name = table.name, .path = config.file, .isMeasured = true});
    return table;
}

std::string describeLogged(const LoggedSteps& logged, std::optional<Duration> simulated)
{
    std::string text =
        fmt::format("{} a step, the {} of {}{}", formatDuration(fromSeconds(logged.stepSeconds)),
                    logged.isMean ? "mean" : "median", logged.counted, logged.isMean ? "" : " after the warm-up");
    if (simulated) {
        const double error = toSeconds(*simulated) / logged.stepSeconds - 1;
        text += fmt::format(" (simulated: {} {})", formatPercent(std::abs(error)), error > 0 ? "more" : "less");
    }
    if (logged.allocatedBytes)
        text += fmt::format("; {} allocated at most", formatBytes(*logged.allocatedBytes));
    if (logged.reservedBytes)
        text += fmt::format("{} {} reserved", logged.allocatedBytes ? "," : ";", formatBytes(*logged.reservedBytes));
    return text;
}

} // namespace shardscope
