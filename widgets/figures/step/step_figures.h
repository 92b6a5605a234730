#pragma once

#include "core/explore/comparison.h"
#include "widgets/canvas/figure.h"

namespace shardscope {

class CollectiveFigure;
class ShardingFigure;

/// A figure of one simulated step. `plot`, its completions, saved styles and the report all go through the list.
struct StepFigure {
    std::string_view key;
    std::string_view flags; ///< of `plot`, beyond those of every figure

    /// Throws InputError for a flag's value.
    std::unique_ptr<Figure> (*make)(const Evaluation& evaluation, const FigureFlags& flags);
    bool isInReport = true;
};

std::span<const StepFigure> stepFigures();
/// Null if there is none.
const StepFigure* stepFigureNamed(std::string_view key);

// At the operation or the round that the flags choose. These throw InputError.
std::unique_ptr<ShardingFigure> shardingFigureOf(const Result& result, const FigureFlags& flags);
std::unique_ptr<CollectiveFigure> collectiveFigureOf(const Result& result, const FigureFlags& flags);

/// By pass and without communication, as pipeline diagrams are, unless flags say otherwise.
std::unique_ptr<Figure> timelinesFigureOf(const Comparison& comparison);

} // namespace shardscope
