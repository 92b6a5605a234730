#pragma once

#include "core/step/schedule_chart.h"
#include "widgets/canvas/axis.h"
#include "widgets/canvas/figure.h"

namespace shardscope {

/// A box for each pass and a row for each stage, as pipeline papers draw them. Several schedules share the time axis.
class ScheduleFigure final : public Figure {
public:
    void setCharts(std::vector<ScheduleChart> charts);
    /// The first, which is the one that can be edited. Null if there is none.
    const ScheduleChart* chart() const { return m_charts.empty() ? nullptr : &m_charts.front(); }

    // These are of the first chart, as last painted.
    std::optional<PassPlace> passAt(QPointF position) const;
    /// The index of the pass before which one would go that is dropped there.
    int gapAt(int stage, double x) const;

    const std::optional<PassPlace>& selection() const { return m_selection; }
    void select(std::optional<PassPlace> place) { m_selection = place; }
    /// Marks where the selected pass would go.
    void showGap(std::optional<int> before) { m_gap = before; }

    QString title() const override { return QStringLiteral("Schedule"); }
    QString subtitle() const override;
    bool isEmpty() const override { return m_charts.empty(); }
    std::vector<LegendEntry> legend(const Theme& theme) const override;
    QString describeAt(QPointF position) const override;
    QString describePass(PassPlace place) const;
    /// In PyTorch's form.
    void writeCsv(std::ostream& out) const override;
    std::unique_ptr<Figure> copyForExport() const override;
    std::array<AxisFreedom, 2> axisFreedom() const override { return {AxisFreedom::Title, AxisFreedom::None}; }
    QSize exportSize() const override { return {900, static_cast<int>(exportHeightAt(900))}; }
    double exportHeightAt(double width) const override;

protected:
    void paintData(QPainter& painter, QRectF area, const Theme& theme) override;

private:
    /// `plot` has the rows of that chart.
    QRectF boxOf(const ScheduleChart& chart, QRectF plot, PassPlace place) const;
    void paintChart(QPainter& painter, const ScheduleChart& chart, QRectF plot, const Theme& theme) const;
    void paintPass(QPainter& painter, const ScheduleChart& chart, QRectF plot, PassPlace place,
                   const Theme& theme) const;
    PlotFrame frameOf(QRectF plot, const Theme& theme) const;
    void paintMarks(QPainter& painter, const Theme& theme) const;

    std::vector<ScheduleChart> m_charts;
    Duration m_length{}; ///< of the longest
    QRectF m_plot;       ///< of the first
    std::optional<PassPlace> m_selection;
    std::optional<int> m_gap;
};

} // namespace shardscope
