#include "widgets/canvas/markers.h"

#include "widgets/canvas/rect_painter.h"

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

/// Up to this many are drawn one by one, each at its exact place.
constexpr std::size_t mostPaths = 400;

/// The points of a star reach furthest.
constexpr double reachOverRadius = 1.4;

/// Fainter pixels would not be missed.
constexpr int faintestAlpha = 28;

/// The pixels of one marker that are not clear, by their offset from its centre in the layer.
struct Stamp {
    struct Pixel {
        int offset;
        QRgb color;
    };

    std::vector<Pixel> opaque;
    std::vector<Pixel> edge;
};

Stamp stampOf(const MarkerLook& look, double radiusPx, int reachPx, int rowLength)
{
    QImage image(2 * reachPx + 1, 2 * reachPx + 1, QImage::Format_ARGB32_Premultiplied);
    image.fill(Qt::transparent);
    QPainter painter(&image);
    painter.setRenderHint(QPainter::Antialiasing);
    paintMarker(painter, QPointF(reachPx + 0.5, reachPx + 0.5), look.style, radiusPx, look.color);
    painter.end();
    Stamp stamp;
    for (int y = 0; y < image.height(); ++y) {
        const auto* row = reinterpret_cast<const QRgb*>(image.constScanLine(y));
        for (int x = 0; x < image.width(); ++x) {
            if (qAlpha(row[x]) >= faintestAlpha)
                (qAlpha(row[x]) == 255 ? stamp.opaque : stamp.edge)
                    .push_back({(y - reachPx) * rowLength + x - reachPx, row[x]});
        }
    }
    return stamp;
}

void stampAll(const MarkerLayer& layer, QImage& image, const QTransform& toPixels)
{
    const double radiusPx = layer.radius * toPixels.m11();
    const int reachPx = static_cast<int>(std::ceil(reachOverRadius * radiusPx));
    const QRect room = image.rect().adjusted(reachPx, reachPx, -reachPx, -reachPx);
    auto* const pixels = reinterpret_cast<QRgb*>(image.bits());
    const int rowLength = image.width();
    std::vector<Stamp> stamps(layer.looks.size());
    for (const Marker& marker : layer.markers) {
        const auto x = static_cast<int>(marker.centre.x() * toPixels.m11() + toPixels.dx());
        const auto y = static_cast<int>(marker.centre.y() * toPixels.m22() + toPixels.dy());
        if (x < room.left() || x > room.right() || y < room.top() || y > room.bottom())
            continue;
        Stamp& stamp = stamps[marker.look];
        if (stamp.edge.empty())
            stamp = stampOf(layer.looks[marker.look], radiusPx, reachPx, rowLength);
        QRgb* const centre = pixels + std::ptrdiff_t{y} * rowLength + x;
        for (const auto [offset, color] : stamp.opaque)
            centre[offset] = color;
        for (const auto [offset, color] : stamp.edge)
            centre[offset] = blended(color, centre[offset]);
    }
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

void MarkerLayer::paint(QPainter& painter) const
{
    auto* image = dynamic_cast<QImage*>(painter.device());
    if (markers.size() > mostPaths && image != nullptr && image->format() == QImage::Format_RGB32) {
        stampAll(*this, *image, painter.deviceTransform());
        return;
    }
    for (const Marker& marker : markers)
        paintMarker(painter, marker.centre, looks[marker.look].style, radius, looks[marker.look].color);
}

} // namespace shardscope
