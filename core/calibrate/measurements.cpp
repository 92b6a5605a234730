#include "core/calibrate/measurements.h"

#include "core/open/predict.h"
#include "core/presets/presets.h"
#include "core/runs/ranking.h"
#include "core/runs/sources.h"
#include "core/syntax/text_file.h"

#include <fmt/core.h>

namespace shardscope {

Measurements measurementsIn(std::vector<Input> inputs, Warnings& warnings)
{
    Measurements all;
    for (Input& input : inputs) {
        warnings.insert(warnings.end(), input.warnings.begin(), input.warnings.end());
        const auto* log = std::get_if<RunConfig>(&input.contents);
        if (RunTable* table = runsIn(input))
            appendRuns(all.table, std::move(*table));
        else if (const auto* described = std::get_if<MeasuredTable>(&input.contents))
            all.described.insert(all.described.end(), described->runs.begin(), described->runs.end());
        else if (const auto* tests = std::get_if<CollectiveTests>(&input.contents))
            all.tests.insert(all.tests.end(), tests->tests.begin(), tests->tests.end());
        else if (log != nullptr && log->logged)
            all.logs.push_back(*log);
        else
            throw InputError(input.path, {},
                             fmt::format("holds {}, and no times to fit to", describeKind(input.contents)),
                             "Give the output of nccl-tests, Megatron-LM's logs or tables of measured runs");
    }
    return all;
}

std::vector<Observation> observationsOf(const Measurements& measurements, const Setting& setting, Warnings& warnings)
{
    std::vector<Observation> found;
    std::vector<std::string> refused;
    const auto add = [&](Observation observation) {
        if (const std::optional<Rule> rule = firstBrokenRule(observation.scenario))
            refused.push_back(fmt::format("{} ({})", observation.id, keyOf(*rule)));
        else
            found.push_back(std::move(observation));
    };

    const std::vector<Run>& runs = measurements.table.runs;
    RowScenarios rowScenarios(setting, measurements.table, allRows(runs));
    for (const Run& run : runs) {
        if (run.stepSeconds && !run.failed())
            add({rowScenarios.scenarioOf(run), *run.stepSeconds,
                 fmt::format("{}, {}", run.model, describeStrategy(run)), run.source->name});
    }
    RunScenarios runScenarios(setting.stack, setting.calibration);
    for (const MeasuredRun& run : measurements.described) {
        const std::optional<double> seconds = measuredValue(run, Quantity::Time);
        try {
            if (seconds)
                add({runScenarios.scenarioOf(run), *seconds, run.id, run.source});
        } catch (const InputError& error) {
            refused.push_back(fmt::format("{} ({})", run.id, error.what()));
        }
    }
    for (const RunConfig& log : measurements.logs) {
        Scenario scenario =
            scenarioOf(log, setting.cluster ? *setting.cluster : clusterOf(log, clusterPreset(defaultClusterName)));
        scenario.stack = setting.stack.value_or(scenario.stack);
        add({std::move(scenario), log.logged.value_or(LoggedSteps()).stepSeconds, lastNameOf(log.file), "logs"});
    }
    if (!refused.empty())
        warnings.push_back(fmt::format("left out: {} that cannot be simulated, such as {}",
                                       formatCount(std::ssize(refused), "run"), refused.front()));
    return found;
}

} // namespace shardscope
