#include "core/base/ranges.h"
#include "core/calibrate/calibration_fit.h"
#include "core/open/predict.h"
#include "core/presets/presets.h"
#include "core/runs/ranking.h"
#include "core/runs/sources.h"
#include "core/syntax/text_file.h"

#include <fmt/format.h>

namespace shardscope {

bool namesNoPreset(const Measurements& measurements)
{
    const std::vector<Run>& runs = measurements.table.runs;
    return !runs.empty() && !findPreset(OwnFormat::Model, runs.front().model);
}

Measurements measurementsIn(std::vector<Input> inputs, Warnings& warnings)
{
    Measurements all;
    for (Input& input : inputs) {
        append(warnings, input.warnings);
        const auto* log = std::get_if<RunConfig>(&input.contents);
        if (RunTable* table = runsIn(input))
            appendRuns(all.table, std::move(*table));
        else if (const auto* described = std::get_if<MeasuredTable>(&input.contents))
            append(all.described, described->runs);
        else if (const auto* tests = std::get_if<CollectiveTests>(&input.contents))
            append(all.tests, tests->tests);
        else if (log != nullptr && log->logged)
            all.logs.push_back(*log);
        else
            throw InputError(input.path, {},
                             fmt::format("holds {}, and no times to fit to", describeKind(input.contents)),
                             "Give the output of nccl-tests, Megatron-LM's logs or tables of measured runs");
    }
    return all;
}

std::vector<Observation> observationsOf(const Measurements& measurements, const Request& request, Warnings& warnings)
{
    std::vector<MeasuredRun> runs;
    const std::vector<Run>& rows = measurements.table.runs;
    RowScenarios rowScenarios(request, measurements.table, allRows(rows));
    for (const Run& row : rows) {
        if (row.stepSeconds && !row.failed())
            runs.emplace_back(measuredRunOf(rowScenarios.scenarioOf(row),
                                            fmt::format("{}, {}", row.model, describeStrategy(row)), row.source->name))
                .stepSeconds = row.stepSeconds;
    }
    append(runs, measurements.described);
    for (const RunConfig& log : measurements.logs) {
        Warnings saidAlready;
        MeasuredRun& run =
            runs.emplace_back(measuredRunOf(log, {.cluster = request.cluster, .stack = request.stack}, saidAlready));
        run.id = lastNameOf(log.file);
        run.source = "logs";
    }

    std::vector<Observation> found;
    std::vector<std::string> refused;
    RunScenarios scenarios(request.stack, request.calibration);
    for (const MeasuredRun& run : runs) {
        const std::optional<double> seconds = measuredValue(run, Measure::Time);
        if (!seconds)
            continue;
        try {
            Scenario scenario = scenarios.scenarioOf(run);
            if (const std::optional<Rule> rule = firstBrokenRule(scenario))
                refused.push_back(fmt::format("{} ({})", run.id, keyOf(*rule)));
            else
                found.push_back({std::move(scenario), *seconds, run.id, run.source});
        } catch (const InputError& error) {
            refused.push_back(fmt::format("{} ({})", run.id, error.what()));
        }
    }
    if (!refused.empty())
        warnings.push_back(fmt::format("left out: {} that cannot be simulated, such as {}",
                                       formatCount(std::ssize(refused), "run"), refused.front()));
    return found;
}

} // namespace shardscope
