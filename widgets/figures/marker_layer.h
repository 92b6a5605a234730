#pragma once

#include "core/analysis/run_table.h"

#include <QColor>
#include <QImage>
#include <QPointF>

class QPainter;

namespace shardscope {

struct Marker {
    QPointF centre;
    Style style = Style::Base;
    QRgb color = 0;
};

/// Many markers. To vectors they go as paths. On pixels each look is drawn once and stamped, into an image that is
/// kept, since a hundred thousand paths take a third of a second.
class MarkerLayer {
public:
    MarkerLayer() = default;

    /// Later ones cover earlier ones. Their centres lie within `area`.
    MarkerLayer(std::vector<Marker> markers, double radius, QRectF area)
        : m_markers(std::move(markers)), m_radius(radius), m_area(area)
    {
    }

    const std::vector<Marker>& markers() const { return m_markers; }
    void paint(QPainter& painter);

private:
    void stampAll(double pixelsPerUnit);

    std::vector<Marker> m_markers;
    double m_radius = 0;
    QRectF m_area;
    QImage m_image;
    QPoint m_origin; ///< of the image, in pixels
};

} // namespace shardscope
