#include "app/cli/scenario_flags.h"
#include "app/cli/text_table.h"
#include "core/analysis/run_columns.h"
#include "core/io/reports.h"
#include "core/io/run_csv.h"
#include "core/io/text_file.h"

#include <fmt/core.h>

namespace shardscope {
namespace {

constexpr int defaultTop = 10;
constexpr int mostThreads = 1024;

std::string runsTable(const RunTable& table, std::span<const std::size_t> order)
{
    using enum RunColumn;
    constexpr std::array columns{Style, Dp, Tp, Pp, MicroBatch, StepTime, Throughput, Mfu, Memory};
    std::vector<TextRow> rows(order.size() + 1);
    for (const RunColumn column : columns) {
        rows.front().emplace_back(labelOf(column));
        for (std::size_t row = 0; row < order.size(); ++row)
            rows[row + 1].push_back(textAt(table.runs[order[row]], column));
    }
    return alignColumns(rows, 1);
}

std::string report(const Scenario& scenario, const SearchOutcome& outcome, std::span<const std::size_t> best)
{
    const RunTable& table = outcome.table;
    std::string text =
        fmt::format("{}, global batch {}, sequence {}: {} simulated, {} fit\n", table.name,
                    scenario.workload.globalBatch, scenario.workload.sequence,
                    formatCount(std::ssize(table.runs), "strategy", "strategies"), fastestFirst(table.runs).size());
    const Strategy& held = scenario.strategy;
    text += fmt::format("  dp, tp, pp and the micro-batch vary; the rest is as given, with cp {}{}\n", held.cp,
                        findBlock<Experts>(scenario.model) != nullptr ? fmt::format(" and ep {}", held.ep) : "");
    for (const auto& [reason, count] : outcome.rejected)
        text += fmt::format("  {} rejected: {}\n", count, reason);
    if (!best.empty())
        return text + fmt::format("\nFastest\n{}\nPareto front\n{}", runsTable(table, best),
                                  runsTable(table, paretoFront(table.runs)));
    const Run& closest = *std::ranges::min_element(table.runs, {}, &Run::peakMemoryBytes);
    return text +
           fmt::format("\nNothing fits. The closest is {}, with {}. Try --zero, --recompute, --cp or more GPUs.\n",
                       describeStrategy(closest), formatBytes(closest.peakMemoryBytes.value_or(0)));
}

[[noreturn]] void refuseEmptySearch(const NamedScenario& named, const SearchOutcome& outcome)
{
    std::string cause =
        fmt::format("no split of {} and a global batch of {} ", formatCount(deviceCount(named.scenario.cluster), "GPU"),
                    named.scenario.workload.globalBatch);
    cause += outcome.rejected.empty() ? "has the fixed values" : "is valid";
    for (const auto& [reason, count] : outcome.rejected)
        cause += fmt::format("; {}", reason);
    throw InputError(named.origin, {}, cause, "Change --gpus or --global-batch, or leave a strategy flag out");
}

std::string run(const Arguments& arguments, Warnings& warnings)
{
    const NamedScenario named = scenarioFrom(readInputs(arguments.operands), arguments, Scope::Grid, warnings);
    const Fixed fixed = fixedBy(arguments);
    const std::size_t top = arguments.count("--top", 1, std::numeric_limits<int>::max()).value_or(defaultTop);

    const auto start = std::chrono::steady_clock::now();
    const SearchOutcome outcome =
        searchGrid(named.scenario, fixed, arguments.count("--threads", 1, mostThreads).value_or(0));
    const Duration elapsed = std::chrono::steady_clock::now() - start;
    const std::vector<Run>& runs = outcome.table.runs;
    if (runs.empty())
        refuseEmptySearch(named, outcome);
    if (const std::optional<JsonNode> path = arguments.find("--out"))
        writeAtomically(path->text(), [&](std::ostream& out) { writeRunCsv(out, outcome.table); });

    std::vector<std::size_t> best = fastestFirst(runs);
    best.resize(std::min(best.size(), top));
    if (!arguments.has(jsonOption.flag))
        return report(named.scenario, outcome, best);
    const auto resultOf = [&](const Run& found) {
        Scenario scenario = withRun(named.scenario, found);
        scenario.strategy.layersPerStage = fixed.layersPerStage;
        return simulate(scenario);
    };
    return searchJson(outcome, best, resultOf, toSeconds(elapsed));
}

} // namespace

Command searchCommand()
{
    return {.name = "search",
            .summary = "Simulate every dp x tp x pp x micro-batch; a strategy flag that is given stays fixed",
            .operands = scenarioOperand,
            .options = withScenarioOptions({jsonOption,
                                            {"--top", "N", "How many of the fastest to list (default 10)"},
                                            {"--out", "RUNS.csv", "Write every simulated strategy"},
                                            {"--threads", "N", "Default: all cores"}}),
            .examples = R"(
  shardscope search --model llama-3.1-70b --gpus 64 --global-batch 256 --zero 1
  shardscope search --model mlp-small --cluster dgx2-v100 --global-batch 4096 --out runs.csv)",
            .run = run};
}

} // namespace shardscope
