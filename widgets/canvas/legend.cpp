#include "widgets/canvas/legend.h"

#include "widgets/canvas/markers.h"
#include "widgets/canvas/shaped_text.h"
#include "widgets/canvas/sketch.h"
#include "widgets/theme/qt_text.h"

#include <QImage>
#include <QPainter>

#include <limits>

namespace shardscope {
namespace {

constexpr double rowHeight = 16;
constexpr double symbolWidth = 12;
constexpr double labelOffset = symbolWidth + 4;
constexpr double spacing = 10;

/// With less than this left beside it, a legend goes above the data.
constexpr double narrowestData = 195;
constexpr double largestLegendShare = 0.33;

void paintEntry(QPainter& painter, QPointF topLeft, const LegendEntry& entry, const Theme& theme)
{
    using Symbol = LegendEntry::Symbol;
    const QPointF centre = topLeft + QPointF(symbolWidth / 2, rowHeight / 2);
    switch (entry.symbol) {
    case Symbol::None:
    case Symbol::Heading: break;
    case Symbol::Swatch:
        paintFill(painter, QRectF(centre - QPointF(5, 5), QSizeF(10, 10)), {entry.color, entry.hatch});
        if (theme.style.palette == Palette::Grey) {
            painter.setPen(QPen(theme.text, 0.4));
            painter.setBrush(Qt::NoBrush);
            painter.drawRect(QRectF(centre - QPointF(5, 5), QSizeF(10, 10)));
        }
        break;
    case Symbol::Frame:
        painter.setPen(QPen(entry.color, 1.4));
        painter.setBrush(Qt::NoBrush);
        painter.drawRect(QRectF(centre - QPointF(4.5, 4.5), QSizeF(9, 9)));
        break;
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
    painter.setPen(isAnyOf(entry.symbol, {Symbol::None, Symbol::Heading}) ? entry.color : theme.text);
    paintText(painter,
              QRectF(topLeft + QPointF(entry.symbol == Symbol::Heading ? 0 : labelOffset, 0), QSizeF(0, rowHeight)),
              Qt::AlignLeft, entry.label);
}

std::vector<QRectF> placesOf(std::span<const LegendEntry> entries, double width, const Theme& theme)
{
    const QFont font = theme.font();
    std::vector<QRectF> places;
    QPointF at;
    for (const LegendEntry& entry : entries) {
        const double own = labelOffset + textWidth(entry.label, font);
        if (at.x() > 0 && (entry.symbol == LegendEntry::Symbol::Heading || at.x() + own > width))
            at = QPointF(0, at.y() + rowHeight);
        places.emplace_back(at, QSizeF(width > 0 ? std::min(own, width) : own, rowHeight));
        at.rx() += own + spacing;
    }
    return places;
}

/// Grid lines and the lanes of a timeline are paler than what counts.
int inkedPixelsIn(const QImage& picture, QRect rect)
{
    constexpr int palest = 222;
    rect &= picture.rect();
    int inked = 0;
    for (int y = rect.top(); y <= rect.bottom(); ++y) {
        for (int x = rect.left(); x <= rect.right(); ++x)
            inked += qGray(picture.pixel(x, y)) <= palest ? 1 : 0;
    }
    return inked;
}

} // namespace

LegendEntry restyled(LegendEntry entry, const Theme& theme)
{
    const SeriesEdit& edit = theme.editOf(entry.label);
    if (!edit.color.empty())
        entry.color = QColor(toQt(edit.color));
    // Each style has the shape of the same number.
    static_assert(enumCount<MarkerShape> == enumCount<ParallelismStyle>);
    if (edit.marker)
        entry.style = static_cast<ParallelismStyle>(*edit.marker);
    return entry;
}

QString shownLabel(const QString& label, const Theme& theme)
{
    const std::optional<std::string>& name = theme.editOf(label).name;
    return name ? toQt(*name) : label;
}

int placeInOrder(const QString& label, const Theme& theme)
{
    return theme.editOf(label).place.value_or(static_cast<int>(theme.edits.series.size()));
}

QSizeF legendSize(std::span<const LegendEntry> entries, double width, const Theme& theme)
{
    QRectF all;
    for (const QRectF& place : placesOf(entries, width, theme))
        all |= place;
    return all.size();
}

std::vector<QRectF> paintLegendAt(QPainter& painter, QPointF topLeft, std::span<const LegendEntry> entries,
                                  double width, const Theme& theme)
{
    constexpr double hiddenOpacity = 0.3;
    painter.setFont(theme.font());
    std::vector<QRectF> places = placesOf(entries, width, theme);
    for (auto entry = entries.begin(); QRectF & place : places) {
        place.translate(topLeft);
        LegendEntry shown = *entry++;
        if (Sketch* sketch = Sketch::takingData(painter)) {
            sketch->legend.push_back({shown, place});
            continue;
        }
        shown.label = elided(shown.label, painter.font(), place.width() - labelOffset + 1);
        painter.setOpacity(shown.isHidden ? hiddenOpacity : 1);
        paintEntry(painter, place.topLeft(), shown, theme);
    }
    painter.setOpacity(1);
    return places;
}

LegendLayout paintLegend(QPainter& painter, QRectF area, std::span<const LegendEntry> entries, LegendPlace place,
                         const Theme& theme)
{
    if (entries.empty())
        return {area, {}};
    if (const QSizeF column = legendSize(entries, 0, theme); place == LegendPlace::Beside &&
                                                             column.height() <= area.height() &&
                                                             area.width() - column.width() >= narrowestData) {
        const QPointF topLeft(area.right() - column.width(),
                              area.top() + std::min(4.0, area.height() - column.height()));
        return {area.adjusted(0, 0, -column.width() - spacing / 2, 0),
                paintLegendAt(painter, topLeft, entries, 0, theme)};
    }
    // On the screen the pointer names each part, and a figure can be maximised.
    const double height = legendSize(entries, area.width(), theme).height();
    if (!theme.isForExport && height > std::max(rowHeight, largestLegendShare * area.height()))
        return {area, {}};
    return {area.adjusted(0, height + legendGap, 0, 0),
            paintLegendAt(painter, area.topLeft(), entries, area.width(), theme)};
}

void paintLegendInside(QPainter& painter, QRectF plot, const QImage& picture, std::span<const LegendEntry> entries,
                       const Theme& theme)
{
    if (entries.empty())
        return;
    constexpr double padding = 4;
    const QMarginsF frame(padding, padding / 2, padding, padding / 2);
    plot = plot.marginsRemoved(2 * frame);

    QRectF best;
    double bestWidth = plot.width();
    int least = std::numeric_limits<int>::max();
    for (const double width : {0.0, plot.width() / 2, plot.width()}) {
        const QSizeF size = legendSize(entries, width, theme);
        const QSizeF spare = plot.size() - size;
        if (!spare.isValid() && width != plot.width())
            continue;
        for (const QPointF corner : {QPointF(1, 0), {0, 0}, {1, 1}, {0, 1}, {0.5, 0}, {0.5, 1}, {1, 0.5}, {0, 0.5}}) {
            const QRectF place(
                plot.topLeft() + QPointF(corner.x() * spare.width(), corner.y() * std::max(0.0, spare.height())), size);
            if (const int covered = inkedPixelsIn(picture, place.marginsAdded(frame).toRect()); covered < least)
                std::tie(best, bestWidth, least) = std::tuple(place, width, covered);
        }
    }
    QColor backing = theme.panel;
    backing.setAlpha(225);
    painter.setBrush(backing);
    painter.setPen(QPen(theme.line, 0.6));
    painter.drawRect(best.marginsAdded(frame));
    paintLegendAt(painter, best.topLeft(), entries, bestWidth, theme);
}

} // namespace shardscope
