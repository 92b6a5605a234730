#include "app/application.h"
#include "app/cli/named_parts.h"
#include "app/cli/scenario_flags.h"
#include "app/main_window.h"
#include "core/io/measured_csv.h"
#include "core/io/predict.h"
#include "core/io/synthesis.h"
#include "core/scenario/text.h"
#include "core/scenario/validity.h"
#include "core/search/search.h"
#include "widgets/figures/accuracy_figure.h"
#include "widgets/figures/breakdown_figure.h"
#include "widgets/figures/export.h"
#include "widgets/figures/memory_figure.h"
#include "widgets/figures/profile_figure.h"
#include "widgets/figures/timeline_figure.h"
#include "widgets/figures/tradeoff_figure.h"
#include "widgets/qt_text.h"

#include <QApplication>
#include <QSettings>

#include <fmt/core.h>

namespace shardscope {
namespace {

enum class Plot : std::uint8_t { OfTimeline, OfBreakdown, OfTradeoff, OfMemory, OfAccuracy, OfProfile, OfWindow };

constexpr auto namesOf(Plot)
{
    return std::to_array<EnumName>({{"timeline", {}},
                                    {"breakdown", {}},
                                    {"tradeoff", {}},
                                    {"memory", {}},
                                    {"accuracy", {}},
                                    {"profile", {}},
                                    {"window", {}}});
}

/// The flags that belong to one kind only.
constexpr auto ownFlags = std::to_array<std::pair<std::string_view, Plot>>({{"--color-by", Plot::OfTimeline},
                                                                            {"--stage", Plot::OfBreakdown},
                                                                            {"--against", Plot::OfTradeoff},
                                                                            {"--quantity", Plot::OfAccuracy},
                                                                            {"--device", Plot::OfProfile},
                                                                            {"--tab", Plot::OfWindow},
                                                                            {"--dark", Plot::OfWindow}});

template <class Enum>
std::optional<Enum> choiceOf(const Arguments& arguments, std::string_view flag)
{
    const std::optional<JsonNode> value = arguments.find(flag);
    return value ? std::optional(static_cast<Enum>(value->choice(enumNames<Enum>))) : std::nullopt;
}

std::optional<QSize> sizeOf(const Arguments& arguments)
{
    const std::optional<JsonNode> flag = arguments.find("--size");
    if (!flag)
        return std::nullopt;
    std::string text = lowercase(flag->text());
    std::ranges::replace(text, 'x', ',');
    const std::optional<std::vector<int>> sides = parseCounts(text);
    constexpr int shortest = 200;
    constexpr int longest = 8192;
    if (!sides || sides->size() != 2 || std::ranges::min(*sides) < shortest || std::ranges::max(*sides) > longest)
        flag->fail(fmt::format("\"{}\" is not a size", flag->text()),
                   fmt::format("Write it like 1366x768, each side from {} to {}", shortest, longest));
    return QSize(sides->front(), sides->back());
}

/// Moves the tables of runs out of `inputs`, leaving the parts of a scenario.
std::vector<Input> takeRuns(std::vector<Input>& inputs, Warnings& warnings)
{
    const auto runs = std::stable_partition(inputs.begin(), inputs.end(), [](const Input& input) {
        return !std::holds_alternative<RunTable>(input.contents);
    });
    std::vector<Input> taken(std::make_move_iterator(runs), std::make_move_iterator(inputs.end()));
    inputs.erase(runs, inputs.end());
    for (const Input& input : taken)
        warnings.insert(warnings.end(), input.warnings.begin(), input.warnings.end());
    return taken;
}

RunTable joinedRuns(std::span<const Input> files)
{
    RunTable all = std::get<RunTable>(files.front().contents);
    for (const Input& file : files.subspan(1)) {
        const auto& table = std::get<RunTable>(file.contents);
        all.name.append(" and ").append(table.name);
        all.runs.insert(all.runs.end(), table.runs.begin(), table.runs.end());
        if (table.capacityBytes != all.capacityBytes)
            all.capacityBytes.reset();
    }
    return all;
}

std::unique_ptr<Figure> tradeoffFigure(std::vector<Input> inputs, const Arguments& arguments, Warnings& warnings)
{
    auto figure = std::make_unique<TradeoffFigure>();
    const std::optional<JsonNode> axis = arguments.find("--against");
    const auto against = static_cast<Objective>(axis ? axis->choice(std::span(enumNames<Objective>).first(2)) : 0);
    if (const std::vector<Input> files = takeRuns(inputs, warnings); !files.empty()) {
        if (!inputs.empty() || namesScenario(arguments))
            throw InputError(files.front().path, {}, "runs from a file cannot be drawn together with a scenario",
                             "Give one or the other");
        figure->setTable(std::make_shared<RunTable>(joinedRuns(files)), against);
        if (figure->isEmpty())
            throw InputError(files.front().path, {}, "every run failed, so there is nothing to draw",
                             "`shardscope inspect` counts the rows");
        return figure;
    }
    // With a degree flag the defaults are those of that one strategy, as in `simulate`.
    const NamedScenario named =
        scenarioFrom(inputs, arguments, namesDegree(arguments) ? Scope::OneStrategy : Scope::Grid, warnings);
    figure->setTable(std::make_shared<RunTable>(searchGrid(named.scenario).table), against);
    if (named.namesStrategy || figure->isEmpty())
        requireValid(named.scenario, named.origin);
    if (named.namesStrategy)
        figure->setCurrent(runOf(simulate(named.scenario)));
    return figure;
}

std::unique_ptr<Figure> accuracyFigure(std::span<const Input> inputs, const Arguments& arguments, Warnings& warnings)
{
    Arguments others = arguments;
    others.flags.erase("--stack");
    if (namesScenario(others))
        throw InputError({}, "plot accuracy", "each run names its own scenario",
                         "Leave out the scenario's flags but for --stack");
    MeasuredTable all = inputs.empty() ? publishedRuns() : MeasuredTable{inputs.front().path, {}};
    for (const Input& input : inputs) {
        const auto* table = std::get_if<MeasuredTable>(&input.contents);
        if (table == nullptr)
            throw InputError(input.path, {}, fmt::format("holds {}", describeKind(input.contents)),
                             "Give a table of measured runs, as for `shardscope predict`");
        all.runs.insert(all.runs.end(), table->runs.begin(), table->runs.end());
        warnings.insert(warnings.end(), input.warnings.begin(), input.warnings.end());
    }
    const Quantity quantity = choiceOf<Quantity>(arguments, "--quantity").value_or(Quantity::Time);
    auto figure = std::make_unique<AccuracyFigure>(quantity);
    figure->setComparison(
        std::make_shared<Comparison>(Comparison{all, predict(all, warnings, stackFrom(arguments, warnings))}));
    if (figure->isEmpty())
        throw InputError(all.name, {}, fmt::format("no run has both a measured and a predicted {}", keyOf(quantity)),
                         "`shardscope predict` says what is missing");
    return figure;
}

std::unique_ptr<Figure> timelineFigure(std::shared_ptr<const Timeline> timeline, QString caption,
                                       const Arguments& arguments)
{
    auto figure = std::make_unique<TimelineFigure>();
    figure->setTimeline(std::move(timeline), std::move(caption));
    figure->setColouring(choiceOf<Colouring>(arguments, "--color-by").value_or(Colouring::ByKind));
    return figure;
}

std::unique_ptr<Figure> breakdownFigure(const Breakdown& bars)
{
    auto figure = std::make_unique<BreakdownFigure>();
    figure->setBreakdown(bars);
    return figure;
}

std::unique_ptr<Figure> traceFigure(Plot plot, std::span<const Input> inputs, const Arguments& arguments,
                                    Warnings& warnings)
{
    const Input& input = *std::ranges::find_if(inputs, holds<Trace>);
    if (inputs.size() > 1 || namesScenario(arguments) || arguments.has("--stage"))
        throw InputError(input.path, {}, "a timeline from a file is drawn by itself",
                         "Leave out the other files and the scenario's flags");
    if (plot == Plot::OfMemory)
        throw InputError(input.path, {}, "a timeline records no memory", "Plot timeline or breakdown");
    warnings.insert(warnings.end(), input.warnings.begin(), input.warnings.end());
    const auto& trace = std::get<Trace>(input.contents);
    return plot == Plot::OfTimeline ? timelineFigure(trace.timeline, toQt(trace.name), arguments)
                                    : breakdownFigure(trace.bars);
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
    for (const Input& file : takeRuns(inputs, warnings))
        window.showRuns(toQt(file.path), std::get<RunTable>(file.contents));
    std::erase_if(inputs, [&window](const Input& input) {
        const auto* table = std::get_if<MeasuredTable>(&input.contents);
        if (table != nullptr)
            window.showMeasured(*table);
        if (const auto* trace = std::get_if<Trace>(&input.contents))
            window.showTrace(*trace);
        return table != nullptr || holds<Trace>(input);
    });
    if (!inputs.empty() || namesScenario(arguments))
        window.document().reset(validScenarioFrom(inputs, arguments, warnings), {});
    if (const std::optional<Tab> tab = choiceOf<Tab>(arguments, "--tab"))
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
    for (const auto& [flag, owner] : ownFlags) {
        if (arguments.has(flag) && plot != owner)
            throw InputError({}, flag, fmt::format("the flag belongs to `plot {}`", keyOf(owner)), "Leave it out");
    }
    const std::string& out = arguments.required("--out", "figure.png");
    if (exportFormatOf(out) != ExportFormat::Png && plot == Plot::OfWindow)
        throw InputError(out, "extension", "a picture of the window is a bitmap", "End the name with .png");
    std::vector<Input> inputs = readInputs(std::span(arguments.operands).subspan(1));

    const std::unique_ptr<QApplication> application = startApplication(DisplayUse::None);
    if (plot == Plot::OfWindow)
        exportImage(pictureOfWindow(std::move(inputs), arguments, warnings), out);
    else if (plot == Plot::OfAccuracy)
        exportFigure(*accuracyFigure(inputs, arguments, warnings), out, sizeOf(arguments));
    else if (plot == Plot::OfProfile)
        exportFigure(*profileFigure(inputs, arguments, warnings), out, sizeOf(arguments));
    else if (plot == Plot::OfTradeoff)
        exportFigure(*tradeoffFigure(std::move(inputs), arguments, warnings), out, sizeOf(arguments));
    else if (std::ranges::any_of(inputs, holds<Trace>))
        exportFigure(*traceFigure(plot, inputs, arguments, warnings), out, sizeOf(arguments));
    else
        exportFigure(*strategyFigure(plot, simulate(validScenarioFrom(inputs, arguments, warnings)), arguments), out,
                     sizeOf(arguments));
    return {};
}

} // namespace

Command plotCommand()
{
    return {.name = "plot",
            .summary = "Draw a figure: timeline, breakdown, tradeoff, memory, accuracy, profile, or the whole window",
            .operands = {"KIND", "", "The figure, then a scenario's files, or results, or a timeline"},
            .options = withScenarioOptions(
                {{"--out", "FILE", "Where to write it: .png, .svg, .pdf or .csv"},
                 {"--size", "WxH", "In pixels at 96 to the inch; a figure's PNG has twice as many"},
                 {"--color-by", "kind|pass", "timeline: by operation (default) or by pass"},
                 {"--stage", "N", "breakdown: the stage (default: the one with most compute)"},
                 {"--against", "throughput|latency", "tradeoff: the horizontal axis (default throughput)"},
                 {"--quantity", "time|memory", "accuracy: what to compare (default time)"},
                 {"--device", "NAME", "profile: with --tp and --micro-batch, the cell to show (default the first)"},
                 {"--tab", "NAME", "window: overview, search, results, profiles, accuracy or trace"},
                 {"--dark", "", "window: in the dark theme"}}),
            .examples = R"(
  shardscope plot timeline --model gpt3-13b --tp 2 --pp 4 --microbatches 8 --color-by pass --out pipeline.pdf
  shardscope plot tradeoff --model llama-3.1-8b --gpus 16 --global-batch 128 --out tradeoff.svg
  shardscope plot tradeoff runs.csv --out tradeoff.png
  shardscope plot accuracy --quantity memory --out accuracy.pdf
  shardscope plot profile profiles --tp 2 --micro-batch 4 --out profile.svg
  shardscope plot window --size 1366x768 --out window.png)",
            .run = run};
}

} // namespace shardscope
