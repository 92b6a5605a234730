#pragma once

#include "core/base/scale.h"
#include "widgets/theme/theme.h"

#include <QPolygonF>
#include <QRectF>

#include <functional>
#include <memory>

class QCategoryAxis;
class QChart;
class QGraphicsScene;
class QPainter;

namespace shardscope {

struct Axis {
    QString title;
    Scale scale;
    bool namesBars = false; ///< it then has no grid lines, and no label at its very end

    bool isStyled = true; ///< an export's title, range and scale apply to it
    double least = 0;     ///< of its positive values, where its scale begins at zero
    bool isTime = false;  ///< in milliseconds; its ticks have their unit

    bool operator==(const Axis&) const = default;
};

inline Axis timeAxis(const QString& title, Scale milliseconds)
{
    return {.title = title, .scale = std::move(milliseconds), .isTime = true};
}

/// As the style asks.
Scale styledScale(const Scale& own, const AxisStyle& style, double least = 0);

/// Axes and grid, laid out and drawn by Qt Charts. It lives in a bare scene and not in a view, which is what lets the
/// same chart go to the screen, SVG and PDF. Making one takes milliseconds, so it is kept and laid out again.
class Chart {
public:
    Chart();
    Chart(const Chart&) = delete;
    Chart& operator=(const Chart&) = delete;
    ~Chart();

    /// Says whether anything has changed.
    bool layOut(Axis x, Axis y, QRectF area, const Theme& theme);
    void forgetLayout() { m_area = {}; }
    bool isLaidOut() const { return !m_area.isNull(); }
    bool isLaidOutFor(QRectF area, const Theme& theme) const { return area == m_area && &theme == m_theme; }

    // The rest need a layout.
    void paint(QPainter& painter) const;

    /// A dashed line across the plot, if `y` is on the axis.
    void paintLimit(QPainter& painter, double y) const;

    QRectF reach() const; ///< of its drawing
    QRectF plotArea() const { return m_plotArea; }
    QPointF position(double x, double y) const;
    QPointF valuesAt(QPointF position) const;
    const Scale& xScale() const { return m_x.scale; }
    const Scale& yScale() const { return m_y.scale; }
    bool shows(double x, double y) const;

    // Qt's SVG writer ignores clipping, so all that is drawn is first cut to the plot.
    bool shows(QPointF position) const;
    QRectF cut(QRectF rect) const { return rect.normalized() & m_plotArea; }
    /// In the painter's pen.
    void paintLine(QPainter& painter, const QPolygonF& points) const;
    /// The positions of a function between two values of x.
    QPolygonF curve(double from, double to, const std::function<double(double)>& function) const;

private:
    void makeScene(const Theme& theme);

    Axis m_x;
    Axis m_y;
    QRectF m_area;
    QRectF m_plotArea;
    const Theme* m_theme = nullptr;
    std::unique_ptr<QGraphicsScene> m_scene;
    QChart* m_chart = nullptr;
    QCategoryAxis* m_horizontal = nullptr;
    QCategoryAxis* m_vertical = nullptr;
};

} // namespace shardscope
