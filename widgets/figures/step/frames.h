#pragma once

#include "widgets/figures/step/step_figures.h"

namespace shardscope {

/// A figure that changes: through its operations or its rounds, or as the step is played back.
struct Frames {
    int count = 1;
    int chosen = 0; ///< the one that the flags ask for
    std::function<std::unique_ptr<Figure>(int)> at;
};

/// A playback has so many `moments`; with one, it is the figure as it stands. It refers to `evaluation`.
Frames framesOf(const StepFigure& kind, const Evaluation& evaluation, const FigureFlags& flags, int moments);

} // namespace shardscope
