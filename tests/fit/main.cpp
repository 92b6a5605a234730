#include "core/formats/tables/run_csv.h"
#include "core/open/predict.h"
#include "core/presets/presets.h"
#include "core/syntax/text_file.h"
#include "tests/fit/fitter.h"
#include "tests/fit/kernels.h"
#include "tests/support/few_runs.h"

#include <fmt/core.h>

namespace shardscope::fit {
namespace {

std::string percent(std::optional<double> share)
{
    return share ? formatPercent(*share) : "";
}

/// Each run as the constants that were fitted without its source predict it.
Predictions leftOutPredictions(const Fitter& fitter, std::span<const MeasuredRun> runs, const Score& score)
{
    Predictions predictions(runs.size());
    for (const SourceErrors& source : score.sources) {
        const Predictions all = fitter.predict(fitter.fit(source.source));
        for (std::size_t run = 0; run < runs.size(); ++run) {
            if (runs[run].source == source.source)
                predictions[run] = all[run];
        }
    }
    return predictions;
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

void run(const std::string& runsFile, const std::string& constantsFile, bool leavesOut)
{
    Warnings warnings;
    const MeasuredTable table = readMeasuredCsv(readText(runsFile), runsFile, warnings);
    const std::vector<Constant> constants = readConstants(constantsFile);
    const Fitter fitter(table.runs, constants);
    const std::vector<double> values = fitter.fit();
    for (std::size_t index = 0; index < values.size(); ++index) {
        const Constant& constant = constants[index];
        fmt::print("{},{},{},{:.3g}\n", keyOf(constant.owner), constant.presets, constant.key, values[index]);
    }

    std::vector<Score> scores{scoreOf(table.runs, fitter.predict(values))};
    if (leavesOut)
        scores.push_back(scoreOf(table.runs, leftOutPredictions(fitter, table.runs, scores.front())));
    scores.push_back(scoreOf(table.runs, predict(table, warnings, RunScenarios(stackPreset(defaultStackName)))));
    fmt::print("\nTime, then memory: fitted, {}with the default stack\n", leavesOut ? "left out, " : "");
    printScores(scores);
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
    const bool leavesOut = arguments.size() == 3 && arguments.back() == "--leave-out";
    const bool fitsFive = arguments.size() == 3 && arguments.back() == "--five-runs";
    const bool fitsKernels = arguments.size() == 3 && arguments.back() == "--kernels";
    if (arguments.size() != 2 && !leavesOut && !fitsFive && !fitsKernels) {
        std::fputs("usage: shardscope_fit CONSTANTS.csv RUNS.csv [--leave-out | --five-runs | --kernels]\n", stderr);
        return 2;
    }
    try {
        if (fitsKernels)
            shardscope::fit::printKernelFits(std::filesystem::path(arguments[1]).parent_path() / "kernels");
        else if (fitsFive)
            shardscope::fit::printFiveRuns(arguments[1]);
        else
            shardscope::fit::run(arguments[1], arguments[0], leavesOut);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "shardscope_fit: %s\n", error.what());
        return 1;
    }
}
