#pragma once

#include "core/runs/run_table.h"

#include <QPointF>

class QColor;
class QPainter;

namespace shardscope {

/// The style's shape as a path, so that it stays a vector in SVG and PDF. Qt Charts lacks three of the eight.
void paintMarker(QPainter& painter, QPointF centre, ParallelismStyle style, double radius, const QColor& fill);

/// The ring round the strategy on show.
void paintRing(QPainter& painter, QPointF centre, double radius, const QColor& color);

} // namespace shardscope
