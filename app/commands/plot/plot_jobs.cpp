#include "app/cli/scenario_flags.h"
#include "app/cli/search_flags.h"
#include "app/cli/terminal_progress.h"
#include "app/commands/plot/plot.h"
#include "core/base/text.h"
#include "core/calibrate/calibrating.h"
#include "core/plan/validity.h"
#include "core/study/runner.h"
#include "widgets/figures/runs/front_figure.h"
#include "widgets/figures/runs/result_figures.h"
#include "widgets/figures/runs/tradeoff_figure.h"

#include <fmt/format.h>

namespace shardscope {

namespace {

/// Of a scenario's file, if its strategy is valid.
std::optional<Run> savedRunIn(const std::vector<Input>& inputs)
{
    const Input* saved = firstWhere(inputs, holds<Scenario>);
    if (saved == nullptr || !isValid(std::get<Scenario>(saved->contents)))
        return std::nullopt;
    return runOf(simulateStep(std::get<Scenario>(saved->contents)));
}

Drawing drawFront(const SearchRequest& request, const std::vector<Input>& inputs, const Arguments& arguments)
{
    const auto answer =
        std::make_shared<const ServingAnswer>(servingAnswerFrom(request, attachmentsIn(inputs).budget, arguments));
    if (!answer->outcome.isComplete)
        throw std::runtime_error("the search was stopped");
    auto figure = std::make_unique<FrontFigure>();
    figure->setTable({answer, &answer->outcome.table}, answer->goal.limits);
    figure->setCurrent(savedRunIn(inputs));
    if (figure->isEmpty())
        throw InputError({}, "plot search", "no layout fits", "`shardscope search` says how many GPUs would do");
    return {std::move(figure)};
}

} // namespace

Drawing drawSearch(const std::vector<Input>& inputs, const Arguments& arguments, Warnings& warnings)
{
    const SearchRequest request = searchRequestFrom(inputs, arguments, warnings);
    const auto& [scenario, space, options] = request;
    if (serves(scenario))
        return drawFront(request, inputs, arguments);
    for (const std::string_view flag : {firstTokenFlag, perTokenFlag}) {
        if (arguments.has(flag))
            throw InputError({}, flag, "the figure of a static batch has no limits",
                             "Use --filter, or leave --global-batch out to serve");
    }
    RunQuery query = runQueryFrom(arguments);
    query.objective = arguments.choice<Objective>("--objective").value_or(Objective::Throughput);
    query.subset = arguments.choice<Subset>("--subset").value_or(Subset::Fitting);
    query.budget = budgetOf(budgetFlagsIn(arguments.flags, attachmentsIn(inputs).budget), scenario);
    SearchOutcome outcome = search(scenario, space, options, {{}, TerminalProgress::interrupted()});
    if (!outcome.isComplete)
        throw std::runtime_error("the search was stopped");
    if (outcome.table.runs.empty())
        throw InputError({}, "plot search", "the search found no strategy", "`shardscope search` says why");

    const auto listing =
        std::make_shared<const RunListing>(listRuns(std::make_shared<const RunTable>(std::move(outcome.table)), query));
    auto figure = std::make_unique<TradeoffFigure>();
    figure->setScatter({listing, &listing->scatter});
    figure->setCurrent(savedRunIn(inputs));
    return {std::move(figure)};
}

Drawing drawCalibration(std::vector<Input> inputs, const Arguments& arguments, Warnings& warnings)
{
    Request request = partsFrom({}, arguments, warnings);
    // A scenario stands for what the measurements do not say.
    std::optional<Scenario> scenario;
    if (const Input* saved = firstWhere(inputs, holds<Scenario>))
        scenario = std::get<Scenario>(saved->contents);
    std::erase_if(inputs, holds<Scenario>);
    const Measurements measurements = measurementsIn(inputs, warnings);
    if (scenario && !request.cluster)
        request.cluster = scenario->cluster;
    if (scenario && !request.model && namesNoPreset(measurements))
        request.model = scenario->model;
    TerminalProgress bar;
    return {calibrationFigureOf(calibrate(measurements, request, "calibration", warnings, bar.showing("Fitting")))};
}

Drawing drawStudy(const std::vector<Input>& inputs, const Arguments& arguments, Warnings& warnings)
{
    if (inputs.size() != 1 || !holds<StudyText>(inputs.front()))
        throw InputError({}, "plot study", "one study must be named", "Give its YAML file");
    Study study = readStudy(std::filesystem::path(inputs.front().path), warnings);
    const auto nameOf = [](const StudyFigure& figure) { return std::filesystem::path(figure.name).stem().string(); };
    const std::string names = joined(mapped(study.figures, nameOf), ", ");
    std::erase_if(study.figures,
                  [&](const StudyFigure& figure) { return nameOf(figure) != arguments.text("--figure"); });
    if (study.figures.empty())
        throw InputError(inputs.front().path, "--figure", "it must name a figure of the study", "Use one of " + names);

    std::shared_ptr<const FigureData> found;
    const StudyRun how{
        .folder = arguments.required("--results", "results"),
        .draw = [&](const std::shared_ptr<const FigureData>& data, const auto&, const auto&) { found = data; },
        .stop = TerminalProgress::interrupted()};
    const StudyStep last = runStudy(study, how).back();
    if (!found)
        throw InputError(inputs.front().path, last.name, last.detail, "`shardscope run` says how each job went");
    return {figureOf(found)};
}

} // namespace shardscope
