#pragma once

#include "widgets/theme/fills.h"

#include <QRectF>

class QImage;
class QPainter;

namespace shardscope {

struct LegendEntry {
    enum class Symbol : std::uint8_t {
        Swatch,
        Frame,
        Marker,
        Line,
        MarkedLine,
        DashedLine,
        Ring,
        Hollow,
        None,
        Heading
    };

    QString label;
    QColor color;
    Symbol symbol = Symbol::Swatch;
    ParallelismStyle style = ParallelismStyle::Base; ///< for a marker
    int hatch = NoHatch;                             ///< for a swatch
};

inline LegendEntry swatchOf(const QString& label, const Fill& fill)
{
    return {.label = label, .color = fill.color, .hatch = fill.hatch};
}

enum class LegendPlace : std::uint8_t { Above, Beside };

/// Paints the legend along an edge of `area`, and returns what it leaves for the data.
QRectF paintLegend(QPainter& painter, QRectF area, std::span<const LegendEntry> entries, LegendPlace place,
                   const Theme& theme);

/// In rows no wider than `width`; with none, in one column.
QSizeF legendSize(std::span<const LegendEntry> entries, double width, const Theme& theme);
void paintLegendAt(QPainter& painter, QPointF topLeft, std::span<const LegendEntry> entries, double width,
                   const Theme& theme);

/// In a frame, where it covers least of `picture`, a drawing of the data at a pixel to the unit.
void paintLegendInside(QPainter& painter, QRectF plot, const QImage& picture, std::span<const LegendEntry> entries,
                       const Theme& theme);

} // namespace shardscope
