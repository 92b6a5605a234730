#pragma once

#include "core/explore/comparison.h"
#include "widgets/canvas/figure.h"

namespace shardscope {

/// The figures of one simulated step.
enum class StepFigure : std::uint8_t { Timeline, Breakdown, Memory, MemoryCourse, Mesh };

constexpr auto namesOf(StepFigure)
{
    return std::to_array<EnumName>(
        {{"timeline", {}}, {"breakdown", {}}, {"memory", {}}, {"memory-time", {}}, {"mesh", {}}});
}

/// Of `flags` it reads --stage. Throws InputError.
std::unique_ptr<Figure> figureOf(StepFigure kind, const Evaluation& evaluation, const FigureFlags& flags);

/// By pass and without communication, as pipeline diagrams are, unless flags say otherwise.
std::unique_ptr<Figure> timelinesFigureOf(const Comparison& comparison);

} // namespace shardscope
