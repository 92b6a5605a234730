#include "app/application.h"
#include "app/cli/plot_results.h"
#include "app/cli/result_text.h"
#include "app/cli/scenario_flags.h"
#include "app/main_window.h"
#include "core/analysis/recording.h"
#include "core/analysis/side_by_side.h"
#include "core/io/synthesis.h"
#include "core/scenario/validity.h"
#include "core/search/search.h"
#include "core/study/study.h"
#include "widgets/figures/breakdown_figure.h"
#include "widgets/figures/export.h"
#include "widgets/figures/memory_figure.h"
#include "widgets/figures/profile_figure.h"
#include "widgets/figures/result_figures.h"
#include "widgets/figures/timeline_figure.h"
#include "widgets/figures/tradeoff_figure.h"
#include "widgets/qt_text.h"

#include <QApplication>
#include <QSettings>

#include <fmt/core.h>

namespace shardscope {
namespace {

/// The figures of results come first, as ResultFigure has them.
enum class Plot : std::uint8_t {
    OfTradeoff,
    OfSpeedup,
    OfAccuracy,
    OfScaling,
    OfBatch,
    OfTimeline,
    OfBreakdown,
    OfMemory,
    OfProfile,
    OfWindow
};

constexpr auto namesOf(Plot)
{
    return std::to_array<EnumName>({{"tradeoff", {}},
                                    {"speedup", {}},
                                    {"accuracy", {}},
                                    {"scaling", {}},
                                    {"batch", {}},
                                    {"timeline", {}},
                                    {"breakdown", {}},
                                    {"memory", {}},
                                    {"profile", {}},
                                    {"window", {}}});
}

/// The flags that belong to some kinds only.
constexpr auto ownFlags = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"--color-by", "timeline"},
    {"--stage", "breakdown"},
    {"--step", "timeline, breakdown"},
    {"--rank", "timeline, breakdown"},
    {"--against", "tradeoff, speedup, accuracy"},
    {"--by", "tradeoff, speedup, accuracy"},
    {"--memory-limit", "tradeoff, speedup, scaling, batch"},
    {"--filter", "tradeoff, speedup, accuracy, scaling, batch"},
    {"--json", "tradeoff, speedup, accuracy, scaling, batch"},
    {"--quantity", "accuracy"},
    {"--lines", "scaling, batch"},
    {"--methods", "scaling, batch"},
    {"--device", "profile"},
    {"--tab", "window"},
    {"--figure", "window"},
    {"--dark", "window"},
});

std::optional<std::array<int, 2>> sidesOf(const Arguments& arguments)
{
    const std::optional<JsonNode> flag = arguments.find("--size");
    return flag ? std::optional(pictureSizeOf(*flag)) : std::nullopt;
}

std::optional<QSize> sizeOf(const Arguments& arguments)
{
    const std::optional<std::array<int, 2>> sides = sidesOf(arguments);
    return sides ? std::optional(QSize(sides->front(), sides->back())) : std::nullopt;
}

