#include "widgets/canvas/marker_layer.h"

#include "widgets/canvas/markers.h"
#include "widgets/canvas/rect_painter.h"

#include <QPainter>

#include <cmath>

namespace shardscope {
namespace {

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
