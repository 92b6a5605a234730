#pragma once

#include "widgets/theme/fills.h"

#include <QRectF>

#include <vector>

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
    /// The entries of one set share out the data among them, and each can be hidden. 0 is for the others.
    int seriesSet = 0;
    bool isHidden = false;

    bool operator==(const LegendEntry&) const = default;
};

inline LegendEntry swatchOf(const QString& label, const Fill& fill)
{
    return {.label = label, .color = fill.color, .hatch = fill.hatch};
}

// As the theme's edits have a series.
/// With its colour and its marker. The label stays, since that is what edits know it by.
LegendEntry restyled(LegendEntry entry, const Theme& theme);
QString shownLabel(const QString& label, const Theme& theme);
/// Those that the order does not name share the last place.
int placeInOrder(const QString& label, const Theme& theme);

enum class LegendPlace : std::uint8_t { Above, Beside };

/// Between a legend and the data under it.
inline constexpr double legendGap = 3;

struct LegendLayout {
    QRectF data;                 ///< what it leaves of the area
    std::vector<QRectF> entries; ///< none if it would have left the data too little
};

/// Along an edge of `area`.
LegendLayout paintLegend(QPainter& painter, QRectF area, std::span<const LegendEntry> entries, LegendPlace place,
                         const Theme& theme);

/// In rows no wider than `width`; with none, in one column.
QSizeF legendSize(std::span<const LegendEntry> entries, double width, const Theme& theme);
/// Returns the entries' places.
std::vector<QRectF> paintLegendAt(QPainter& painter, QPointF topLeft, std::span<const LegendEntry> entries,
                                  double width, const Theme& theme);

/// In a frame, where it covers least of `picture`, a drawing of the data at a pixel to the unit.
void paintLegendInside(QPainter& painter, QRectF plot, const QImage& picture, std::span<const LegendEntry> entries,
                       const Theme& theme);

} // namespace shardscope
