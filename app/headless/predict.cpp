#include "core/open/predict.h"

#include "app/cli/result_text.h"
#include "app/cli/scenario_flags.h"
#include "app/cli/serving_text.h"
#include "app/cli/terminal_progress.h"
#include "core/base/ranges.h"
#include "core/formats/tables/run_csv.h"
#include "core/output/reports.h"
#include "core/syntax/text_file.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

std::string describePredicted(const Predictions& predictions)
{
    const auto predicted = std::ranges::count_if(predictions, &std::optional<Prediction>::has_value);
    return fmt::format("Predicted {} of {}\n", predicted, formatCount(std::ssize(predictions), "run"));
}

MeasuredTable tableIn(const std::string& file, Warnings& warnings)
{
    const std::string text = readText(file);
    return (isServingCsv(text) ? readServingCsv : readMeasuredCsv)(text, file, warnings);
}

std::string report(const Score& score, const Predictions& predictions)
{
    const auto percent = [](std::optional<double> share) { return share ? formatPercent(*share) : ""; };
    std::string text = describePredicted(predictions);
    if (score.errors[Measure::Time] || score.errors[Measure::Memory]) {
        TextRows rows{{"Source", "Runs", "Time error", "Memory error"}};
        for (const SourceErrors& source : score.sources)
            rows.push_back({source.source, std::to_string(source.runs), percent(source.errors[Measure::Time]),
                            percent(source.errors[Measure::Memory])});
        rows.push_back({"Mean", "", percent(score.errors[Measure::Time]), percent(score.errors[Measure::Memory])});
        text += '\n' + alignColumns(rows, 1);
    }
    if (score.fitVerdicts)
        text += fmt::format("Fit verdicts: {} right\n", formatPercent(*score.fitVerdicts));
    if (score.regret)
        text += fmt::format("Regret: {}\n", formatPercent(*score.regret));
    return text;
}

std::string runPredict(const Arguments& arguments, Warnings& warnings)
{
    if (arguments.operands.size() > 1)
        throw InputError({}, "predict", "several tables are named", "Give one");
    const std::string file = arguments.operands.empty() ? "" : arguments.operands.front();
    const MeasuredTable table = file.empty() ? publishedRuns() : tableIn(file, warnings);
    Warnings unpredicted;
    const Request named = partsFrom({}, arguments, warnings);
    const Predictions predictions = predict(table, unpredicted, RunScenarios(named.stack, named.calibration),
                                            TerminalProgress().showing("Predicting"));
    if (unpredicted.size() == predictions.size())
        throw InputError({}, {}, unpredicted.front() + " No other row could be predicted either", "Correct the table");
    append(warnings, unpredicted);

    const bool isServed = table.runs.front().serves();
    if (const std::optional<JsonNode> path = arguments.find("--out"))
        writeAtomically(path->text(), [&](std::ostream& out) {
            (isServed ? writeServingPredictionsCsv : writePredictionsCsv)(out, table.runs, predictions);
        });
    if (isServed) {
        const ServingScore score = servingScoreOf(table.runs, predictions);
        return arguments.has(jsonOption.flag) ? scoreJson(score, predictions, warnings)
                                              : describePredicted(predictions) + servingScoreTable(score);
    }
    const Score score = scoreOf(table.runs, predictions);
    return arguments.has(jsonOption.flag) ? scoreJson(score, predictions, warnings) : report(score, predictions);
}

} // namespace

Command predictCommand()
{
    return {.name = "predict",
            .summary = "Predict each row of a table of training or serving runs, and score it where it was measured",
            .operands = {"RUNS", "", "A CSV of runs (default: the published ones that are built in)"},
            .options = {jsonOption,
                        {"--out", "PREDICTIONS.csv",
                         "Write each run's step time and memory, or a server's latencies and rate"},
                        {"--stack", "NAME|FILE", "Use this one in place of the one that a run's framework selects"},
                        calibrationOption},
            .examples = R"(
  shardscope predict
  shardscope predict runs.csv --out predictions.csv)",
            .run = runPredict,
            .outputs = {"--out"}};
}

} // namespace shardscope
