#pragma once

#include "widgets/theme.h"

#include <QRectF>

class QPainter;

namespace shardscope {

struct LegendEntry {
    enum class Symbol : std::uint8_t { Swatch, Marker, Line, MarkedLine, DashedLine, Ring, Hollow, None, Heading };

    QString label;
    QColor color;
    Symbol symbol = Symbol::Swatch;
    Style style = Style::Base; ///< for a marker
};

enum class LegendPlace : std::uint8_t { Above, Beside };

/// Paints the legend along an edge of `area`, and returns what it leaves for the data.
QRectF paintLegend(QPainter& painter, QRectF area, std::span<const LegendEntry> entries, LegendPlace place,
                   const Theme& theme);

} // namespace shardscope
