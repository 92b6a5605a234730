#pragma once

#include "widgets/canvas/backdrop.h"
#include "widgets/canvas/series.h"

#include <functional>
#include <memory>

class QCategoryAxis;
class QChart;
class QGraphicsScene;
class QPainter;

namespace shardscope {

class ChartSeries;

/// Axes, grid, bars, areas and lines, laid out and drawn by Qt Charts. It lives in a bare scene and not in a view,
/// which is what lets the same chart go to the screen, SVG and PDF. Making one takes milliseconds, so it is kept and
/// laid out again.
class Chart {
public:
    Chart();
    Chart(const Chart&) = delete;
    Chart& operator=(const Chart&) = delete;
    ~Chart();

    /// Says whether anything has changed. If so, the series are to be shown again.
    bool layOut(Axis x, Axis y, QRectF area, const Theme& theme);
    void forgetLayout() { m_area = {}; }
    bool isLaidOut() const { return !m_area.isNull(); }
    bool isLaidOutFor(QRectF area, const Theme& theme) const { return area == m_area && &theme == m_theme; }

    // The rest need a layout.

    /// In place of those on show. Later ones lie on top.
    void show(std::vector<Series> series, BarLayout bars = {});
    /// `over` draws what is no series, between those and the notes.
    void paint(QPainter& painter, const std::function<void()>& over = {}) const;

    const PlotFrame& frame() const { return m_frame; }
    QRectF reach() const; ///< of its drawing
    QRectF plotArea() const { return m_frame.area; }
    QPointF position(double x, double y) const { return m_frame.position({x, y}); }
    QPointF valuesAt(QPointF position) const { return m_frame.valuesAt(position); }
    const Scale& xScale() const { return m_frame.x.scale; }
    const Scale& yScale() const { return m_frame.y.scale; }
    bool shows(double x, double y) const;
    bool shows(QPointF position) const { return m_frame.shows(position); }

    /// Of that series' bar at that place; empty if it has none.
    QRectF barAt(const QString& label, int place) const;

private:
    void makeScene(const Theme& theme);
    void paintOverScene(QPainter& painter, const Series& series) const;

    PlotFrame m_frame;
    QRectF m_area;
    std::vector<Series> m_series;
    BarLayout m_bars;
    std::optional<std::vector<Series>> m_charted; ///< those in the scene, since the last layout
    mutable Backdrop m_picture;                   ///< of the scene
    const Theme* m_theme = nullptr;
    std::unique_ptr<QGraphicsScene> m_scene;
    std::unique_ptr<ChartSeries> m_drawn;
    QChart* m_chart = nullptr;
    QCategoryAxis* m_horizontal = nullptr;
    QCategoryAxis* m_vertical = nullptr;
};

} // namespace shardscope
