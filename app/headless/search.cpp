#include "app/cli/result_text.h"
#include "app/cli/scenario_flags.h"
#include "app/cli/search_flags.h"
#include "app/cli/serving_text.h"
#include "app/cli/terminal_progress.h"
#include "core/base/text.h"
#include "core/formats/tables/run_csv.h"
#include "core/open/edits.h"
#include "core/output/reports.h"
#include "core/settings/knobs.h"
#include "core/step/verdict.h"
#include "core/syntax/input_guard.h"
#include "core/syntax/text_file.h"
#include "core/trainers/launch.h"
#include "core/trainers/trainer_rules.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

std::string runsTable(const RunTable& table, std::span<const std::size_t> order, bool sizesDiffer)
{
    using enum RunColumn;
    std::vector columns{Style, StepTime, TimeSpread, Throughput, Mfu, Memory, MemorySpread, RunColumn::Fit};
    const bool generates = !order.empty() && numberAt(table.runs[order.front()], PerToken).has_value();
    const bool namesTrainers = std::ranges::any_of(table.runs, [](const Run& run) { return !run.trainers().empty(); });
    for (const auto& [column, isShown] : {std::pair(FirstToken, generates),
                                          {PerToken, generates},
                                          std::pair(Days, table.budget.tokens > 0),
                                          {Cost, table.budget.pricePerGpuHour > 0},
                                          {columnOf(SettingId::Gpus), sizesDiffer},
                                          {columnOf(SettingId::GlobalBatch), sizesDiffer}}) {
        if (isShown)
            columns.push_back(column);
    }
    if (namesTrainers)
        columns.push_back(Trainers);
    TextRows rows(order.size() + 1);
    for (const RunColumn column : columns) {
        rows.front().emplace_back(labelOf(column));
        for (std::size_t row = 0; row < order.size(); ++row) {
            const std::string cell = textAt(table.runs[order[row]], column, table.budget);
            rows[row + 1].push_back(cell.empty() && column == Trainers ? "none" : cell);
        }
    }
    rows.front().emplace_back("Strategy");
    for (std::size_t row = 0; row < order.size(); ++row)
        rows[row + 1].push_back(describeInFull(table.runs[order[row]]));
    return alignAllButLast(std::move(rows), 1);
}

std::string describeShortList(std::span<const ListedPlan> plans, const Budget& budget)
{
    std::string text;
    for (std::size_t place = 0; place < plans.size(); ++place) {
        const ListedPlan& plan = plans[place];
        const TrainerSet trainers = plan.run.trainers();
        const std::string more = listed({trainers.empty() ? "" : describeStarters(trainers),
                                         plan.twins.empty() ? "" : formatCount(std::ssize(plan.twins), "near twin")});
        for (const std::string& line : {titleOf(plan, place), "   " + describeFigures(plan.run, budget),
                                        "   " + plan.trade, "   " + more, "   " + describeUnchecked(plan.scenario)})
            text += trimmed(line).empty() ? "" : line + '\n';
    }
    return text;
}

/// The winner with these changes, as in "tp=8 schedule=gpipe".
Scenario changed(Scenario scenario, const JsonNode& changes)
{
    const std::string text = changes.text();
    for (const std::string_view change : wordsOf(text)) {
        const std::size_t equals = change.find('=');
        if (equals == std::string_view::npos)
            changes.fail("each change is a setting and its value", "Write \"tp=8 schedule=gpipe\"");
        const Knob knob = knobNamed(scenario, change.substr(0, equals));
        scenario = withKnob(scenario, knob.key,
                            JsonNode::ofFlag("--why-not", change.substr(equals + 1)).valueIn(knob.domain()));
    }
    return scenario;
}

/// `lead` comes before the tables.
std::string report(const Scenario& scenario, const SearchSpace& space, const SearchOutcome& outcome,
                   const SearchSummary& summary, Objective objective, const std::string& lead)
{
    const RunTable& table = outcome.table;
    const Findings& findings = summary.findings;
    const std::vector<int> batches = space.allowed[SettingId::GlobalBatch].among({});
    std::string text = fmt::format("{}, global batch {}, sequence {}: {}\n", table.name,
                                   batches.size() > 1 ? fmt::format("{} to {}", batches.front(), batches.back())
                                                      : std::to_string(scenario.workload.globalBatch),
                                   scenario.workload.sequence, describeCounts(table, findings));
    TextRows rejected;
    for (const auto& [reason, count] : outcome.rejected.byReason())
        rejected.push_back({std::string(reason), formatGrouped(count)});
    const std::string counts = rejected.empty() ? "" : "\nNot simulated\n" + alignColumns(rejected, 1);
    if (findings.best.empty())
        return text + counts + '\n' + describeNoFit(table, summary) + '\n';

    const bool sizesDiffer = batches.size() > 1 || space.allowed[SettingId::Gpus].among({}).size() > 1;
    if (newTokensOf(scenario) > 1)
        text += "This is one static batch. To plan a server, add --batching continuous.\n";
    text += "\nShort list\n" + lead;
    if (const std::string gain = describeGain(table, findings); !gain.empty())
        text += '\n' + gain + '\n';

    return text +
           fmt::format("\n{}\n{}\nBest of each style\n{}\nPareto front{}\n{}", labelOf(objective),
                       runsTable(table, findings.best, sizesDiffer),
                       runsTable(table, findings.bestOfStyles, sizesDiffer), describeShown(findings.front),
                       runsTable(table, evenlyPicked(findings.front), sizesDiffer)) +
           counts;
}

