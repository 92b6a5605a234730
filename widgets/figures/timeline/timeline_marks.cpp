#include "widgets/canvas/shaped_text.h"
#include "widgets/figures/timeline/timeline_painter.h"
#include "widgets/theme/qt_text.h"

#include <QFontMetricsF>
#include <QPainter>
#include <QPainterPath>

namespace shardscope {
namespace {

/// Null if it is out of view.
QRectF outlineOf(const TimelineLayout& layout, const Stretch& stretch)
{
    const TimelineWindow& window = layout.window();
    if (!window.shows(stretch.device) || stretch.time.end < window.time.start || stretch.time.start > window.time.end)
        return {};
    return layout.rectOf(stretch.time, layout.trackRect(stretch.device, stretch.track)).adjusted(-1, -1, 1, 1);
}

void paintArrow(QPainter& painter, QPointF from, QPointF to, const QColor& color)
{
    constexpr double swing = 18;
    QPainterPath path(from);
    path.cubicTo(from - QPointF(swing, 0), to - QPointF(swing + 6, 0), to - QPointF(5, 0));
    painter.strokePath(path, QPen(color, 1.6));
    painter.setPen(Qt::NoPen);
    painter.setBrush(color);
    painter.drawPolygon(QPolygonF{to, to + QPointF(-7, -4), to + QPointF(-7, 4)});
}

} // namespace

void paintMeasure(QPainter& painter, const TimelineLayout& layout, Interval measure, const Theme& theme)
{
    const Interval view = layout.window().time;
    if (measure.end < view.start || measure.start > view.end)
        return;
    const QRectF plot = layout.plot();
    const QRectF band = layout.rectOf(measure, plot);
    QColor wash = theme.text;
    wash.setAlpha(28);
    painter.fillRect(band, wash);
    painter.setPen(QPen(theme.text, 1));
    painter.drawLine(band.topLeft(), band.bottomLeft());
    painter.drawLine(band.topRight(), band.bottomRight());

    const QString label = toQt(formatDuration(measure.length()));
    const QFont font = theme.font(11, true);
    const double width = QFontMetricsF(font).horizontalAdvance(label) + 10;
    const QRectF box(std::max(plot.left(), std::min(band.center().x() - width / 2, plot.right() - width)),
                     plot.bottom() + 2, width, 17);
    painter.fillRect(box, theme.text);
    painter.setFont(font);
    painter.setPen(theme.panel);
    painter.drawText(box, Qt::AlignCenter, label);
}

void paintSelection(QPainter& painter, const TimelineLayout& layout, const Stretch& selected,
                    const std::optional<Stretch>& cause, const Theme& theme)
{
    const QRectF own = outlineOf(layout, selected);
    const QRectF before = cause ? outlineOf(layout, *cause) : QRectF();
    painter.setBrush(Qt::NoBrush);
    for (const auto& [rect, color] : {std::pair(before, theme.danger), {own, theme.text}}) {
        painter.setPen(QPen(color, 1.6));
        if (!rect.isNull())
            painter.drawRect(rect);
    }
    if (!own.isNull() && !before.isNull() && before.top() != own.top())
        paintArrow(painter, {std::max(before.left(), before.right() - 6), before.center().y()},
                   {own.left(), own.center().y()}, theme.danger);
}

void paintRoute(QPainter& painter, const TimelineLayout& layout, const CriticalPath& path, const Theme& theme)
{
    const TimelineWindow& window = layout.window();
    std::vector<Stretch> legs;
    for (int device = window.firstDevice; window.shows(device); ++device) {
        const DeviceLanes& lanes = path.spans.devices[device];
        for (int track = 0; track < trackCountOf(lanes); ++track) {
            for (const Slice& slice :
                 sliceTrack(path.spans, trackOf(lanes, track), window.time, layout.pixel(), Grain::Passes))
                legs.push_back({device, track, slice.time});
        }
    }
    std::ranges::sort(legs, {}, [](const Stretch& leg) { return leg.time.start; });

    QPainterPath route;
    Duration reached{};
    for (const Stretch& leg : legs) {
        const QRectF rect = layout.rectOf({std::max(leg.time.start, reached), std::max(leg.time.end, reached)},
                                          layout.computationRect(leg.device));
        // There is a gap where it runs through stages that are out of view.
        if (route.elementCount() == 0 || leg.time.start > reached + layout.pixel())
            route.moveTo(rect.bottomLeft());
        route.lineTo(rect.bottomLeft());
        route.lineTo(rect.bottomRight());
        reached = std::max(reached, leg.time.end);
    }
    painter.strokePath(route, QPen(edited({theme.danger}, "Critical path", theme).color, 1.5, Qt::SolidLine,
                                   Qt::FlatCap, Qt::RoundJoin));
}

void paintEndOfStep(QPainter& painter, const TimelineLayout& layout, Duration length, const Theme& theme)
{
    if (length <= layout.window().time.start || length >= layout.window().time.end)
        return;
    const QRectF rest = layout.rectOf({length, layout.window().time.end}, layout.plot());
    painter.setPen(QPen(theme.muted, 1, Qt::DashLine));
    painter.drawLine(rest.topLeft(), rest.bottomLeft());
    painter.setFont(theme.font(10));
    if (const QString label = QStringLiteral("ends at ") + toQt(formatDuration(length));
        textWidth(label, painter.font()) + 4 <= rest.width())
        paintText(painter, rest.translated(4, 0), Qt::AlignLeft, label);
}

void paintCursor(QPainter& painter, const TimelineLayout& layout, Duration time, const Theme& theme)
{
    if (time < layout.window().time.start || time > layout.window().time.end)
        return;
    const QPointF top(layout.xOf(time), layout.plot().top());
    painter.setPen(QPen(theme.text, 1.6));
    painter.drawLine(top, QPointF(top.x(), layout.plot().bottom()));
    painter.setBrush(theme.text);
    painter.drawPolygon(QPolygonF{top + QPointF(0, 3), top + QPointF(-3, -2), top + QPointF(3, -2)});
}

} // namespace shardscope
