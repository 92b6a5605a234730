#pragma once

#include "core/runs/run_table.h"

#include <QColor>
#include <QPointF>

class QColor;
class QPainter;

namespace shardscope {

/// The style's shape as a path, so that it stays a vector in SVG and PDF. Qt Charts lacks three of the eight.
void paintMarker(QPainter& painter, QPointF centre, ParallelismStyle style, double radius, const QColor& fill);

/// The ring round the strategy on show.
void paintRing(QPainter& painter, QPointF centre, double radius, const QColor& color);

struct MarkerLook {
    ParallelismStyle style = ParallelismStyle::Base;
    QColor color;
};

struct Marker {
    QPointF centre;
    std::uint32_t look = 0;
    std::uint32_t row = 0; ///< of the run that it stands for
};

/// Many markers, the later covering the earlier. Into an image each look is drawn once and then stamped, since a
/// hundred thousand paths take a third of a second. Anywhere else they go as paths.
struct MarkerLayer {
    std::vector<MarkerLook> looks;
    std::vector<Marker> markers;
    double radius = 0;

    void paint(QPainter& painter) const;
};

} // namespace shardscope
