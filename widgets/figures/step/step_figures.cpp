#include "widgets/figures/step/step_figures.h"

#include "core/syntax/json_node.h"
#include "widgets/figures/step/breakdown_figure.h"
#include "widgets/figures/step/compare_figure.h"
#include "widgets/figures/step/memory_figure.h"
#include "widgets/figures/step/memory_over_time_figure.h"
#include "widgets/figures/step/mesh_figure.h"
#include "widgets/figures/teaching/collective_figure.h"
#include "widgets/figures/teaching/schedule_figure.h"
#include "widgets/figures/teaching/sharding_figure.h"
#include "widgets/figures/timeline/timeline_figure.h"
#include "widgets/theme/qt_text.h"

namespace shardscope {
namespace {

template <class Made, class SetUp>
std::unique_ptr<Figure> made(const SetUp& setUp)
{
    auto figure = std::make_unique<Made>();
    setUp(*figure);
    return figure;
}

/// By the stage's number, or by its rank class's label such as "1b".
const StageSummary* chosenDevice(const Result& result, const FigureFlags& flags)
{
    const auto flag = flags.find("--stage");
    if (flag == flags.end())
        return nullptr;
    if (const auto rankClass = std::ranges::find(result.devices, flag->second, &StageSummary::label);
        rankClass != result.devices.end())
        return &*rankClass;
    const int stage = JsonNode::ofFlag(flag->first, flag->second).count(0, result.scenario.strategy.pp - 1);
    return &result.devices[breakdownOf(result, stage).device];
}

std::optional<Duration> chosenMoment(const Result& result, const FigureFlags& flags)
{
    const std::optional<JsonNode> flag = flagIn(flags, "--at");
    if (!flag)
        return std::nullopt;
    return std::min(fromSeconds(flag->number(0, toMilliseconds(result.stepTime())) / 1e3),
                    result.stepTime() - Duration(1));
}

constexpr auto stepFigureTable = std::to_array<StepFigure>({
    {"timeline", "--color-by --lanes --rows --mark --critical-path --step --rank --at --pass-times --send-time",
     [](const Evaluation& evaluation, const FigureFlags& flags) {
         return made<TimelineFigure>([&](TimelineFigure& figure) {
             figure.setTimeline(evaluation.timeline, toQt(captionOf(evaluation.result)));
             figure.knowCauses();
             figure.setCursor(chosenMoment(evaluation.result, flags));
         });
     }},
    {"breakdown", "--stage --step --rank",
     [](const Evaluation& evaluation, const FigureFlags& flags) {
         const StageSummary* device = chosenDevice(evaluation.result, flags);
         return made<BreakdownFigure>([&](BreakdownFigure& figure) {
             figure.setBreakdown(device != nullptr ? breakdownOf(evaluation.result, *device) : evaluation.bars);
         });
     }},
    {"memory", "--at",
     [](const Evaluation& evaluation, const FigureFlags& flags) {
         const std::optional<Duration> moment = chosenMoment(evaluation.result, flags);
         std::vector<StageSummary> devices = evaluation.result.devices;
         for (StageSummary& device : devices)
             device.memory = moment ? MemoryOverTime(evaluation.result, device).bytesAt(*moment) : device.memory;
         return made<MemoryFigure>([&](MemoryFigure& figure) { figure.setStages(std::move(devices), moment); });
     }},
    {"memory-time", "--stage --at",
     [](const Evaluation& evaluation, const FigureFlags& flags) -> std::unique_ptr<Figure> {
         const Result& result = evaluation.result;
         const StageSummary* device = chosenDevice(result, flags);
         auto figure = std::make_unique<MemoryOverTimeFigure>(std::make_shared<const MemoryOverTime>(
             result, device != nullptr ? *device : result.stages[result.tightestStage()]));
         figure->setCursor(chosenMoment(result, flags));
         return figure;
     }},
    {"mesh", "--group --at",
     [](const Evaluation& evaluation, const FigureFlags& flags) {
         return made<MeshFigure>([&](MeshFigure& figure) {
             const Timeline& timeline = *evaluation.timeline;
             figure.setMesh(std::make_shared<const Mesh>(meshOf(evaluation.result)),
                            toQt(captionOf(evaluation.result)));
             if (const std::optional<Duration> moment = chosenMoment(evaluation.result, flags))
                 figure.setActivities(activityAt(timeline, *moment, timeline.length / afterglowsPerStep));
         });
     }},
    {"sharding", "--layer --operation",
     [](const Evaluation& evaluation, const FigureFlags& flags) -> std::unique_ptr<Figure> {
         return shardingFigureOf(evaluation.result, flags);
     },
     false},
    {"collective", "--collective --of --bytes --ranks --round",
     [](const Evaluation& evaluation, const FigureFlags& flags) -> std::unique_ptr<Figure> {
         return collectiveFigureOf(evaluation.result, flags);
     },
     false},
    {"schedule", "--pass-times --send-time",
     [](const Evaluation& evaluation, const FigureFlags& flags) {
         const Result& result = evaluation.result;
         const std::optional<PassTimes> times = passTimesOf(flags);
         return made<ScheduleFigure>([&](ScheduleFigure& figure) {
             figure.setCharts({times ? scheduleChartOf(result.scenario, *times) : scheduleChartOf(result)});
         });
     },
     false},
});

} // namespace

const StepFigure* stepFigureNamed(std::string_view key)
{
    return firstWhere(stepFigureTable, [key](const StepFigure& kind) { return kind.key == key; });
}

std::unique_ptr<ShardingFigure> shardingFigureOf(const Result& result, const FigureFlags& flags)
{
    auto figure = std::make_unique<ShardingFigure>(std::make_shared<const Sharding>(shardingOf(result, flags)));
    figure->setFrame(chosenStepOf(*figure->sharding(), flags));
    return figure;
}

std::unique_ptr<CollectiveFigure> collectiveFigureOf(const Result& result, const FigureFlags& flags)
{
    auto figure =
        std::make_unique<CollectiveFigure>(std::make_shared<const CollectivePlay>(collectivePlayOf(result, flags)));
    figure->setFrame(chosenRoundOf(*figure->play(), flags));
    return figure;
}

std::span<const StepFigure> stepFigures()
{
    return stepFigureTable;
}

std::unique_ptr<Figure> timelinesFigureOf(const Comparison& comparison)
{
    return made<TimelineFigure>([&](TimelineFigure& figure) {
        figure.setTimeline(std::make_shared<const Timeline>(stackedTimelinesOf(comparison)), captionOf(comparison));
        figure.setColouring(Colouring::ByPass);
        figure.setLanes(LanesShown::Computation);
    });
}

} // namespace shardscope
