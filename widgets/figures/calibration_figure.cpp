#include "widgets/figures/calibration_figure.h"

#include "widgets/figures/accuracy_figure.h"
#include "widgets/figures/facet_figure.h"
#include "widgets/qt_text.h"

namespace shardscope {

std::unique_ptr<Figure> calibrationFigureOf(const CalibrationReport& report)
{
    std::vector<FacetFigure::Facet> facets;
    for (const FitStage stage : {FitStage::Before, FitStage::HeldOut}) {
        const auto agreement = std::make_shared<const Agreement>(report.agreementAt(stage));
        facets.push_back({QStringLiteral("%1: %2").arg(toQt(labelOf(stage)), toQt(agreement->summary)),
                          std::make_unique<AccuracyFigure>(agreement)});
    }
    auto whole = std::make_shared<Agreement>(report.agreementAt(FitStage::HeldOut));
    whole->summary = report.calibration.source;
    return std::make_unique<FacetFigure>(std::make_unique<AccuracyFigure>(std::move(whole)), std::move(facets));
}

} // namespace shardscope
