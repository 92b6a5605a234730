#include "core/explore/scenario_report.h"

#include "core/search/search.h"

#include <fmt/format.h>

namespace shardscope {

ScenarioReport reportOn(const Scenario& scenario, const Attachments& attachments, const std::stop_token& stop)
{
    requireValid(scenario);
    ScenarioReport report;
    report.attachments = attachments;
    report.evaluation = std::make_shared<const Evaluation>(scenario);
    report.advice = adviceOn(scenario, stop);
    report.grid = std::make_shared<const RunTable>(searchGrid(scenario, 0, {{}, stop}).table);
    if (!attachments.pins.empty())
        report.comparison = comparisonOf(attachments, scenario);
    report.notes = report.comparison.notes;

    const auto attempt = [&](std::string_view figure, const auto& work) {
        try {
            work();
        } catch (const InputError& error) {
            report.notes.push_back(fmt::format("There is no {} figure: {}", figure, error.what()));
        }
    };
    attempt("sweep", [&] {
        report.sweep = std::make_shared<const KnobSweep>(
            sweepOf(sweepRequestOf(attachments.flagsOf("sweep")), scenario, attachments.pins, stop));
    });
    // The rest are over batches, which a server does not have.
    if (serves(scenario))
        return report;
    for (const ResultFigure kind : {ResultFigure::Speedup, ResultFigure::Scaling, ResultFigure::Batch}) {
        attempt(keyOf(kind), [&] {
            const FigureRequest request{.kind = kind};
            const auto runs = std::make_shared<const RunTable>(runsFor(request, scenario, {}, stop));
            report.results.emplace_back(kind, std::make_shared<const FigureData>(analyse(runs, request, stop)));
        });
    }
    return report;
}

} // namespace shardscope
