#include "core/base/ranges.h"
#include "core/formats/tables/run_csv.h"
#include "core/open/predict.h"
#include "core/presets/presets.h"
#include "core/runs/serving_score.h"
#include "core/step/uncertainty.h"
#include "core/syntax/text_file.h"
#include "tests/fit/fitter.h"
#include "tests/fit/kernels.h"
#include "tests/support/checked_aspects.h"
#include "tests/support/few_runs.h"

#include <fmt/format.h>

#include <set>

namespace shardscope::fit {
namespace {

using FoldOf = std::function<std::string(const MeasuredRun&)>;

std::string percent(std::optional<double> share)
{
    return share ? formatPercent(*share) : "";
}

/// Each run as the constants that were fitted without any run of its fold predict it.
Predictions leftOutPredictions(const Fitter& fitter, std::span<const MeasuredRun> runs, const FoldOf& foldOf)
{
    std::set<std::string> folds;
    std::ranges::transform(runs, std::inserter(folds, folds.end()), foldOf);
    Predictions predictions(runs.size());
    for (const std::string& fold : folds) {
        const auto isInFold = [&](const MeasuredRun& run) { return foldOf(run) == fold; };
        const Predictions all = fitter.predict(fitter.fit(isInFold));
        for (std::size_t run = 0; run < runs.size(); ++run) {
            if (isInFold(runs[run]))
                predictions[run] = all[run];
        }
    }
    return predictions;
}

/// There are too many models for a fit without each, so they are dealt into a few folds in order of size.
FoldOf foldsByModel(std::span<const MeasuredRun> runs)
{
    std::set<std::int64_t> sizes;
    for (const MeasuredRun& run : runs)
        sizes.insert(parameterCount(run.model));
    return [sizes](const MeasuredRun& run) {
        constexpr int folds = 5;
        return std::to_string(std::distance(sizes.begin(), sizes.find(parameterCount(run.model))) % folds);
    };
}

/// For each kind of run, the factor within which four in five of them lie.
void printSpreads(std::span<const MeasuredRun> runs, const Predictions& predictions)
{
    RunScenarios scenarios;
    EnumArray<RunKind, EnumArray<Measure, std::vector<double>>> factors;
    for (std::size_t run = 0; run < runs.size(); ++run) {
        for (const Measure quantity : recordedMeasures) {
            if (const std::optional<double> measured = measuredValue(runs[run], quantity)) {
                const double ratio = predictedValue(predictions[run].value(), quantity) / *measured;
                factors[runKindOf(scenarios.scenarioOf(runs[run]))][quantity].push_back(std::max(ratio, 1 / ratio));
            }
        }
    }
    for (const RunKind kind : allOf<RunKind>()) {
        for (const Measure quantity : recordedMeasures) {
            std::vector<double>& sorted = factors[kind][quantity];
            std::ranges::sort(sorted);
            if (!sorted.empty())
                fmt::print("spread of {} for {}: {:.3f}, from {} runs\n", keyOf(quantity), keyOf(kind),
                           sorted[sorted.size() * 4 / 5] - 1, sorted.size());
        }
    }
}

void printScores(std::span<const Score> scores)
{
    const auto printRow = [&](std::string_view name, std::string_view runs, const auto& cellOf) {
        fmt::print("| {} | {} |", name, runs);
        for (const Measure quantity : recordedMeasures) {
            for (const Score& score : scores)
                fmt::print(" {} |", percent(cellOf(score, quantity)));
        }
        fmt::print("\n");
    };
    for (std::size_t index = 0; index < scores.front().sources.size(); ++index) {
        const SourceErrors& source = scores.front().sources[index];
        printRow(source.source, std::to_string(source.runs),
                 [&](const Score& score, Measure quantity) { return score.sources[index].errors[quantity]; });
    }
    printRow("mean", "", [](const Score& score, Measure quantity) { return score.errors[quantity]; });
    for (const Score& score : scores)
        fmt::print("fit verdicts {}, regret {}\n", percent(score.fitVerdicts), percent(score.regret));
}

/// `runsFile`, and the table of recent runs if it lies beside that.
std::vector<MeasuredTable> tablesAt(const std::filesystem::path& runsFile)
{
    std::vector<MeasuredTable> tables;
    for (const std::filesystem::path& file : {runsFile, runsFile.parent_path() / "recent.csv"}) {
        Warnings unreported;
        if (std::filesystem::exists(file))
            tables.push_back(readMeasuredCsv(readText(file), file.string(), unreported));
    }
    return tables;
}

std::vector<MeasuredRun> runsOf(std::span<const MeasuredTable> tables)
{
    std::vector<MeasuredRun> runs;
    for (const MeasuredTable& table : tables)
        append(runs, table.runs);
    return runs;
}

MeasuredTable servingTableAt(const std::filesystem::path& runsFile)
{
    const std::filesystem::path file = runsFile.parent_path() / "serving.csv";
    Warnings unreported;
    return readServingCsv(readText(file), file.string(), unreported);
}

void printConstants(std::span<const Constant> constants, std::span<const double> values)
{
    for (std::size_t index = 0; index < values.size(); ++index) {
        const Constant& constant = constants[index];
        fmt::print("{},{},{},{:.3g}\n", keyOf(constant.owner), constant.presets, constant.key, values[index]);
    }
}

void printServingScore(std::string_view heading, std::span<const MeasuredRun> runs, const Predictions& predictions)
{
    const ServingScore score = servingScoreOf(runs, predictions);
    const auto printRow = [](std::string_view name, const ServingErrors& errors) {
        fmt::print("| {} | {} | {} | {} |\n", name, percent(errors[ServedFigure::PerToken]),
                   percent(errors[ServedFigure::Throughput]), percent(errors[ServedFigure::FirstToken]));
    };
    fmt::print("\n{}: per token, throughput, first token\n", heading);
    for (const ServingScore::Source& source : score.sources)
        printRow(source.name, source.errors);
    printRow("mean", score.errors);
    for (const ServedFigure figure : allOf<ServedFigure>()) {
        std::vector<double> factors;
        for (std::size_t run = 0; run < runs.size(); ++run) {
            if (const std::optional<double> measured = runs[run].served[figure])
                factors.push_back(std::exp(std::abs(std::log(predictions[run].value().served[figure] / *measured))));
        }
        std::ranges::sort(factors);
        fmt::print("spread of {}: {:.3f}\n", keyOf(figure), factors[factors.size() * 4 / 5] - 1);
    }
}

/// The servers' constants have a file of their own beside `constantsFile`, since no training run depends on them.
void runServing(const std::string& runsFile, const std::filesystem::path& constantsFile)
{
    const std::vector<MeasuredRun> runs = servingTableAt(runsFile).runs;
    const std::vector<Constant> constants = readConstants(constantsFile.parent_path() / "serving_constants.csv");
    const Fitter fitter(runs, constants);
    const std::vector<double> values = fitter.fit();
    printConstants(constants, values);
    printServingScore("Fitted to all", runs, fitter.predict(values));
    std::fflush(stdout);
    printServingScore("Each model left out", runs,
                      leftOutPredictions(fitter, runs, [](const MeasuredRun& run) { return run.model.name; }));
    printServingScore("Each source left out", runs, leftOutPredictions(fitter, runs, &MeasuredRun::source));
}

/// `leaveOut` is empty, "source" or "model".
void run(const std::string& runsFile, const std::string& constantsFile, std::string_view leaveOut)
{
    const std::vector<MeasuredTable> tables = tablesAt(runsFile);
    const std::vector<MeasuredRun> runs = runsOf(tables);
    const std::vector<Constant> constants = readConstants(constantsFile);
    const Fitter fitter(runs, constants);
    const std::vector<double> values = fitter.fit();
    printConstants(constants, values);

    std::vector<Predictions> ways{fitter.predict(values)};
    if (!leaveOut.empty())
        ways.push_back(
            leftOutPredictions(fitter, runs, leaveOut == "model" ? foldsByModel(runs) : FoldOf(&MeasuredRun::source)));
    printSpreads(runs, ways.back());
    std::ptrdiff_t first = 0;
    for (const MeasuredTable& table : tables) {
        std::vector<Score> scores = mapped(ways, [&](const Predictions& all) {
            return scoreOf(table.runs, Predictions(all.begin() + first, all.begin() + first + std::ssize(table.runs)));
        });
        first += std::ssize(table.runs);
        Warnings unreported;
        scores.push_back(scoreOf(table.runs, predict(table, unreported, RunScenarios(stackPreset(defaultStackName)))));
        fmt::print("\n{}. Time, then memory: fitted, {}with the default stack\n", table.name,
                   leaveOut.empty() ? "" : "left out, ");
        printScores(scores);
    }
}

void printChecked(const std::string& runsFile)
{
    std::vector<MeasuredRun> runs = runsOf(tablesAt(runsFile));
    append(runs, servingTableAt(runsFile).runs);
    fmt::print("{}", test::checkedAspectsOf(runs));
}

void printFiveRuns(const std::string& runsFile)
{
    constexpr int seeds = 100;
    Warnings warnings;
    const std::vector<MeasuredRun> runs = readMeasuredCsv(readText(runsFile), runsFile, warnings).runs;
    const std::vector<test::FewRunsError> own = test::errorsAfterFewRuns(runs, {}, seeds);
    const std::vector<test::FewRunsError> foreign =
        test::errorsAfterFewRuns(runs, stackPreset(defaultStackName), seeds);
    fmt::print("Time before and after calibrating on five runs: with each run's own stack, and with the default one\n");
    for (std::size_t row = 0; row < own.size(); ++row)
        fmt::print("| {} | {:.2f}% | {:.2f}% | {:.2f}% | {:.2f}% |\n", own[row].source, 100 * own[row].before,
                   100 * own[row].after, 100 * foreign[row].before, 100 * foreign[row].after);
}

} // namespace
} // namespace shardscope::fit