Budget budgetFrom(const Arguments& arguments, const Flags& saved, const Scenario& scenario, Objective objective)
{
    const Arguments all{{}, budgetFlagsIn(arguments.flags, saved)};
    if (objective == Objective::Cost)
        all.required("--price", "2.50");
    if (all.has("--price") || objective == Objective::Days)
        all.required("--tokens", "2T");
    return budgetOf(all.flags, scenario);
}

void writeFiles(const Arguments& arguments, const Scenario& scenario, const SearchSpace& space, const RunTable& table,
                const Rows& best, Warnings& warnings)
{
    if (const std::optional<JsonNode> path = arguments.find("--out"))
        writeAtomically(path->text(), [&](std::ostream& out) { writeRunCsv(out, table); });
    const std::optional<JsonNode> path = arguments.find("--slurm");
    if (path && best.empty())
        warnings.push_back(located(path->text(), {}, "is not written, since nothing fits"));
    else if (path && space.trainer)
        writeAtomically(path->text(), slurmArrayOf(scenario, table, best, *space.trainer));
}

std::string runServingSearch(const SearchRequest& request, const Flags& saved, const Arguments& arguments,
                             Warnings& warnings)
{
    const auto start = std::chrono::steady_clock::now();
    std::optional<TerminalProgress> progress(std::in_place);
    const ServingAnswer answer = servingAnswerFrom(request, saved, arguments);
    progress.reset();
    const Duration elapsed = std::chrono::steady_clock::now() - start;
    if (!answer.outcome.isComplete)
        warnings.emplace_back("the search was stopped early, so better plans may exist");
    if (const std::optional<JsonNode> path = arguments.find("--out"))
        writeAtomically(path->text(),
                        [&](std::ostream& out) { writeServingCsv(out, answer.outcome.table, answer.goal.limits); });
    return arguments.has(jsonOption.flag) ? servingSearchJson(answer, request.scenario, toSeconds(elapsed), warnings)
                                          : servingSearchReport(answer, request.scenario);
}

/// A static batch is searched in full, so its limits can be applied afterwards.
void keepWithinLimits(RunTable& table, const Scenario& scenario, const Arguments& arguments)
{
    const LatencyLimits limits = servingGoalOf(arguments.flags).limits;
    if (!limits.any())
        return;
    const bool hadRuns = !table.runs.empty();
    std::erase_if(table.runs, [&](const Run& run) { return !limits.areKeptBy(run); });
    if (hadRuns && table.runs.empty())
        throw InputError(scenario.model.name, {},
                         fmt::format("no strategy for this batch keeps within {}", describe(limits)),
                         "Use a smaller batch, or leave --global-batch out to serve");
}

