#include "app/cli/scenario_flags.h"
#include "app/cli/trace_flags.h"
#include "app/commands/plot/plot.h"
#include "core/base/ranges.h"
#include "core/step/evaluation.h"
#include "core/step/recording.h"
#include "core/step/side_by_side.h"
#include "widgets/figures/step/breakdown_figure.h"
#include "widgets/figures/step/workers_figure.h"
#include "widgets/figures/timeline/timeline_figure.h"
#include "widgets/theme/qt_text.h"

namespace shardscope {
namespace {

std::unique_ptr<Figure> timelineFigure(std::shared_ptr<const Timeline> timeline, const std::string& caption)
{
    auto figure = std::make_unique<TimelineFigure>();
    figure->setTimeline(std::move(timeline), toQt(caption));
    return figure;
}

std::unique_ptr<Figure> breakdownFigure(const Breakdown& bars, const std::optional<Breakdown>& measured = {})
{
    auto figure = std::make_unique<BreakdownFigure>();
    figure->setBreakdown(bars, measured);
    return figure;
}

Drawing workersDrawing(const Trace& trace, const std::string& path)
{
    std::optional<Stragglers> stragglers = stragglersOf(matchedOf(trace));
    if (!stragglers)
        throw InputError(path, {}, noWorkersCause, "Give the traces of several ranks of one job, or their folder");
    const std::string remark = describe(*stragglers) + '\n';
    auto figure = std::make_unique<WorkersFigure>();
    figure->setStragglers(std::make_shared<const Stragglers>(std::move(*stragglers)));
    return {std::move(figure), remark};
}

} // namespace

Drawing drawTrace(std::string_view kind, std::vector<Input> inputs, const Arguments& arguments, Warnings& warnings)
{
    const auto position = std::ranges::find_if(inputs, holds<Trace>);
    if (position == inputs.end())
        throw InputError({}, kind, "the figure is of a real job's traces", "Give those of its ranks, or their folder");
    const Input input = std::move(*position);
    inputs.erase(position);
    if (std::ranges::any_of(inputs, holds<Trace>))
        throw InputError(input.path, {}, "the traces are not of different ranks of one job", "Draw them one at a time");
    const bool isTimeline = kind == "timeline";
    if ((!isTimeline && kind != "breakdown" && kind != "workers") || arguments.has("--stage"))
        throw InputError(input.path, {}, "a trace records neither memory nor stages",
                         "Plot timeline, breakdown or workers, and choose with --rank");
    append(warnings, input.warnings);

    const Trace& whole = std::get<Trace>(input.contents);
    if (kind == "workers")
        return workersDrawing(whole, input.path);
    const bool isCompared = !inputs.empty() || namesScenario(arguments);
    const std::optional<std::size_t> step = chosenStepOf(whole, arguments, isCompared);
    const Trace trace = step ? stepOf(whole, *step) : whole;
    const TracedDevice& device = chosenDeviceOf(trace, arguments);
    if (!isCompared)
        return {isTimeline ? timelineFigure(trace.timeline, trace.name) : breakdownFigure(device.bars),
                describe(trace, device) + '\n'};
    const Result result = simulateStep(validScenarioFrom(inputs, arguments, warnings));
    const SideBySide both = sideBySide(result, trace, device.bars.device);
    const MatchedTrace matched = matchedOf(whole);
    const std::optional<Stragglers> stragglers = stragglersOf(matched);
    const StepDifference difference =
        differenceOf(result, both.simulated.device, excerptOf(matched, device.bars.device, step),
                     stragglers ? &*stragglers : nullptr);
    return {isTimeline ? timelineFigure(both.timeline, captionOf(result))
                       : breakdownFigure(both.simulated, both.measured),
            verdictOn(difference) + '\n'};
}

} // namespace shardscope
