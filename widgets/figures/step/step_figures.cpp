#include "widgets/figures/step/step_figures.h"

#include "core/syntax/json_node.h"
#include "widgets/figures/step/breakdown_figure.h"
#include "widgets/figures/step/compare_figure.h"
#include "widgets/figures/step/memory_course_figure.h"
#include "widgets/figures/step/memory_figure.h"
#include "widgets/figures/step/mesh_figure.h"
#include "widgets/figures/timeline/timeline_figure.h"
#include "widgets/theme/qt_text.h"

namespace shardscope {
namespace {

template <class Kind, class SetUp>
std::unique_ptr<Figure> made(const SetUp& setUp)
{
    auto figure = std::make_unique<Kind>();
    setUp(*figure);
    return figure;
}

/// By the stage's number, or by its crew's label such as "1b".
const StageSummary* chosenDevice(const Result& result, const FigureFlags& flags)
{
    const auto flag = flags.find("--stage");
    if (flag == flags.end())
        return nullptr;
    if (const auto crew = std::ranges::find(result.devices, flag->second, &StageSummary::label);
        crew != result.devices.end())
        return &*crew;
    const int stage = JsonNode::ofFlag(flag->first, flag->second).count(0, result.scenario.strategy.pp - 1);
    return &result.devices[breakdownOf(result, stage).device];
}

} // namespace

std::unique_ptr<Figure> figureOf(StepFigure kind, const Evaluation& evaluation, const FigureFlags& flags)
{
    const Result& result = evaluation.result;
    const StageSummary* device = chosenDevice(result, flags);
    switch (kind) {
    case StepFigure::Timeline:
        return made<TimelineFigure>([&](TimelineFigure& figure) {
            figure.setTimeline(evaluation.timeline, toQt(captionOf(result)));
            figure.knowCauses();
        });
    case StepFigure::Breakdown:
        return made<BreakdownFigure>([&](BreakdownFigure& figure) {
            figure.setBreakdown(device != nullptr ? breakdownOf(result, *device) : evaluation.bars);
        });
    case StepFigure::Memory: return made<MemoryFigure>([&](MemoryFigure& figure) { figure.setStages(result.devices); });
    case StepFigure::MemoryCourse:
        return std::make_unique<MemoryCourseFigure>(std::make_shared<const MemoryCourse>(
            result, device != nullptr ? *device : result.stages[result.tightestStage()]));
    case StepFigure::Mesh: break;
    }
    return made<MeshFigure>([&](MeshFigure& figure) {
        figure.setMesh(std::make_shared<const Mesh>(meshOf(result)), toQt(captionOf(result)));
    });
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
