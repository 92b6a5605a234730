#include "core/explore/comparison.h"

#include "core/base/ranges.h"
#include "core/explore/budget_flags.h"
#include "core/plan/validity.h"
#include "core/runs/run_columns.h"
#include "core/settings/differences.h"
#include "core/syntax/csv.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

std::shared_ptr<const Evaluation> evaluationOf(const Scenario& scenario, const Comparison& earlier)
{
    for (const Contender& contender : earlier.contenders) {
        if (contender.evaluation->result.scenario == scenario)
            return contender.evaluation;
    }
    return std::make_shared<const Evaluation>(scenario);
}

std::string cellOf(Metric metric, const Readings& own, const Readings& baseline)
{
    std::string text = own.has(metric) ? formatMetric(metric, own.values[metric]) : "";
    if (metric == Metric::StepTime || metric == Metric::Memory)
        text += fmt::format(" ±{:.0f}%", 100 * (metric == Metric::Memory ? own.spread.memory : own.spread.time));
    if (metric == Metric::Throughput)
        text += fmt::format(" {}", own.throughputUnit);
    if (const std::string change = formatChange(metric, own, baseline); &own != &baseline && !change.empty())
        text += fmt::format(" ({})", change);
    return metric == Metric::Memory && own.fit != Fit::Fits ? fmt::format("{}, {}", text, labelOf(own.fit)) : text;
}

/// The days, the cost and the goodput, as far as the budget gives them.
void addBudgetRows(std::vector<ComparisonRow>& rows, const Comparison& comparison)
{
    std::array added{ComparisonRow{"Days", {}, {}}, ComparisonRow{"Cost", {}, {}}, ComparisonRow{"Goodput", {}, {}}};
    for (const Contender& contender : comparison.contenders) {
        const Result& result = contender.evaluation->result;
        const Budget budget = budgetOf(comparison.budget, result.scenario);
        added[0].cells.push_back(textAt(runOf(result), RunColumn::Days, budget));
        added[1].cells.push_back(textAt(runOf(result), RunColumn::Cost, budget));
        added[2].cells.push_back(
            budget.tokens > 0 ? formatPercent(goodputOf(budget.failures, deviceCount(result.scenario.cluster)).share)
                              : "");
    }
    std::ranges::copy_if(added, std::back_inserter(rows),
                         [](const ComparisonRow& row) { return !std::ranges::all_of(row.cells, &std::string::empty); });
}

} // namespace

std::vector<Pin> namedWith(std::vector<Pin> pins, const Scenario& current)
{
    if (!hasItem(pins, current, &Pin::scenario))
        pins.push_back({{}, current});
    std::vector<Scenario> scenarios = mapped(pins, &Pin::scenario);
    const std::vector<std::string> names = distinguishingNames(scenarios);
    for (std::size_t index = 0; index < pins.size(); ++index)
        pins[index].name = pins[index].name.empty() ? names[index] : pins[index].name;
    return pins;
}

Comparison comparisonOf(const Attachments& attachments, const Scenario& current, const Comparison& earlier)
{
    Comparison comparison;
    comparison.budget = attachments.budget;
    const std::vector<Pin> all = namedWith(attachments.pins, current);
    for (std::size_t index = 0; index < all.size(); ++index) {
        const auto& [name, scenario] = all[index];
        if (const std::vector<Violation> broken = violations(scenario); !broken.empty()) {
            comparison.notes.push_back(fmt::format("{} is left out: {}", name, broken.front().cause));
            continue;
        }
        try {
            // A budget that cannot be read is told of here, and not when the table is drawn.
            budgetOf(comparison.budget, scenario);
            comparison.contenders.push_back({name, evaluationOf(scenario, earlier),
                                             index < attachments.pins.size() ? std::optional(index) : std::nullopt});
            if (attachments.baseline == index)
                comparison.baseline = comparison.contenders.size() - 1;
        } catch (const InputError& error) {
            comparison.notes.push_back(fmt::format("{} is left out: {}", name, error.what()));
        }
    }
    return comparison;
}

std::vector<ComparisonRow> tableOf(const Comparison& comparison)
{
    const std::vector<Contender>& contenders = comparison.contenders;
    std::vector<Scenario> scenarios =
        mapped(contenders, [](const Contender& contender) { return contender.evaluation->result.scenario; });

    std::vector<ComparisonRow> rows;
    for (Difference& difference : differencesOf(scenarios))
        rows.push_back({std::move(difference.label), std::move(difference.texts), {}});
    for (const Metric metric : allOf<Metric>()) {
        if (std::ranges::none_of(
                contenders, [&](const Contender& contender) { return contender.evaluation->readings.has(metric); }))
            continue;
        ComparisonRow& row = rows.emplace_back(ComparisonRow{std::string(labelOf(metric)), {}, metric});
        for (const Contender& contender : contenders)
            row.cells.push_back(
                cellOf(metric, contender.evaluation->readings, contenders[comparison.baseline].evaluation->readings));
    }
    addBudgetRows(rows, comparison);
    return rows;
}

Timeline stackedTimelinesOf(const Comparison& comparison)
{
    Timeline stacked;
    for (const Contender& contender : comparison.contenders) {
        const std::size_t first = stacked.devices.size();
        const Readings& readings = contender.evaluation->readings;
        append(stacked, *contender.evaluation->timeline, {});
        stacked.devices[first].heading =
            fmt::format("{}: {}{}", contender.name, formatDuration(contender.evaluation->result.stepTime()),
                        readings.fits ? "" : ", does not fit");
    }
    return stacked;
}

void writeComparisonCsv(std::ostream& out, const Comparison& comparison)
{
    CsvWriter csv(out);
    csv.text("name").text("step_time_s").text("samples_per_s").text("mfu").text("peak_memory_bytes").text("fits");
    for (const std::string_view bar : {"serialized", "overlapped"}) {
        for (const TimeCategory kind : reportedCategories())
            csv.text(fmt::format("{}_{}_s", bar, keyOf(kind)));
    }
    csv.text("attention_s").endRow();
    for (const Contender& contender : comparison.contenders) {
        const auto& [result, bars, readings, timeline] = *contender.evaluation;
        csv.text(contender.name).number(toSeconds(result.stepTime())).number(result.samplesPerS()).number(result.mfu());
        csv.number(result.peakMemoryBytes()).number(result.fits() ? 1 : 0);
        for (const CategoryTimes* bar : {&bars.serialized, &bars.overlapped}) {
            for (const TimeCategory kind : reportedCategories())
                csv.number(toSeconds(reportedTime(*bar, kind)));
        }
        csv.number(toSeconds(bars.serialized[TimeCategory::Attention])).endRow();
    }
}

} // namespace shardscope
