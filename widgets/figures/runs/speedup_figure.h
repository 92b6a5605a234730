#pragma once

#include "core/runs/speedup.h"
#include "widgets/canvas/chart.h"
#include "widgets/canvas/figure.h"

namespace shardscope {

/// The best of each style over the baseline: a group of bars for each model.
class SpeedupFigure final : public Figure {
public:
    explicit SpeedupFigure(std::shared_ptr<const Speedups> speedups);

    QString title() const override;
    bool isSynthetic() const override { return m_speedups->hasSynthetic; }
    bool isEmpty() const override { return m_models.empty(); }
    QString describeAt(QPointF position) const override;
    const Run* runUnder(QPointF position) const override;
    void writeCsv(std::ostream& out) const override;
    std::unique_ptr<Figure> copyForExport() const override { return std::make_unique<SpeedupFigure>(m_speedups); }
    QSize exportSize() const override;
    std::array<AxisFreedom, 2> axisFreedom() const override { return {AxisFreedom::None, AxisFreedom::Scale}; }

protected:
    QString subtitle() const override;
    std::vector<LegendEntry> legend(const Theme& theme) const override;
    void paintData(QPainter& painter, QRectF area, const Theme& theme) override;

private:
    struct Bar {
        int place;
        const ModelSpeedups* model;
        const StyleBest* best;
    };

    bool allHaveBase() const;
    const Bar* barAt(QPointF position) const;
    /// Returns the places that a group takes.
    int placeBars(const Theme& theme);
    void paintNames(QPainter& painter, const Theme& theme) const;

    std::shared_ptr<const Speedups> m_speedups;
    std::vector<const ModelSpeedups*> m_models; ///< those that have a baseline
    std::vector<Bar> m_bars;
    Chart m_chart;
};

} // namespace shardscope
