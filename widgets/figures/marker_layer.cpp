#include "widgets/figures/marker_layer.h"

#include "widgets/figures/markers.h"
#include "widgets/figures/rect_painter.h"

#include <QPaintEngine>
#include <QPainter>

#include <cmath>
#include <unordered_map>

namespace shardscope {
namespace {

/// Up to this many are drawn one by one, each at its exact place.
constexpr std::size_t mostPaths = 400;

/// The points of a star reach furthest.
constexpr double reachOverRadius = 1.4;

/// The pixels of one marker that are not clear, by their offset from its centre in the layer.
struct Stamp {
    struct Pixel {
        std::ptrdiff_t offset;
        QRgb color;
    };

    std::vector<Pixel> opaque;
    std::vector<Pixel> edge;
};

Stamp stampOf(const Marker& marker, double radiusPx, int reachPx, std::ptrdiff_t rowLength)
{
    QImage image(2 * reachPx + 1, 2 * reachPx + 1, QImage::Format_ARGB32_Premultiplied);
    image.fill(Qt::transparent);
    QPainter painter(&image);
    painter.setRenderHint(QPainter::Antialiasing);
    paintMarker(painter, QPointF(reachPx + 0.5, reachPx + 0.5), marker.style, radiusPx, QColor(marker.color));
    painter.end();
    Stamp stamp;
    for (int y = 0; y < image.height(); ++y) {
        const auto* row = reinterpret_cast<const QRgb*>(image.constScanLine(y));
        for (int x = 0; x < image.width(); ++x) {
            if (qAlpha(row[x]) > 0)
                (qAlpha(row[x]) == 255 ? stamp.opaque : stamp.edge)
                    .push_back({(y - reachPx) * rowLength + x - reachPx, row[x]});
        }
    }
    return stamp;
}

} // namespace

void MarkerLayer::paint(QPainter& painter)
{
    if (m_markers.size() <= mostPaths || painter.paintEngine()->type() != QPaintEngine::Raster) {
        for (const Marker& marker : m_markers)
            paintMarker(painter, marker.centre, marker.style, m_radius, QColor(marker.color));
        return;
    }
    const double pixelsPerUnit = painter.deviceTransform().m11();
    if (m_image.isNull() || m_image.devicePixelRatio() != pixelsPerUnit)
        stampAll(pixelsPerUnit);
    painter.drawImage(QPointF(m_origin) / pixelsPerUnit, m_image);
}

void MarkerLayer::stampAll(double pixelsPerUnit)
{
    const int reachPx = static_cast<int>(std::ceil(reachOverRadius * m_radius * pixelsPerUnit));
    const QRect centres = QRectF(m_area.topLeft() * pixelsPerUnit, m_area.size() * pixelsPerUnit).toAlignedRect();
    const QRect whole = centres.adjusted(-reachPx, -reachPx, reachPx, reachPx);
    m_origin = whole.topLeft();
    m_image = QImage(whole.size(), QImage::Format_ARGB32_Premultiplied);
    m_image.setDevicePixelRatio(pixelsPerUnit);
    m_image.fill(Qt::transparent);
    if (m_image.isNull() || centres.isEmpty())
        return;
    auto* const pixels = reinterpret_cast<QRgb*>(m_image.bits());
    const std::ptrdiff_t rowLength = m_image.width();

    std::unordered_map<std::uint64_t, Stamp> stamps;
    for (const Marker& marker : m_markers) {
        const auto [stamp, isNew] =
            stamps.try_emplace(std::uint64_t{marker.color} << 8 | static_cast<std::uint8_t>(marker.style));
        if (isNew)
            stamp->second = stampOf(marker, m_radius * pixelsPerUnit, reachPx, rowLength);
        const int x = std::clamp(static_cast<int>(marker.centre.x() * pixelsPerUnit), centres.left(), centres.right());
        const int y = std::clamp(static_cast<int>(marker.centre.y() * pixelsPerUnit), centres.top(), centres.bottom());
        QRgb* const centre = pixels + (y - m_origin.y()) * rowLength + x - m_origin.x();
        for (const auto [offset, color] : stamp->second.opaque)
            centre[offset] = color;
        for (const auto [offset, color] : stamp->second.edge)
            centre[offset] = blended(color, centre[offset]);
    }
}

} // namespace shardscope
