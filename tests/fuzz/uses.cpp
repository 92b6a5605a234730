#include "tests/fuzz/uses.h"

#include "core/diagnose/difference.h"
#include "core/explore/figure_data.h"
#include "core/formats/tables/run_csv.h"
#include "core/open/edits.h"
#include "core/output/reports.h"
#include "core/plan/validity.h"
#include "core/presets/presets.h"
#include "core/presets/scenario_file.h"
#include "core/step/evaluation.h"
#include "core/step/verdict.h"

#include <cstdlib>
#include <iostream>
#include <sstream>

namespace shardscope::fuzz {
namespace {

Scenario smallScenario()
{
    Scenario scenario{modelPreset("gpt2"),
                      clusterPreset(defaultClusterName),
                      {.dp = 2, .tp = 2, .pp = 2},
                      {.globalBatch = 8, .sequence = 128},
                      stackPreset(defaultStackName)};
    fitClusterToStrategy(scenario);
    return scenario;
}

/// Whatever could be opened must open again once it is saved.
void requireRoundTrip(const Scenario& scenario)
{
    try {
        Warnings warnings;
        if (readScenario(JsonNode::parse(scenarioText(scenario), "saved"), warnings).strategy == scenario.strategy)
            return;
    } catch (const InputError& error) {
        std::cerr << error.what() << '\n';
    }
    std::abort();
}

void useScenario(const Scenario& scenario)
{
    constexpr int mostPasses = 256;
    constexpr int mostLayers = 200;
    requireValid(scenario);
    requireRoundTrip(scenario);
    if (forwardPassCount(scenario) > mostPasses || layerCount(scenario.model) > mostLayers)
        return;
    const Evaluation evaluation(scenario);
    simulationJson(evaluation.result, {}, cautions(scenario));
    verdictOn(evaluation.result, evaluation.bars);
}

void useRuns(const RunTable& table)
{
    std::ostringstream csv;
    writeRunCsv(csv, table);
    const auto shared = std::make_shared<const RunTable>(table);
    for (const ResultFigure kind :
         {ResultFigure::Tradeoff, ResultFigure::Speedup, ResultFigure::Scaling, ResultFigure::Batch}) {
        try {
            analyse(shared, {.kind = kind});
        } catch (const InputError&) { // NOLINT(bugprone-empty-catch): not every table has every figure
        }
    }
}

} // namespace

void use(Contents contents)
{
    static const Scenario start = smallScenario();
    Input input{"file", std::move(contents), {}};
    inspectionJson({&input, 1});
    if (const auto* trace = std::get_if<Trace>(&input.contents)) {
        static const Result result = simulateStep(start);
        const MatchedTrace matched = matchedOf(*trace);
        const TraceExcerpt step = excerptOf(matched, 0, trace->typicalStep());
        verdictOn(differenceOf(result, 0, step));
        describe(comparisonOf(step, step));
    } else if (const auto* log = std::get_if<RunConfig>(&input.contents); log != nullptr && log->logged) {
        static const Result result = simulateStep(start);
        verdictOn(differenceOf(result, *log));
    }
    if (const RunTable* table = runsIn(input))
        useRuns(*table);
    else if (const Scenario scenario = withInputs(start, {&input, 1}, input.warnings); scenario != start)
        useScenario(scenario);
}

} // namespace shardscope::fuzz
