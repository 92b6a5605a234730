#include "app/cli/scenario_flags.h"
#include "app/commands/plot/plot.h"
#include "core/base/ranges.h"
#include "core/step/evaluation.h"
#include "core/step/recording.h"
#include "core/step/side_by_side.h"
#include "widgets/figures/step/breakdown_figure.h"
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

} // namespace

Drawing drawTrace(std::string_view kind, std::vector<Input> inputs, const Arguments& arguments, Warnings& warnings)
{
    const auto position = std::ranges::find_if(inputs, holds<Trace>);
    const Input input = std::move(*position);
    inputs.erase(position);
    if (std::ranges::any_of(inputs, holds<Trace>))
        throw InputError(input.path, {}, "the traces are not of different ranks of one job", "Draw them one at a time");
    const bool isTimeline = kind == "timeline";
    if ((!isTimeline && kind != "breakdown") || arguments.has("--stage"))
        throw InputError(input.path, {}, "a trace records neither memory nor stages",
                         "Plot timeline or breakdown, and choose with --rank");
    append(warnings, input.warnings);

    const bool isCompared = !inputs.empty() || namesScenario(arguments);
    const Trace trace = chosenPartOf(std::get<Trace>(input.contents), arguments, isCompared);
    const TracedDevice& device = chosenDeviceOf(trace, arguments);
    if (!isCompared)
        return {isTimeline ? timelineFigure(trace.timeline, trace.name) : breakdownFigure(device.bars),
                describe(trace, device) + '\n'};
    const Result result = simulateStep(validScenarioFrom(inputs, arguments, warnings));
    const SideBySide both = sideBySide(result, trace, device.bars.device);
    return {isTimeline ? timelineFigure(both.timeline, captionOf(result))
                       : breakdownFigure(both.simulated, both.measured),
            describeDifference(both) + '\n'};
}

} // namespace shardscope