std::string runSearch(const Arguments& arguments, Warnings& warnings)
{
    const std::vector<Input> inputs = readOperands(arguments);
    const SearchRequest request = searchRequestFrom(inputs, arguments, warnings);
    const Scenario& scenario = request.scenario;
    const SearchSpace& space = request.space;
    const SearchOptions& options = request.options;
    if (arguments.has("--slurm") && !space.trainer)
        throw InputError({}, "--slurm", "it needs one trainer to write for", "Add it, as in --for megatron");
    for (const std::string_view flag : {"--out", "--slurm"}) {
        if (const std::optional<JsonNode> path = arguments.find(flag))
            InputGuard::requireUnread(path->text());
    }
    if (serves(scenario))
        return runServingSearch(request, attachmentsIn(inputs).budget, arguments, warnings);
    const Objective objective = arguments.choice<Objective>("--objective").value_or(Objective::Throughput);

    const Budget budget = budgetFrom(arguments, attachmentsIn(inputs).budget, scenario, objective);

    std::optional<TerminalProgress> progress(std::in_place);
    const auto showProgress = [&bar = *progress](const SearchOutcome& soFar, double done) {
        if (bar.isDue())
            bar.show(done, fmt::format("{} simulated; Ctrl+C keeps them", formatGrouped(std::ssize(soFar.table.runs))));
    };
    const auto start = std::chrono::steady_clock::now();
    SearchOutcome outcome = search(scenario, space, options, {showProgress, TerminalProgress::interrupted()});
    const Duration elapsed = std::chrono::steady_clock::now() - start;
    outcome.table.budget = budget;
    keepWithinLimits(outcome.table, scenario, arguments);
    SearchSummary summary = summarise(outcome, objective, options.ranked);
    lookForMoreGpus(summary, outcome, scenario, space, options, TerminalProgress::interrupted());
    progress.reset();

    if (outcome.table.runs.empty() && !outcome.isComplete)
        throw std::runtime_error("the search was stopped before it found anything");
    if (outcome.table.runs.empty() && !foundNoFit(outcome, summary))
        throw InputError(scenario.model.name, {}, describeEmptySearch(outcome.rejected),
                         outcome.rejected.unstartable + outcome.rejected.tooLargeForTrainers > 0
                             ? "Leave a strategy flag out, or add --for any"
                             : "Leave a strategy flag out, or change --gpus or --global-batch");
    if (!outcome.isComplete)
        warnings.emplace_back("the search was stopped early, so better strategies may exist");
    if (const auto mismatch = space.trainer ? describeMismatch(scenario.stack, *space.trainer) : std::nullopt)
        warnings.push_back(*mismatch);
    writeFiles(arguments, scenario, space, outcome.table, summary.findings.best, warnings);
    const std::vector<ListedPlan> plans = shortListOf(scenario, outcome.table, objective);
    const std::optional<JsonNode> changes = plans.empty() ? std::nullopt : arguments.find("--why-not");
    const std::string against =
        changes ? whyNot(changed(plans.front().scenario, *changes), plans.front().scenario) : "";
    if (!arguments.has(jsonOption.flag))
        return report(scenario, space, outcome, summary, objective,
                      describeShortList(plans, budget) +
                          (changes ? fmt::format("\nWhy not {}? {}\n", changes->text(), against) : ""));
    const auto resultOf = [&](const Run& found) { return simulateStep(withRun(scenario, found)); };
    return searchJson(outcome, summary, objective, resultOf, toSeconds(elapsed), warnings, plans, against);
}

} // namespace

Command searchCommand()
{
    return {.name = "search",
            .summary = "Find the best strategies; a strategy flag fixes or bounds its setting: 8, 2,4,8 or 2..8",
            .operands = scenarioOperand,
            .options = withScenarioOptions(
                withBudgetOptions({jsonOption,
                                   objectiveOption,
                                   {"--why-not", "CHANGES",
                                    "Explain the first of the short list with these changes, such as \"tp=8 zero=3\""},
                                   headroomOption,
                                   {"--top", "N", "How many of the best to list (default 10)"},
                                   firstTokenOption,
                                   perTokenOption,
                                   requestRateOption,
                                   stagePlansOption,
                                   trainerOption,
                                   {"--slurm", "FILE", "With --for: write a Slurm array that runs the --top best"},
                                   exhaustiveOption,
                                   {"--out", "RUNS.csv", "Write every simulated strategy"},
                                   {"--threads", "N", "Default: all cores"}}),
                Scope::Grid),
            .examples = R"(
  shardscope search --model llama-3.1-70b --gpus 64 --global-batch 256
  shardscope search --model llama-3.1-70b --gpus 64 --global-batch 256 --tp ..8 --schedule 1f1b,interleaved --offload none
  shardscope search --model llama-3.1-8b --gpus 8..64 --global-batch 256 --objective cost --tokens 2T --price 2.5
  shardscope search --model llama-3.1-70b --gpus 64 --global-batch 256 --for megatron --top 5 --slurm best.sbatch
  shardscope search --model llama-2-13b --cluster dgx-h100:8+dgx-a100:16 --global-batch 192
  shardscope search --model profiles --cluster clusterfile.json --hostfile hostfile --global-batch 128
  shardscope search --model llama-3.1-70b --gpus 8 --new-tokens 512 --max-first-token 2s --max-per-token 50ms --price 2.5
  shardscope search --model mlp-small --cluster dgx2-v100 --global-batch 4096 --out runs.csv

A range of GPUs or batches doubles, or takes a step: 256..1024:128. "any" frees a setting that is narrowed by default.)",
            .run = runSearch,
            .outputs = {"--out", "--slurm"}};
}

} // namespace shardscope
