#pragma once

#include "core/explore/knob_sweep.h"
#include "widgets/canvas/chart.h"
#include "widgets/canvas/figure.h"

namespace shardscope {

/// One result against one setting, a line for each scenario that the sweep began from.
class SweepFigure final : public Figure {
public:
    /// The markers of the `ringed` value get a ring.
    SweepFigure(std::shared_ptr<const KnobSweep> sweep, Metric metric, std::optional<std::size_t> ringed = {})
        : m_sweep(std::move(sweep)), m_metric(metric), m_ringed(ringed)
    {
    }

    /// Of the marker there, as last painted.
    std::optional<Scenario> scenarioAt(QPointF position) const;

    QString title() const override;
    bool isEmpty() const override { return firstReadings() == nullptr; }
    QString describeAt(QPointF position) const override;
    void writeCsv(std::ostream& out) const override { writeSweepCsv(out, *m_sweep); }
    std::unique_ptr<Figure> copyForExport() const override
    {
        return std::make_unique<SweepFigure>(m_sweep, m_metric, m_ringed);
    }
    std::array<AxisFreedom, 2> axisFreedom() const override
    {
        return {m_sweep->isChoice ? AxisFreedom::Title : AxisFreedom::Scale, AxisFreedom::Scale};
    }
    QString subtitle() const override;
    std::vector<LegendEntry> legend(const Theme& theme) const override;

protected:
    void paintData(QPainter& painter, QRectF area, const Theme& theme) override;
    QRectF plotWithin(QRectF /*area*/) const override { return m_chart.plotArea(); }

private:
    struct Mark {
        const SweptLine* line;
        std::size_t index; ///< of the value
        const Readings* readings;
    };

    std::vector<Mark> marks() const;
    const Readings* firstReadings() const;
    double valueOf(const Readings& readings) const;
    QPointF valuesOf(const Mark& mark) const;
    QPointF positionOf(const Mark& mark) const { return m_chart.frame().position(valuesOf(mark)); }
    std::vector<Series> seriesOf(const SweptLine& line, const Theme& theme) const;
    std::optional<Mark> markAt(QPointF position) const;
    Axis settingAxis(double width, const Theme& theme) const;
    Axis resultAxis(double height) const;
    LegendEntry lookOf(const SweptLine& line, const Theme& theme) const;

    std::shared_ptr<const KnobSweep> m_sweep;
    Metric m_metric;
    std::optional<std::size_t> m_ringed;
    Chart m_chart;
};

} // namespace shardscope
