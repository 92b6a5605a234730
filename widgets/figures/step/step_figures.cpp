#include "widgets/figures/step/step_figures.h"

#include "core/syntax/json_node.h"
#include "widgets/figures/step/breakdown_figure.h"
#include "widgets/figures/step/compare_figure.h"
#include "widgets/figures/step/memory_figure.h"
#include "widgets/figures/step/memory_over_time_figure.h"
#include "widgets/figures/step/mesh_figure.h"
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

constexpr auto stepFigureTable = std::to_array<StepFigure>({
    {"timeline", "--color-by --lanes --rows --mark --critical-path --step --rank",
     [](const Evaluation& evaluation, const FigureFlags&) {
         return made<TimelineFigure>([&](TimelineFigure& figure) {
             figure.setTimeline(evaluation.timeline, toQt(captionOf(evaluation.result)));
             figure.knowCauses();
         });
     }},
    {"breakdown", "--stage --step --rank",
     [](const Evaluation& evaluation, const FigureFlags& flags) {
         const StageSummary* device = chosenDevice(evaluation.result, flags);
         return made<BreakdownFigure>([&](BreakdownFigure& figure) {
             figure.setBreakdown(device != nullptr ? breakdownOf(evaluation.result, *device) : evaluation.bars);
         });
     }},
    {"memory", "",
     [](const Evaluation& evaluation, const FigureFlags&) {
         return made<MemoryFigure>([&](MemoryFigure& figure) { figure.setStages(evaluation.result.devices); });
     }},
    {"memory-time", "--stage",
     [](const Evaluation& evaluation, const FigureFlags& flags) -> std::unique_ptr<Figure> {
         const Result& result = evaluation.result;
         const StageSummary* device = chosenDevice(result, flags);
         return std::make_unique<MemoryOverTimeFigure>(std::make_shared<const MemoryOverTime>(
             result, device != nullptr ? *device : result.stages[result.tightestStage()]));
     }},
    {"mesh", "--group",
     [](const Evaluation& evaluation, const FigureFlags&) {
         return made<MeshFigure>([&](MeshFigure& figure) {
             figure.setMesh(std::make_shared<const Mesh>(meshOf(evaluation.result)),
                            toQt(captionOf(evaluation.result)));
         });
     }},
});

} // namespace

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
