#include "widgets/figures/step/frames.h"

#include "core/base/text.h"
#include "widgets/canvas/stepped_figure.h"

namespace shardscope {

Frames framesOf(const StepFigure& kind, const Evaluation& evaluation, const FigureFlags& flags, int moments)
{
    if (moments > 1 && hasItem(wordsOf(kind.flags), "--at")) {
        return {moments, 0, [&kind, &evaluation, flags, moments](int index) {
                    FigureFlags own = flags;
                    own["--at"] =
                        std::to_string(toMilliseconds(evaluation.result.stepTime()) * (index + 0.5) / moments);
                    return kind.make(evaluation, own);
                }};
    }
    const std::shared_ptr<Figure> figure = kind.make(evaluation, flags);
    auto* stepped = dynamic_cast<SteppedFigure*>(figure.get());
    return {stepped != nullptr ? stepped->frameCount() : 1, stepped != nullptr ? stepped->frame() : 0,
            [figure, stepped](int index) {
                if (stepped != nullptr)
                    stepped->setFrame(index);
                return figure->copyForExport();
            }};
}

} // namespace shardscope
