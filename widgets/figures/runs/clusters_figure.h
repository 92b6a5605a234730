#pragma once

#include "core/explore/cluster_choice.h"
#include "widgets/canvas/chart.h"
#include "widgets/canvas/figure.h"

namespace shardscope {

/// Cost against days: a line for each cluster, with a marker for each GPU count.
class ClustersFigure final : public Figure {
public:
    explicit ClustersFigure(std::shared_ptr<const ClusterChoice> choice);

    /// Of the marker there, as last painted; or null.
    const ClusterOption* optionAt(QPointF position) const;

    QString title() const override;
    QString subtitle() const override;
    bool isEmpty() const override { return m_lines.empty(); }
    QString describeAt(QPointF position) const override;
    void writeCsv(std::ostream& out) const override { writeClusterChoiceCsv(out, *m_choice); }
    std::unique_ptr<Figure> copyForExport() const override { return std::make_unique<ClustersFigure>(m_choice); }
    std::array<AxisFreedom, 2> axisFreedom() const override { return {AxisFreedom::Scale, AxisFreedom::Scale}; }
    std::vector<LegendEntry> legend(const Theme& theme) const override;

protected:
    void paintData(QPainter& painter, QRectF area, const Theme& theme) override;
    QRectF plotWithin(QRectF /*area*/) const override { return m_chart.plotArea(); }

private:
    using Line = std::vector<const ClusterOption*>;

    QPointF positionOf(const ClusterOption& option) const { return m_chart.position(option.days, option.cost); }
    LegendEntry lookOf(const Line& line, const Theme& theme) const;
    void layOut(QRectF area, const Theme& theme);

    std::shared_ptr<const ClusterChoice> m_choice;
    std::vector<Line> m_lines; ///< of the options that have a plan
    Chart m_chart;
};

} // namespace shardscope
