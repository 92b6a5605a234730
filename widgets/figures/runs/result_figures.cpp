#include "widgets/figures/runs/result_figures.h"

#include "widgets/canvas/facet_figure.h"
#include "widgets/export/export.h"
#include "widgets/figures/runs/accuracy_figure.h"
#include "widgets/figures/runs/batch_figure.h"
#include "widgets/figures/runs/scaling_figure.h"
#include "widgets/figures/runs/speedup_figure.h"
#include "widgets/figures/runs/tradeoff_figure.h"
#include "widgets/theme/qt_text.h"

namespace shardscope {

namespace {

using Sets = std::shared_ptr<const std::vector<SeriesSet>>;

/// A set on one number of GPUs shows no scaling, so it is drawn only if all are like that.
std::unique_ptr<Figure> scalingFigureOf(const Sets& sets)
{
    const auto scales = [](const SeriesSet& set) { return set.gpuCounts().size() > 1; };
    const bool someScale = std::ranges::any_of(*sets, scales);
    // Those that show most come first, in case there is no room for all.
    std::vector<std::size_t> order(sets->size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(),
                             [&](std::size_t index) { return (*sets)[index].gpuCounts().size(); });
    std::vector<FacetFigure::Facet> facets;
    for (const std::size_t index : order) {
        if (const SeriesSet& set = (*sets)[index]; scales(set) || !someScale)
            facets.push_back({toQt(set.label), std::make_unique<ScalingFigure>(sets, index)});
    }
    if (facets.size() == 1)
        return std::move(facets.front().figure);
    QString remark = QStringLiteral("the best over all batch sizes");
    if (facets.size() < sets->size())
        remark += QStringLiteral("; %1 more ran on only one number of GPUs").arg(sets->size() - facets.size());
    return std::make_unique<FacetFigure>(std::make_unique<ScalingFigure>(sets, order.front(), remark),
                                         std::move(facets));
}

} // namespace

std::unique_ptr<Figure> tradeoffFigureOf(const std::shared_ptr<const Scatter>& whole, std::span<const Scatter> facets)
{
    const auto figureFor = [&](const Scatter& scatter) {
        auto figure = std::make_unique<TradeoffFigure>();
        figure->setScatter({whole, &scatter});
        return figure;
    };
    if (facets.empty())
        return figureFor(*whole);
    std::vector<FacetFigure::Facet> parts;
    for (const Scatter& facet : facets)
        parts.push_back({toQt(facet.facet), figureFor(facet)});
    return std::make_unique<FacetFigure>(figureFor(*whole), std::move(parts));
}

std::unique_ptr<Figure> figureOf(const std::shared_ptr<const FigureData>& data)
{
    using Made = std::unique_ptr<Figure>;
    return std::visit(
        Overloaded{
            [&](const Tradeoffs& tradeoffs) { return tradeoffFigureOf({data, &tradeoffs.whole}, tradeoffs.facets); },
            [&](const Speedups& speedups) -> Made {
                return std::make_unique<SpeedupFigure>(std::shared_ptr<const Speedups>(data, &speedups));
            },
            [&](const Agreement& agreement) -> Made {
                return std::make_unique<AccuracyFigure>(std::shared_ptr<const Agreement>(data, &agreement));
            },
            [&](const Scaling& scaling) { return scalingFigureOf({data, &scaling.sets}); },
            [&](const Batches& batches) -> Made {
                return std::make_unique<BatchFigure>(Sets(data, &batches.sets), batches.shown, batches.gpus);
            },
        },
        *data);
}

void exportResultFigure(const std::shared_ptr<const FigureData>& data, const std::filesystem::path& path,
                        std::optional<std::array<int, 2>> size)
{
    exportFigure(*figureOf(data), path,
                 size ? FigureFlags{{"--size", std::to_string(size->front()) + "x" + std::to_string(size->back())}}
                      : FigureFlags());
}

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
