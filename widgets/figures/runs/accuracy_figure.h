#pragma once

#include "core/runs/agreement.h"
#include "widgets/canvas/chart.h"
#include "widgets/canvas/figure.h"

namespace shardscope {

/// Predicted against measured, a marker for each run that has both.
class AccuracyFigure final : public Figure {
public:
    /// The axes take in `neighbour` too, so that two figures can share them.
    explicit AccuracyFigure(std::shared_ptr<const Agreement> agreement, std::shared_ptr<const Agreement> neighbour = {})
        : m_agreement(std::move(agreement)), m_neighbour(std::move(neighbour))
    {
    }

    QString title() const override;
    bool isEmpty() const override { return m_agreement->pairs.empty(); }
    QString describeAt(QPointF position) const override;
    void writeCsv(std::ostream& out) const override;
    std::unique_ptr<Figure> copyForExport() const override
    {
        return std::make_unique<AccuracyFigure>(m_agreement, m_neighbour);
    }
    QSize exportSize() const override { return {620, 520}; }

protected:
    QString subtitle() const override;
    std::vector<LegendEntry> legend(const Theme& theme) const override;
    void paintData(QPainter& painter, QRectF area, const Theme& theme) override;

private:
    double unit() const { return m_agreement->measure == Measure::Memory ? bytesPerGiB : 1; }
    QPointF positionOf(const RunPair& pair) const;
    QString seriesOf(ParallelismStyle style) const;
    bool isShown(const RunPair& pair) const;
    std::vector<Series> series(const Theme& theme) const;

    std::shared_ptr<const Agreement> m_agreement;
    std::shared_ptr<const Agreement> m_neighbour;
    Scale m_scale;
    Chart m_chart;
};

} // namespace shardscope
