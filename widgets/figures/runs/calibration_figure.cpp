#include "widgets/figures/runs/calibration_figure.h"

#include "widgets/canvas/facet_figure.h"
#include "widgets/figures/runs/accuracy_figure.h"
#include "widgets/theme/qt_text.h"

namespace shardscope {

std::unique_ptr<Figure> calibrationFigureOf(const CalibrationReport& report)
{
    const auto before = std::make_shared<const Agreement>(report.agreementAt(FitStage::Before));
    const auto heldOut = std::make_shared<const Agreement>(report.agreementAt(FitStage::HeldOut));
    std::vector<FacetFigure::Facet> facets;
    for (const auto& [stage, own, other] :
         {std::tuple(FitStage::Before, before, heldOut), {FitStage::HeldOut, heldOut, before}})
        facets.push_back({QStringLiteral("%1: %2").arg(toQt(labelOf(stage)), toQt(own->summary)),
                          std::make_unique<AccuracyFigure>(own, other)});
    auto whole = std::make_shared<Agreement>(*heldOut);
    whole->summary = report.calibration.source;
    return std::make_unique<FacetFigure>(std::make_unique<AccuracyFigure>(std::move(whole)), std::move(facets));
}

} // namespace shardscope
