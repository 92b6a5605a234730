#include "app/cli/result_text.h"
#include "app/cli/scenario_flags.h"
#include "app/commands/plot/plot.h"
#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/explore/budget_flags.h"
#include "core/explore/knob_sweep.h"
#include "core/open/synthesis.h"
#include "core/output/reports.h"
#include "core/plan/validity.h"
#include "core/search/search.h"
#include "widgets/figures/runs/clusters_figure.h"
#include "widgets/figures/runs/degrees_figure.h"
#include "widgets/figures/runs/front_figure.h"
#include "widgets/figures/runs/result_figures.h"
#include "widgets/figures/runs/tradeoff_figure.h"
#include "widgets/figures/step/compare_figure.h"
#include "widgets/figures/step/profile_figure.h"
#include "widgets/figures/step/step_figures.h"
#include "widgets/figures/step/sweep_figure.h"
#include "widgets/figures/teaching/schedule_figure.h"

#include <fmt/format.h>

#include <ranges>

namespace shardscope {
namespace {

std::string withBudgetFlags(std::string flags)
{
    for (const BudgetFlag& one : budgetFlags())
        flags.append(" ").append(one.flag);
    return flags;
}

struct NamedGrid {
    Scenario scenario;
    std::shared_ptr<const RunTable> table;
    std::optional<Run> current; ///< where the flags name a strategy
};

NamedGrid gridFrom(std::span<const Input> inputs, const Arguments& arguments, Warnings& warnings)
{
    // With a degree flag the defaults are those of that one strategy, as in `simulate`.
    Request request = requestFrom(inputs, arguments, warnings);
    request.scope = request.statesDegree() ? Scope::OneStrategy : Scope::Grid;
    const Scenario scenario = resolveFlags(request, warnings);
    const bool namesStrategy = request.hasStrategy() || request.statesDegree();
    const auto table = std::make_shared<const RunTable>(searchGrid(scenario).table);
    if (namesStrategy || table->runs.empty())
        requireValid(scenario, request.origin);
    return {scenario, table, namesStrategy ? std::optional(runOf(simulateStep(scenario))) : std::nullopt};
}

std::unique_ptr<Figure> degreesFigure(std::span<const Input> inputs, const Arguments& arguments, Warnings& warnings)
{
    const auto [scenario, table, current] = gridFrom(inputs, arguments, warnings);
    auto figure = std::make_unique<DegreesFigure>();
    figure->setMap(std::make_shared<const DegreeMap>(degreeMapOf(scenario, *table)));
    if (current)
        figure->setCurrent(DegreesFigure::Degrees{current->tp, current->pp});
    return figure;
}

std::unique_ptr<Figure> gridFigure(std::span<const Input> inputs, const Arguments& arguments, Warnings& warnings)
{
    for (const std::string_view flag : {"--memory-limit", "--json"}) {
        if (arguments.has(flag))
            throw InputError({}, flag, "with a tradeoff, the flag is for runs from a file",
                             "`shardscope search --out` writes one");
    }
    const NamedGrid grid = gridFrom(inputs, arguments, warnings);
    if (serves(grid.scenario)) {
        auto front = std::make_unique<FrontFigure>();
        front->setTable(grid.table);
        front->setCurrent(grid.current);
        return front;
    }
    auto figure = std::make_unique<TradeoffFigure>();
    figure->showsGrid();
    RunQuery query = runQueryFrom(arguments);
    query.objective = objectiveFrom(arguments);
    const auto listing = std::make_shared<const RunListing>(listRuns(grid.table, query));
    figure->setScatter({listing, &listing->scatter});
    figure->setCurrent(grid.current);
    return figure;
}

/// The first cell that the flags allow. A model without profiles gets those of the roofline model.
std::unique_ptr<Figure> profileFigure(std::span<const Input> inputs, const Arguments& arguments, Warnings& warnings)
{
    const Scenario scenario = scenarioWithoutStrategy(inputs, arguments, warnings);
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

std::unique_ptr<Figure> sweepFigure(std::span<const Input> inputs, const Arguments& arguments, Warnings& warnings)
{
    const auto [scenario, attachments] = pinnedScenarioFrom(inputs, arguments, warnings);
    const SweepRequest request = sweepRequestOf(arguments.flags);
    const auto sweep = std::make_shared<const KnobSweep>(sweepOf(request, scenario, attachments.pins));
    auto figure = std::make_unique<SweepFigure>(sweep, request.result);
    if (figure->isEmpty())
        throw InputError({}, "--vary", "no value gives this result; " + figure->subtitle().toStdString(),
                         "Give other --values, or another --result");
    return figure;
}

Drawing clustersDrawing(std::span<const Input> inputs, const Arguments& arguments, Warnings& warnings)
{
    Request request = requestFrom(inputs, arguments, warnings);
    request.scope = Scope::Grid;
    Flags flags = arguments.flags;
    flags.merge(attachmentsIn(inputs).budget);
    const auto choice = std::make_shared<const ClusterChoice>(clusterChoiceOf(resolveFlags(request, warnings), flags));
    const TextRows rows = tableOf(*choice);
    return {std::make_unique<ClustersFigure>(choice),
            arguments.has(jsonOption.flag) ? clusterChoiceJson(*choice, warnings)
                                           : alignColumns(rows, rows.front().size()) + describeChoice(*choice) + '\n'};
}

Comparison comparisonFrom(std::span<const Input> inputs, const Arguments& arguments, Warnings& warnings)
{
    const auto [scenario, attachments] = pinnedScenarioFrom(inputs, arguments, warnings);
    Comparison comparison = comparisonOf(attachments, scenario);
    append(warnings, comparison.notes);
    return comparison;
}

/// One under the other for the values of --pin.
std::unique_ptr<Figure> schedulesFigure(std::span<const Input> inputs, const Arguments& arguments, Warnings& warnings)
{
    const std::optional<PassTimes> times = passTimesOf(arguments.flags);
    const auto [scenario, attachments] = pinnedScenarioFrom(inputs, arguments, warnings);
    const std::vector<Scenario> scenarios =
        arguments.has("--pin") ? mapped(attachments.pins, &Pin::scenario) : std::vector{scenario};
    auto figure = std::make_unique<ScheduleFigure>();
    figure->setCharts(mapped(scenarios, [&](const Scenario& one) {
        return times ? scheduleChartOf(one, *times) : scheduleChartOf(simulateStep(one));
    }));
    return figure;
}

bool statesTimes(const Arguments& arguments)
{
    return passTimesOf(arguments.flags).has_value();
}

PlotKind plotOf(ResultFigure kind)
{
    return {keyOf(kind),
            fmt::format("--filter --subset --json {} {}", traitsOf(kind).controls, traitsOf(kind).moreFlags),
            [kind](std::vector<Input> inputs, const Arguments& arguments, Warnings& warnings) -> Drawing {
                if (kind == ResultFigure::Tradeoff && std::ranges::none_of(inputs, [](Input& input) {
                        return runsIn(input) != nullptr || holds<MeasuredTable>(input);
                    }))
                    return {gridFigure(inputs, arguments, warnings)};
                const auto found =
                    std::make_shared<const FigureData>(resultsFrom(kind, std::move(inputs), arguments, warnings));
                return {figureOf(found),
                        arguments.has(jsonOption.flag) ? figureJson(*found, warnings) : describeFigure(*found)};
            }};
}

PlotKind plotOf(const StepFigure& kind)
{
    const bool isSchedule = kind.key == "schedule";
    return {kind.key, std::string(kind.flags) + (isSchedule ? " --pin" : ""),
            [&kind, isSchedule](std::vector<Input> inputs, const Arguments& arguments, Warnings& warnings) -> Drawing {
                if (std::ranges::any_of(inputs, holds<Trace>))
                    return drawTrace(kind.key, std::move(inputs), arguments, warnings);
                if (isSchedule || statesTimes(arguments))
                    return {schedulesFigure(inputs, arguments, warnings)};
                return {kind.make(Evaluation(validScenarioFrom(inputs, arguments, warnings)), arguments.flags)};
            }};
}

} // namespace

bool PlotKind::lists(std::string_view flag) const
{
    return hasItem(wordsOf(flags), flag);
}

const std::vector<PlotKind>& plotKinds()
{
    static const std::vector<PlotKind> kinds = [] {
        using Inputs = const std::vector<Input>&;
        std::vector<PlotKind> all{
            {"compare", "--pin",
             [](Inputs inputs, const Arguments& arguments, Warnings& warnings) {
                 return Drawing{std::make_unique<CompareFigure>(comparisonFrom(inputs, arguments, warnings))};
             }},
            {"timelines", "--pin --color-by --lanes --rows --mark --pass-times --send-time",
             [](Inputs inputs, const Arguments& arguments, Warnings& warnings) {
                 return Drawing{statesTimes(arguments)
                                    ? schedulesFigure(inputs, arguments, warnings)
                                    : timelinesFigureOf(comparisonFrom(inputs, arguments, warnings))};
             }},
            {"sweep", "--pin --vary --values --result",
             [](Inputs inputs, const Arguments& arguments, Warnings& warnings) {
                 return Drawing{sweepFigure(inputs, arguments, warnings)};
             }},
            {"clusters", withBudgetFlags("--clusters --gpu-counts --days --json"), clustersDrawing},
            {"degrees", "",
             [](Inputs inputs, const Arguments& arguments, Warnings& warnings) {
                 return Drawing{degreesFigure(inputs, arguments, warnings)};
             }},
            {"workers", "",
             [](std::vector<Input> inputs, const Arguments& arguments, Warnings& warnings) {
                 return drawTrace("workers", std::move(inputs), arguments, warnings);
             }},
            {"profile", "--device", [](Inputs inputs, const Arguments& arguments, Warnings& warnings) {
                 return Drawing{profileFigure(inputs, arguments, warnings)};
             }}};
        for (const StepFigure& kind : stepFigures() | std::views::reverse)
            all.insert(all.begin(), plotOf(kind));
        for (const ResultFigure kind : allOf<ResultFigure>())
            all.push_back(plotOf(kind));
        all.insert(
            all.end(),
            {{"search",
              withBudgetFlags("--for --headroom --exhaustive --objective --stage-plans --filter --subset --color-by "
                              "--max-first-token --max-per-token --request-rate"),
              drawSearch},
             {"calibration", "", drawCalibration},
             {"study", "--figure --results", drawStudy}});
        all.push_back({"window", "--pin --tab --figure --panel --lesson --step --export-dialog --dark"});
        return all;
    }();
    return kinds;
}

const PlotKind& plotKindNamed(const JsonNode& name)
{
    return plotKinds()[name.choice(plotNames())];
}

std::vector<EnumName> plotNames()
{
    return mapped(plotKinds(), [&](const PlotKind& kind) { return EnumName{kind.key, {}}; });
}

} // namespace shardscope
