#include "app/cli/result_text.h"
#include "app/cli/scenario_flags.h"
#include "app/commands/plot/plot_results.h"
#include "app/commands/plot/plot_trace.h"
#include "app/commands/plot/plot_window.h"
#include "app/window/application.h"
#include "core/explore/sweep_request.h"
#include "core/open/synthesis.h"
#include "core/plan/validity.h"
#include "core/presets/scenario_file.h"
#include "core/search/search.h"
#include "core/syntax/input_guard.h"
#include "core/syntax/text_file.h"
#include "widgets/export/export.h"
#include "widgets/figures/runs/result_figures.h"
#include "widgets/figures/runs/tradeoff_figure.h"
#include "widgets/figures/step/compare_figure.h"
#include "widgets/figures/step/profile_figure.h"
#include "widgets/figures/step/step_figures.h"
#include "widgets/figures/step/sweep_figure.h"

#include <QApplication>

namespace shardscope {
namespace {

std::unique_ptr<Figure> gridFigure(std::span<const Input> inputs, const Arguments& arguments, Warnings& warnings)
{
    for (const std::string_view flag : {"--memory-limit", "--filter", "--subset", "--color-by", "--json"}) {
        if (arguments.has(flag))
            throw InputError({}, flag, "with a tradeoff, the flag is for runs from a file",
                             "`shardscope search --out` writes one");
    }
    auto figure = std::make_unique<TradeoffFigure>();
    // With a degree flag the defaults are those of that one strategy, as in `simulate`.
    const NamedScenario named =
        scenarioFrom(inputs, arguments, namesDegree(arguments) ? Scope::OneStrategy : Scope::Grid, warnings);
    figure->setTable(std::make_shared<RunTable>(searchGrid(named.scenario).table), objectiveFrom(arguments));
    if (named.namesStrategy || figure->isEmpty())
        requireValid(named.scenario, named.origin);
    if (named.namesStrategy)
        figure->setCurrent(runOf(simulate(named.scenario)));
    return figure;
}

/// The first cell that the flags allow. A model without profiles gets those of the roofline model.
std::unique_ptr<Figure> profileFigure(std::span<const Input> inputs, const Arguments& arguments, Warnings& warnings)
{
    const Scenario scenario = settingFrom(inputs, arguments, warnings);
    const std::optional<JsonNode> device = arguments.find("--device");
    const std::optional<int> tp = arguments.count("--tp", 1, maxDerivedTp);
    const std::optional<int> batch = arguments.count("--micro-batch", 1, maxDerivedBatch);
    const Derivation roofline{.maxBatch = std::max(usualProfiledSize, batch.value_or(1)),
                              .maxTp = std::max(usualProfiledSize, tp.value_or(1))};
    const auto model = std::make_shared<const Model>(
        scenario.model.profiles.empty() ? synthesise(scenario, roofline, {}, {}, warnings).model : scenario.model);
    const auto cell = std::ranges::find_if(model->profiles, [&](const ProfileCell& other) {
        return other.tp == tp.value_or(other.tp) && other.batch == batch.value_or(other.batch) &&
               (!device || namesDevice(other.device, device->text()));
    });
    if (cell == model->profiles.end())
        throw InputError(model->name, {}, "no profile has this --device, --tp and --micro-batch",
                         "`shardscope inspect` lists the cells");
    auto figure = std::make_unique<ProfileFigure>();
    figure->setCell(model, cell - model->profiles.begin());
    return figure;
}

std::unique_ptr<Figure> pinsFigure(Plot plot, std::span<const Input> inputs, const Arguments& arguments,
                                   Warnings& warnings)
{
    const auto [scenario, attachments] = pinnedScenarioFrom(inputs, arguments, warnings);
    if (plot == Plot::OfSweep) {
        const SweepRequest request = sweepRequestOf(arguments.flags);
        const auto sweep = std::make_shared<const KnobSweep>(sweepOf(request, scenario, attachments.pins));
        auto figure = std::make_unique<SweepFigure>(sweep, request.result);
        if (figure->isEmpty())
            throw InputError({}, "--vary", "no value gives this result; " + figure->subtitle().toStdString(),
                             "Give other --values, or another --result");
        return figure;
    }
    const Comparison comparison = comparisonOf(attachments, scenario);
    warnings.insert(warnings.end(), comparison.notes.begin(), comparison.notes.end());
    return plot == Plot::OfTimelines ? timelinesFigureOf(comparison) : std::make_unique<CompareFigure>(comparison);
}

Drawing draw(Plot plot, std::vector<Input> inputs, const Arguments& arguments, Warnings& warnings)
{
    const bool hasRuns = std::ranges::any_of(inputs, [](Input& input) { return runsIn(input) != nullptr; });
    if (plot <= Plot::OfBatch && (plot != Plot::OfTradeoff || hasRuns)) {
        const auto found = std::make_shared<const FigureData>(
            resultsFrom(static_cast<ResultFigure>(plot), std::move(inputs), arguments, warnings));
        return {figureOf(found),
                arguments.has(jsonOption.flag) ? figureJson(*found, warnings) : describeFigure(*found)};
    }
    if (plot == Plot::OfProfile)
        return {profileFigure(inputs, arguments, warnings)};
    if (plot == Plot::OfTradeoff)
        return {gridFigure(inputs, arguments, warnings)};
    if (std::ranges::any_of(inputs, holds<Trace>))
        return drawTrace(plot, std::move(inputs), arguments, warnings);
    if (plot >= Plot::OfComparison)
        return {pinsFigure(plot, inputs, arguments, warnings)};
    const auto kind = static_cast<StepFigure>(static_cast<int>(plot) - static_cast<int>(Plot::OfTimeline));
    return {figureOf(kind, Evaluation(validScenarioFrom(inputs, arguments, warnings)), arguments.flags)};
}

std::string savedText(Plot plot, std::span<const Input> inputs, const Arguments& arguments)
{

    Warnings givenAlready;
    auto [scenario, attachments] = pinnedScenarioFrom(inputs, arguments, givenAlready);
    attachments.figures[std::string(keyOf(plot))] = figureFlagsIn(plot, arguments.flags);
    return scenarioText(scenario, attachments);
}

std::string runPlot(const Arguments& given, Warnings& warnings)
{
    if (given.operands.empty())
        throw InputError({}, "plot", "no kind of figure is named", "Begin with one of " + keyList(enumNames<Plot>));
    const auto plot = static_cast<Plot>(JsonNode::ofFlag("plot", given.operands.front()).choice(enumNames<Plot>));
    requireOwnFlags(plot, given);
    const std::string& out = given.required("--out", "figure.png");
    if (exportFormatOf(out) != ExportFormat::Png && plot == Plot::OfWindow)
        throw InputError(out, "extension", "a picture of the window is a bitmap", "End the name with .png");

    std::vector<Input> inputs = plotInputsFrom(given);

    const std::unique_ptr<QApplication> application = startApplication(DisplayUse::None);
    if (plot == Plot::OfWindow) {
        exportImage(pictureOfWindow(std::move(inputs), given, warnings), out);
        return {};
    }
    const Arguments arguments = withSavedFlags(plot, given, inputs);
    const std::optional<JsonNode> savePath = arguments.find("--save");
    const std::string saved = savePath ? savedText(plot, inputs, arguments) : "";
    InputGuard::requireUnread(out);
    if (savePath) {
        allowSavingOver(inputs);
        InputGuard::requireUnread(savePath->text());
    }
    const Drawing drawing = draw(plot, std::move(inputs), arguments, warnings);
    const Warnings remarks = exportFigure(*drawing.figure, out, arguments.flags);
    warnings.insert(warnings.end(), remarks.begin(), remarks.end());
    if (savePath)
        writeAtomically(savePath->text(), saved);
    return drawing.remark;
}

} // namespace

Command plotCommand()
{
    return {.name = "plot",
            .summary = "Draw a figure: timeline, breakdown, memory, memory-time, mesh, compare, timelines, sweep, "
                       "profile, tradeoff, speedup, accuracy, scaling, batch, or the window",
            .operands = {"KIND", "",
                         "The figure, then a scenario's files, or results, or traces; a scenario and traces are drawn "
                         "side by side"},
            .options = withScenarioOptions(plotOptions()),
            .examples = R"(
  shardscope plot timeline --model gpt3-13b --tp 2 --pp 4 --microbatches 8 --color-by pass --out pipeline.pdf
  shardscope plot timelines plan.json --pin schedule=gpipe,1f1b,zb-h1 --size one-column --font serif --out three.pdf
  shardscope plot sweep plan.json --vary tp --result mfu --out sweep.svg
  shardscope plot tradeoff --model llama-3.1-8b --gpus 16 --global-batch 128 --out tradeoff.svg
  shardscope plot timeline plan.json rank0.json.gz rank1.json.gz --out side-by-side.png
  shardscope plot tradeoff runs.csv --out tradeoff.png
  shardscope plot speedup runs.csv --memory-limit 28GB --out speedup.pdf
  shardscope plot accuracy simulated.csv --measured real.csv --out accuracy.png
  shardscope plot scaling --model gpt3-xl --gpus 1..16 --out scaling.svg
  shardscope plot batch benchmarks --model bert-large-cased --out batch.pdf
  shardscope plot accuracy --quantity memory --out accuracy.pdf
  shardscope plot profile profiles --tp 2 --micro-batch 4 --out profile.svg
  shardscope plot window --size 1366x768 --out window.png)",
            .run = runPlot,
            .outputs = {"--out", "--save"}};
}

} // namespace shardscope
