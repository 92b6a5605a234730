#include "widgets/figures/legend.h"

#include "widgets/figures/markers.h"
#include "widgets/figures/shaped_text.h"

#include <QPainter>

namespace shardscope {
namespace {

constexpr double rowHeight = 16;
constexpr double symbolWidth = 12;
constexpr double labelOffset = symbolWidth + 4;
constexpr double spacing = 10;

/// With less than this left beside it, a legend goes above the data.
constexpr double narrowestData = 195;

void paintEntry(QPainter& painter, QPointF topLeft, const LegendEntry& entry, const Theme& theme)
{
    using Symbol = LegendEntry::Symbol;
    const QPointF centre = topLeft + QPointF(symbolWidth / 2, rowHeight / 2);
    switch (entry.symbol) {
    case Symbol::None:
    case Symbol::Heading: break;
    case Symbol::Swatch: painter.fillRect(QRectF(centre - QPointF(5, 5), QSizeF(10, 10)), entry.color); break;
    case Symbol::Marker: paintMarker(painter, centre, entry.style, 4.5, entry.color); break;
    case Symbol::Hollow:
        painter.setPen(QPen(entry.color, 1.4));
        painter.setBrush(Qt::NoBrush);
        painter.drawEllipse(centre, 3.4, 3.4);
        break;
    case Symbol::MarkedLine:
        painter.setPen(QPen(entry.color, 1.4));
        painter.drawLine(centre - QPointF(symbolWidth / 2 + 1, 0), centre + QPointF(symbolWidth / 2 + 1, 0));
        paintMarker(painter, centre, entry.style, 3.6, entry.color);
        break;
    case Symbol::Ring: paintRing(painter, centre, 4.5, entry.color); break;
    case Symbol::Line:
    case Symbol::DashedLine:
        painter.setPen(QPen(entry.color, 1.2, entry.symbol == Symbol::Line ? Qt::SolidLine : Qt::DashLine));
        painter.drawLine(centre - QPointF(symbolWidth / 2, 0), centre + QPointF(symbolWidth / 2, 0));
        break;
    }
    painter.setPen(entry.symbol >= Symbol::None ? entry.color : theme.text);
    paintText(painter,
              QRectF(topLeft + QPointF(entry.symbol == Symbol::Heading ? 0 : labelOffset, 0), QSizeF(0, rowHeight)),
              Qt::AlignLeft, entry.label);
}

} // namespace

QRectF paintLegend(QPainter& painter, QRectF area, std::span<const LegendEntry> entries, LegendPlace place,
                   const Theme& theme)
{
    if (entries.empty())
        return area;
    painter.setFont(figureFont());

    const auto widthOf = [&](const LegendEntry& entry) { return labelOffset + textWidth(entry.label, painter.font()); };

    const double columnHeight = rowHeight * static_cast<double>(entries.size());
    const double width = widthOf(std::ranges::max(entries, {}, widthOf));
    if (place == LegendPlace::Beside && columnHeight <= area.height() && area.width() - width >= narrowestData) {
        QPointF at(area.right() - width, area.top() + std::min(4.0, area.height() - columnHeight));
        for (const LegendEntry& entry : entries) {
            paintEntry(painter, at, entry, theme);
            at.ry() += rowHeight;
        }
        return area.adjusted(0, 0, -width - spacing / 2, 0);
    }

    QPointF at = area.topLeft();
    for (const LegendEntry& entry : entries) {
        if (at.x() > area.left() &&
            (entry.symbol == LegendEntry::Symbol::Heading || at.x() + widthOf(entry) > area.right()))
            at = QPointF(area.left(), at.y() + rowHeight);
        paintEntry(painter, at, entry, theme);
        at.rx() += widthOf(entry) + spacing;
    }
    area.setTop(at.y() + rowHeight + 3);
    return area;
}

} // namespace shardscope