int main(int argc, char** argv)
{
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    const std::string mode = arguments.size() > 2 ? arguments[2] : "";
    const std::string leaveOut = arguments.size() > 3 ? arguments[3] : "";
    const bool leavesOut = mode == "--leave-out" && (leaveOut == "source" || leaveOut == "model");
    if (arguments.size() != 2 && !leavesOut &&
        !shardscope::isAnyOf<std::string_view>(mode, {"--five-runs", "--kernels", "--checked", "--serving"})) {
        std::fputs("usage: shardscope_fit CONSTANTS.csv RUNS.csv [--leave-out source|model | --five-runs | --kernels | "
                   "--checked | --serving]\n",
                   stderr);
        return 2;
    }
    try {
        if (mode == "--kernels")
            shardscope::fit::printKernelFits(std::filesystem::path(arguments[1]).parent_path() / "kernels");
        else if (mode == "--checked")
            shardscope::fit::printChecked(arguments[1]);
        else if (mode == "--serving")
            shardscope::fit::runServing(arguments[1], arguments[0]);
        else if (mode == "--five-runs")
            shardscope::fit::printFiveRuns(arguments[1]);
        else
            shardscope::fit::run(arguments[1], arguments[0], leaveOut);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "shardscope_fit: %s\n", error.what());
        return 1;
    }
}
