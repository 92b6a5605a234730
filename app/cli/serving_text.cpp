#include "app/cli/serving_text.h"

#include "app/cli/result_text.h"
#include "core/step/serving_words.h"
#include "core/step/uncertainty.h"
#include "core/step/verdict.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

std::string describeRequestShape(const Scenario& scenario)
{
    const Workload& workload = scenario.workload;
    const int cached = cachedTokensOf(scenario);
    const int drafts = workload.serving.draftTokens;
    return listed({"serving with " + scenario.stack.name,
                   fmt::format("prompts of {}{}", formatGrouped(workload.sequence),
                               cached > 0 ? fmt::format(" ({} cached)", formatGrouped(cached)) : ""),
                   "answers of " + formatGrouped(workload.newTokens),
                   drafts > 0 ? fmt::format("{} at {}", formatCount(drafts, "draft token"),
                                            formatPercent(workload.serving.acceptance))
                              : ""});
}

std::string plansTable(const RunTable& table, const Rows& rows)
{
    return alignAllButLast(servingTableOf(table, rows), 0);
}

} // namespace

TextRows servingRowsOf(const Result& result, const SteadyState& state, const Budget& budget)
{
    const Scenario& scenario = result.scenario;
    const Run run = runOf(result);
    const ServedRates rates = ratesOf(run);
    TextRows rows{
        {"Workload", describeRequestShape(scenario)},
        {"Layout", describeLayout(run)},
        {"Requests", describeRequests(result, state)},
        {"First token", formatDuration(result.totals.tokens.first)},
        {"Per token",
         fmt::format("{} ({}), or {} tokens/s per user", formatDuration(result.totals.tokens.each),
                     describeTimeRange(rates.tokenSeconds, spreadOf(scenario)), formatNumber(rates.tokensPerSPerUser))},
        {"Throughput", fmt::format("{} new tokens/s, {} per GPU, {} requests/s",
                                   formatCompact(rates.requestsPerS * result.plan.newTokens),
                                   formatCompact(rates.tokensPerSPerGpu), formatCompact(rates.requestsPerS))}};
    if (budget.pricePerGpuHour > 0)
        rows.push_back(
            {"Cost", formatNumber(rates.costOfMillionTokens(budget.pricePerGpuHour)) + " for a million new tokens"});
    rows.push_back({"Step below", fmt::format("{} for {}", formatDuration(result.stepTime()),
                                              describe(state.rhythm.steps[state.shownStep()].mix))});
    return rows;
}

std::string servingSearchReport(const ServingAnswer& answer, const Scenario& scenario)
{
    const RunTable& table = answer.outcome.table;
    const Findings& findings = answer.summary.findings;
    std::string text = fmt::format("{}, {}: {} simulated\n\n{}\n", table.name, describeRequestShape(scenario),
                                   formatCount(std::ssize(table.runs), "plan"), joined(describe(answer), "\n"));
    if (findings.best.empty())
        return text;
    if (const std::string unchecked = describeUnchecked(withRun(scenario, table.runs[findings.best.front()]));
        !unchecked.empty())
        text += unchecked + '\n';
    return text + fmt::format("\nBest of each layout\n{}\nFront{}\n{}", plansTable(table, findings.best),
                              describeShown(findings.front), plansTable(table, evenlyPicked(findings.front)));
}

std::string servingScoreTable(const ServingScore& score)
{
    TextRows rows{{"Source", "Runs"}};
    const auto add = [&](std::string name, std::string runs, const ServingErrors& errors) {
        TextRow& row = rows.emplace_back(TextRow{std::move(name), std::move(runs)});
        for (const ServedFigure figure : allOf<ServedFigure>())
            row.push_back(errors[figure] ? formatPercent(errors[figure].value_or(0)) : "");
    };
    for (const ServedFigure figure : allOf<ServedFigure>())
        rows.front().emplace_back(labelOf(figure));
    for (const ServingScore::Source& source : score.sources)
        add(source.name, std::to_string(source.runs), source.errors);
    add("Mean error", "", score.errors);
    return score.errors == ServingErrors() ? "" : '\n' + alignColumns(rows, 1);
}

} // namespace shardscope
