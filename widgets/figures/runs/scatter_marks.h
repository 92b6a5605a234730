#pragma once

#include "core/runs/scatter.h"
#include "widgets/canvas/chart.h"
#include "widgets/canvas/markers.h"

namespace shardscope {

QColor seriesColor(const Scatter& scatter, ParallelismStyle style, int colour, const Theme& theme);

/// The runs in view of a chart, as they are drawn: markers, or in a crowd a density under the markers of the front.
class ScatterMarks {
public:
    static constexpr double markerRadius = 4.2;
    static constexpr double ringRadius = 8.5;
    static constexpr double overflowStrength = 0.32;

    ScatterMarks() = default;
    ScatterMarks(const Scatter& scatter, const Chart& chart, const Theme& theme);

    bool isDensity() const { return !m_cells.empty(); }
    void paintDensity(QPainter& painter) const;
    void paintMarkers(QPainter& painter) const { m_layer.paint(painter); }
    /// The markers, a series for each look.
    std::vector<Series> series(const PlotFrame& frame) const;
    void paintBest(QPainter& painter, const QString& label, const Theme& theme) const;

    // A run is its index in the table.
    std::optional<std::size_t> runAt(QPointF position) const;
    /// How many runs that one stands for there.
    std::uint32_t countAt(QPointF position, std::size_t run) const;
    /// The next marker to the right of `run`'s, or to the left; the rightmost if `run` is nothing.
    std::optional<std::size_t> neighbour(std::optional<std::size_t> run, bool rightwards) const;

private:
    struct Cell {
        QPointF centre;
        std::uint32_t row = 0; ///< of one of its runs
        std::uint32_t count = 0;
        QColor color;
    };

    const Cell* cellAt(QPointF position) const;

    QRectF m_plot;
    std::optional<std::size_t> m_best;
    MarkerLayer m_layer;
    QStringList m_lookNames;
    std::vector<Cell> m_cells;
    QSizeF m_cellSize;
};

} // namespace shardscope