std::unique_ptr<Figure> gridFigure(std::span<const Input> inputs, const Arguments& arguments, Warnings& warnings)
{
    for (const std::string_view flag : {"--memory-limit", "--filter", "--json"}) {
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

std::unique_ptr<Figure> timelineFigure(std::shared_ptr<const Timeline> timeline, QString caption,
                                       const Arguments& arguments)
{
    auto figure = std::make_unique<TimelineFigure>();
    figure->setTimeline(std::move(timeline), std::move(caption));
    figure->setColouring(arguments.choice<Colouring>("--color-by").value_or(Colouring::ByKind));
    return figure;
}

std::unique_ptr<Figure> breakdownFigure(const Breakdown& bars, const std::optional<Breakdown>& measured = {})
{
    auto figure = std::make_unique<BreakdownFigure>();
    figure->setBreakdown(bars, measured);
    return figure;
}

/// The step that the flag names; else all, or beside a simulation the typical one.
Trace chosenPartOf(const Trace& trace, const Arguments& arguments, bool isCompared)
{
    const std::optional<JsonNode> flag = arguments.find("--step");
    if (flag && trace.steps.empty())
        flag->fail("the trace marks no steps", "Leave the flag out");
    const std::optional<std::size_t> usual = isCompared ? trace.typicalStep() : std::nullopt;
    const std::optional<std::size_t> step = flag ? flag->count(1, static_cast<int>(trace.steps.size())) - 1 : usual;
    return step ? stepOf(trace, *step) : trace;
}

const TracedDevice& chosenDeviceOf(const Trace& trace, const Arguments& arguments)
{
    const std::optional<int> rank = arguments.count("--rank", 0, maxDevices);
    const auto found = std::ranges::find(trace.devices, rank, [](const TracedDevice& device) {
        return std::optional(device.rank.value_or(device.bars.device));
    });
    if (rank && found == trace.devices.end())
        throw InputError(trace.name, "--rank", "the trace has no such rank", "`shardscope inspect` lists its devices");
    return rank ? *found : trace.busiest();
}

/// By itself, or beside the scenario that the other inputs and the flags name. Returns a sentence on what is drawn.
std::string plotTrace(Plot plot, std::vector<Input> inputs, const Arguments& arguments, Warnings& warnings)
{
    const auto position = std::ranges::find_if(inputs, holds<Trace>);
    const Input input = std::move(*position);
    inputs.erase(position);
    if (std::ranges::any_of(inputs, holds<Trace>))
        throw InputError(input.path, {}, "the traces are not of different ranks of one job", "Draw them one at a time");
    if (plot == Plot::OfMemory || arguments.has("--stage"))
        throw InputError(input.path, {}, "a trace records neither memory nor stages",
                         "Plot timeline or breakdown, and choose with --rank");
    warnings.insert(warnings.end(), input.warnings.begin(), input.warnings.end());

    const bool isCompared = !inputs.empty() || namesScenario(arguments);
    const Trace trace = chosenPartOf(std::get<Trace>(input.contents), arguments, isCompared);
    const TracedDevice& device = chosenDeviceOf(trace, arguments);
    const auto draw = [&](const std::unique_ptr<Figure>& figure) {
        exportFigure(*figure, arguments.required("--out", {}), sizeOf(arguments));
    };
    if (!isCompared) {
        draw(plot == Plot::OfTimeline ? timelineFigure(trace.timeline, toQt(trace.name), arguments)
                                      : breakdownFigure(device.bars));
        return describe(trace, device) + '\n';
    }
    const Result result = simulate(validScenarioFrom(inputs, arguments, warnings));
    const SideBySide both = sideBySide(result, trace, device.bars.device);
    draw(plot == Plot::OfTimeline ? timelineFigure(both.timeline, captionOf(result), arguments)
                                  : breakdownFigure(both.simulated, both.measured));
    return describeDifference(both) + '\n';
}

std::unique_ptr<Figure> strategyFigure(Plot plot, const Result& result, const Arguments& arguments)
{
    if (plot == Plot::OfTimeline)
        return timelineFigure(std::make_shared<Timeline>(timelineOf(result)), captionOf(result), arguments);
    if (plot == Plot::OfBreakdown)
        return breakdownFigure(breakdownOf(
            result, arguments.count("--stage", 0, result.scenario.strategy.pp - 1).value_or(busiestStage(result))));
    auto figure = std::make_unique<MemoryFigure>();
    figure->setStages(result.devices);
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

QImage pictureOfWindow(std::vector<Input> inputs, const Arguments& arguments, Warnings& warnings)
{
    // Without a file behind them, the settings neither read nor change the user's.
    QSettings settings(QString(), QSettings::IniFormat);
    MainWindow window(settings);
    if (std::optional<RunTable> runs = takeRuns(inputs, warnings))
        window.showRuns(std::make_shared<RunTable>(std::move(*runs)));
    const bool isCompared = inputs.size() > 1 || namesScenario(arguments);
    std::erase_if(inputs, [&](const Input& input) {
        const auto* table = std::get_if<MeasuredTable>(&input.contents);
        if (table != nullptr)
            window.showMeasured(*table);
        if (const auto* trace = std::get_if<Trace>(&input.contents))
            window.showTrace(*trace, isCompared);
        if (const auto* study = std::get_if<StudyText>(&input.contents))
            window.showStudy(toQt(study->root.file()));
        return table != nullptr || holds<Trace>(input) || holds<StudyText>(input);
    });
    if (!inputs.empty() || namesScenario(arguments))
        window.document().reset(validScenarioFrom(inputs, arguments, warnings), {});
    if (const std::optional<ResultFigure> kind = arguments.choice<ResultFigure>("--figure"))
        window.showResultFigure(*kind);
    if (const std::optional<Tab> tab = arguments.choice<Tab>("--tab"))
        window.showTab(*tab);
    if (arguments.has("--dark"))
        window.setDark(true);
    window.setWindowState(Qt::WindowNoState);
    // Below the size that the window is made for, it is laid out larger and the picture scaled down.
    const QSize size = sizeOf(arguments).value_or(QSize(1600, 900));
    const double scale = std::min({1.0, size.width() / 1180.0, size.height() / 660.0});
    window.setFixedSize(size / scale);
    window.setAttribute(Qt::WA_DontShowOnScreen);
    window.show();
    while (window.isBusy())
        QApplication::processEvents(QEventLoop::WaitForMoreEvents);
    QApplication::processEvents();
    QImage picture(window.size(), QImage::Format_RGB32);
    window.render(&picture);
    return picture.scaled(size, Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
}

std::string run(const Arguments& arguments, Warnings& warnings)
{
    if (arguments.operands.empty())
        throw InputError({}, "plot", "no kind of figure is named", "Begin with one of " + keyList(enumNames<Plot>));
    const auto plot = static_cast<Plot>(JsonNode::ofFlag("plot", arguments.operands.front()).choice(enumNames<Plot>));
    for (const auto& [flag, owners] : ownFlags) {
        if (arguments.has(flag) && owners.find(keyOf(plot)) == std::string_view::npos)
            throw InputError({}, flag, fmt::format("the flag belongs to `plot {}`", owners), "Leave it out");
    }
    const std::string& out = arguments.required("--out", "figure.png");
    if (exportFormatOf(out) != ExportFormat::Png && plot == Plot::OfWindow)
        throw InputError(out, "extension", "a picture of the window is a bitmap", "End the name with .png");
    arguments.requireNoInputAt("--out");
    std::vector<Input> inputs = plotInputsFrom(arguments);
    const bool hasRuns = std::ranges::any_of(inputs, [](Input& input) { return runsIn(input) != nullptr; });

    const std::unique_ptr<QApplication> application = startApplication(DisplayUse::None);
    if (plot <= Plot::OfBatch && (plot != Plot::OfTradeoff || hasRuns)) {
        const auto data = std::make_shared<const FigureData>(
            resultsFrom(static_cast<ResultFigure>(plot), std::move(inputs), arguments, warnings));
        exportResultFigure(data, out, sidesOf(arguments));
        return arguments.has(jsonOption.flag) ? figureJson(*data, warnings) : describeFigure(*data);
    }
    if (plot == Plot::OfWindow)
        exportImage(pictureOfWindow(std::move(inputs), arguments, warnings), out);
    else if (plot == Plot::OfProfile)
        exportFigure(*profileFigure(inputs, arguments, warnings), out, sizeOf(arguments));
    else if (plot == Plot::OfTradeoff)
        exportFigure(*gridFigure(inputs, arguments, warnings), out, sizeOf(arguments));
    else if (std::ranges::any_of(inputs, holds<Trace>))
        return plotTrace(plot, std::move(inputs), arguments, warnings);
    else
        exportFigure(*strategyFigure(plot, simulate(validScenarioFrom(inputs, arguments, warnings)), arguments), out,
                     sizeOf(arguments));
    return {};
}

} // namespace

Command plotCommand()
{
    return {.name = "plot",
            .summary = "Draw a figure: timeline, breakdown, memory, profile, tradeoff, speedup, accuracy, scaling, "
                       "batch, or the window",
            .operands = {"KIND", "",
                         "The figure, then a scenario's files, or results, or traces; a scenario and traces are drawn "
                         "side by side"},
            .options = withScenarioOptions(
                {{"--out", "FILE", "Where to write it: .png, .svg, .pdf or .csv"},
                 {"--size", "WxH", "In pixels at 96 to the inch; a figure's PNG has twice as many"},
                 {"--color-by", "kind|pass", "timeline: by operation (default) or by pass"},
                 {"--stage", "N", "breakdown: the stage (default: the one with most compute)"},
                 {"--step", "N", "Of a trace, from 1 (default: all, or beside a scenario the one of median length)"},
                 {"--rank", "N", "Of a trace: the one whose bars are drawn (default: the one with most compute)"},
                 {"--against", "throughput|latency",
                  "tradeoff: the horizontal axis; speedup: what counts (default throughput)"},
                 {"--by", "throughput|latency", "The same"},
                 {"--memory-limit", "BYTES", "Only runs within this, such as 28GB; Papaya's fits plan with it"},
                 {"--filter", "TERMS", "Only runs that pass, such as \"gpus=16 batch>=1024\""},
                 columnOption,
                 {"--measured", "FILE", "Results of real runs, whatever the file's name says", "Options", true},
                 {"--quantity", "throughput|time|memory",
                  "accuracy: what to compare (default throughput; time for published runs)"},
                 {"--lines", "method|style", "scaling, batch: what each line is (default method, where there are any)"},
                 {"--methods", "LIST",
                  "scaling, batch of a scenario: such as exact,checkpoint,quantize+swap (default all)"},
                 jsonOption,
                 {"--device", "NAME", "profile: with --tp and --micro-batch, the cell to show (default the first)"},
                 {"--tab", "NAME", "window: overview, search, results, profiles, accuracy, study or trace"},
                 {"--figure", "KIND", "window: the figure of the Results tab"},
                 {"--dark", "", "window: in the dark theme"}}),
            .examples = R"(
  shardscope plot timeline --model gpt3-13b --tp 2 --pp 4 --microbatches 8 --color-by pass --out pipeline.pdf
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
            .run = run};
}

} // namespace shardscope
