#pragma once

#include "core/runs/scatter.h"
#include "widgets/canvas/backdrop.h"
#include "widgets/canvas/chart.h"
#include "widgets/canvas/figure.h"
#include "widgets/canvas/markers.h"
#include "widgets/figures/runs/scatter_marks.h"

namespace shardscope {

/// Peak memory against throughput or another objective, a marker for each run. In a crowd only the front has markers,
/// and the rest are a density. Failed runs have no place on it and are only counted.
class TradeoffFigure final : public Figure {
public:
    /// A zoom is kept while the axes mean the same.
    void setScatter(std::shared_ptr<const Scatter> scatter);
    const std::shared_ptr<const Scatter>& scatter() const { return m_scatter; }

    /// All of it.
    void setTable(const std::shared_ptr<const RunTable>& table, Objective against = Objective::Throughput);
    std::shared_ptr<const RunTable> table() const { return m_scatter ? m_scatter->table : nullptr; }

    /// Says that the runs are the grid around one plan, so that their best is not taken for the best of all.
    void showsGrid() { m_isGrid = true; }
    /// The run to ring. It need not be in the table.
    void setCurrent(std::optional<Run> run);

    /// The run under the pointer or the keyboard, by its index in the table.
    void setPointed(std::optional<std::size_t> run) { m_pointed = run; }
    std::optional<std::size_t> pointed() const { return m_pointed; }

    /// Until it is set, an axis is logarithmic if its values span a wide range.
    void setLogarithmic(Qt::Orientation axis, bool on);
    bool isLogarithmic(Qt::Orientation axis) const;

    /// To a rectangle of the last painting, which may reach beyond the plot.
    void zoomTo(QRectF rect);
    void showAll();
    bool isZoomed() const { return m_zoom.has_value(); }

    // As last painted.
    QRectF plotArea() const { return m_chart.plotArea(); }
    const ScatterMarks& marks() const { return m_marks; }
    std::optional<std::size_t> runAt(QPointF position) const { return m_marks.runAt(position); }
    std::optional<QPointF> positionOf(const Run& run) const; ///< nothing if it is out of view

    QString describe(std::size_t index) const;

    QString title() const override;
    bool isSynthetic() const override { return m_scatter && m_scatter->hasSynthetic; }
    bool isEmpty() const override { return !m_scatter || m_scatter->points.empty(); }
    QString describeAt(QPointF position) const override;
    const Run* runUnder(QPointF position) const override;
    void writeCsv(std::ostream& out) const override;
    std::unique_ptr<Figure> copyForExport() const override;
    FigureFlags shownFlags() const override;
    QSize exportSize() const override { return {640, 440}; }
    void refit() override;
    void hideSeries(const QStringList& labels) override;

protected:
    QRectF plotWithin(QRectF /*area*/) const override { return plotArea(); }
    QString subtitle() const override;
    std::vector<LegendEntry> legend(const Theme& theme) const override;
    void paintData(QPainter& painter, QRectF area, const Theme& theme) override;

private:
    using Extents = std::array<Extent, 2>; ///< across, and up

    void leaveOutHidden();
    std::optional<double> limitGiB() const;
    Extents extentsOfAll() const;
    Scale scaleOf(Qt::Orientation axis, int ticks) const;

    void layOut(QRectF area, const Theme& theme);

    /// The capacity and the front.
    std::vector<Series> lines(const Theme& theme) const;

    std::shared_ptr<const Scatter> m_scatter;
    std::shared_ptr<const Scatter> m_shown; ///< without the hidden series
    bool m_isGrid = false;
    std::optional<Run> m_current;
    std::optional<std::size_t> m_pointed;
    std::array<std::optional<bool>, 2> m_logarithmic;
    std::optional<Extents> m_zoom;
    std::optional<Extents> m_held; ///< that the axes last had room for

    Chart m_chart;
    bool m_isStale = true;
    ScatterMarks m_marks;
    Backdrop m_backdrop;
};

} // namespace shardscope
