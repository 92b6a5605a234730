#include "widgets/canvas/markers.h"

#include <QPainter>

#include <cmath>
#include <numbers>

namespace shardscope {
namespace {

/// Corners round the origin, starting at the top and taking the radii in turn.
QPolygonF radialShape(int corners, std::initializer_list<double> radii)
{
    QPolygonF shape;
    for (int corner = 0; corner < corners; ++corner) {
        const double angle = 2 * std::numbers::pi * corner / corners;
        const double radius = std::data(radii)[corner % std::ssize(radii)];
        shape << QPointF(radius * std::sin(angle), -radius * std::cos(angle));
    }
    return shape;
}

QPolygonF plusShape(double degrees)
{
    constexpr double arm = 1.15;
    constexpr double half = 0.38;
    QPolygonF shape;
    for (int quarter = 0; quarter < 4; ++quarter)
        shape
            << QTransform().rotate(degrees + 90 * quarter).map(QPolygonF({{-half, -arm}, {half, -arm}, {half, -half}}));
    return shape;
}

/// Of about unit radius, and sized to look equally heavy. Base is a circle and has no corners.
const QPolygonF& shapeOf(ParallelismStyle style)
{
    static const std::array<QPolygonF, enumCount<ParallelismStyle>> shapes{
        QPolygonF(),   plusShape(0),          radialShape(3, {1.25}), radialShape(10, {1.35, 0.58}),
        plusShape(45), radialShape(4, {1.2}), radialShape(6, {1.05}), QPolygonF(QRectF(-0.82, -0.82, 1.64, 1.64)),
    };
    return shapes[static_cast<std::size_t>(style)];
}

} // namespace

void paintMarker(QPainter& painter, QPointF centre, ParallelismStyle style, double radius, const QColor& fill)
{
    painter.setPen(Qt::NoPen);
    painter.setBrush(fill);
    if (style == ParallelismStyle::Base)
        painter.drawEllipse(centre, radius, radius);
    else
        painter.drawPolygon(QTransform(radius, 0, 0, radius, centre.x(), centre.y()).map(shapeOf(style)));
}

void paintRing(QPainter& painter, QPointF centre, double radius, const QColor& color)
{
    painter.setPen(QPen(color, 1.6));
    painter.setBrush(Qt::NoBrush);
    painter.drawEllipse(centre, radius, radius);
}

} // namespace shardscope
