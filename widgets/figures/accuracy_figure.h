#pragma once

#include "core/analysis/accuracy.h"
#include "widgets/figures/chart.h"
#include "widgets/figures/figure.h"

namespace shardscope {

/// Measured runs, each with what the simulator makes of it.
struct Comparison {
    MeasuredTable table;
    Predictions predictions;
};

/// Predicted against measured, a marker for each run that has both.
class AccuracyFigure final : public Figure {
public:
    explicit AccuracyFigure(Quantity quantity) : m_quantity(quantity) {}

    void setComparison(std::shared_ptr<const Comparison> comparison);

    QString title() const override;
    bool isEmpty() const override { return m_points.empty(); }
    QString describeAt(QPointF position) const override;
    void writeCsv(std::ostream& out) const override;
    std::unique_ptr<Figure> copyForExport() const override;
    QSize exportSize() const override { return {600, 520}; }

protected:
    QString subtitle() const override;
    std::vector<LegendEntry> legend(const Theme& theme) const override;
    void paintData(QPainter& painter, QRectF area, const Theme& theme) override;

private:
    /// In the unit of the axes.
    struct Point {
        const MeasuredRun* run;
        double measured;
        double predicted;
        Style style;
    };

    Quantity m_quantity;
    std::shared_ptr<const Comparison> m_comparison;
    std::vector<Point> m_points;
    double m_error = 0;
    Scale m_scale;
    Chart m_chart;
};

} // namespace shardscope
