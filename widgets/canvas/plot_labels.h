#pragma once

#include "widgets/canvas/series.h"

namespace shardscope {

/// The labels of points and bars. One that finds no room beside the others is left out.
void paintValueLabels(QPainter& painter, std::span<const Series> series, const PlotFrame& frame, BarLayout bars,
                      const Theme& theme);

/// The theme's reference lines, notes and arrows.
void paintNotes(QPainter& painter, const PlotFrame& frame, const Theme& theme);

/// In the painter's pen, pointing away from `from`.
void paintArrowHead(QPainter& painter, QPointF from, QPointF tip);

} // namespace shardscope
