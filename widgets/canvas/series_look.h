#pragma once

#include "core/runs/series.h"
#include "widgets/canvas/chart.h"
#include "widgets/canvas/legend.h"

#include <QPolygonF>

namespace shardscope {

/// A method or a style has the same colour and marker in every figure.
LegendEntry lookOf(std::string_view name, Lines lines, const Theme& theme);

/// A line through the points, with a marker on each.
void paintSeries(QPainter& painter, const Chart& chart, const QPolygonF& points, const LegendEntry& look);
void paintPoints(QPainter& painter, const Chart& chart, const QPolygonF& points, const LegendEntry& look);

} // namespace shardscope
