#pragma once

#include "core/runs/series.h"
#include "widgets/canvas/series.h"

namespace shardscope {

/// A method or a style has the same colour and marker in every figure.
LegendEntry lookOf(std::string_view name, Lines lines, const Theme& theme);

/// A line through the values, with a marker on each that is smaller where they are many.
Series markedLine(LegendEntry look, const QPolygonF& values);

} // namespace shardscope
