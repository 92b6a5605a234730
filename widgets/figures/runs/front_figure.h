#pragma once

#include "core/runs/serving_front.h"
#include "widgets/canvas/chart.h"
#include "widgets/canvas/figure.h"

namespace shardscope {

/// A server's tokens/s per GPU against tokens/s per user. Each layout is a line, along which the concurrency grows.
class FrontFigure final : public Figure {
public:
    /// Null empties it.
    void setTable(std::shared_ptr<const RunTable> table, const LatencyLimits& limits = {});
    void setCurrent(std::optional<Run> run) { m_current = std::move(run); }

    QString title() const override { return QStringLiteral("Serving front"); }
    QString subtitle() const override;
    bool isEmpty() const override { return m_layouts.empty(); }
    QString describeAt(QPointF position) const override;
    const Run* runUnder(QPointF position) const override;
    void writeCsv(std::ostream& out) const override { writeServingCsv(out, *m_table, m_limits); }
    std::unique_ptr<Figure> copyForExport() const override;
    std::vector<LegendEntry> legend(const Theme& theme) const override;

protected:
    void paintData(QPainter& painter, QRectF area, const Theme& theme) override;
    QRectF plotWithin(QRectF /*area*/) const override { return m_chart.plotArea(); }

private:
    bool showsCurrent() const { return m_current && m_current->serves() && !m_current->overflows(); }
    LegendEntry lookOf(std::size_t layout, const Theme& theme) const;
    void layOut(QRectF area, const Theme& theme);
    std::vector<Series> seriesOf(const Theme& theme) const;

    std::shared_ptr<const RunTable> m_table;
    LatencyLimits m_limits;
    std::optional<Run> m_current;
    Rows m_front;
    std::vector<Rows> m_layouts; ///< the few that are drawn, each by its concurrency
    Rows m_others;               ///< on the front, and of none of those
    Chart m_chart;
};

/// What the first screen shows of every strategy: the front for a scenario that serves, and else the tradeoff.
std::unique_ptr<Figure> gridFigureOf(const std::shared_ptr<const RunTable>& grid, const Run& current);

} // namespace shardscope
