#include "widgets/canvas/plot_labels.h"

#include "widgets/canvas/shaped_text.h"
#include "widgets/theme/qt_text.h"

#include <QPainter>

namespace shardscope {
namespace {

QRectF centredOn(QPointF centre, QSizeF size)
{
    return {centre - QPointF(size.width(), size.height()) / 2, size};
}

/// Moved sideways into the plot.
QRectF keptWithin(QRectF box, QRectF plot)
{
    box.moveLeft(std::max(plot.left() + 1, std::min(box.left(), plot.right() - box.width())));
    return box;
}

class LabelPainter {
public:
    LabelPainter(QPainter& painter, const PlotFrame& frame, const Theme& theme)
        : m_painter(painter), m_frame(frame), m_theme(theme)
    {
    }

    void keepClear(QRectF rect) { m_taken.push_back(rect); }

    void labelPoint(const Series& series, qsizetype index)
    {
        const bool isBare = series.look.symbol == LegendEntry::Symbol::None;
        const QPointF point = m_frame.position(series.values[index]);
        const QSizeF size = sizeOf(series.labels[index], isBare ? m_theme.font(11, true) : m_theme.font(10));
        const double distance = (isBare ? 1 : series.markerRadius) + 1 + size.height() / 2;
        for (const double side : {-1, 1}) {
            const QRectF box = keptWithin(centredOn(point + QPointF(0, side * distance), size), m_frame.area);
            if (m_frame.shows(point) &&
                write(box, series.labels[index], isBare ? series.look.color : m_theme.text, isBare))
                return;
        }
    }

    /// Over a bar that stands alone, turned on its side if need be.
    void labelBar(QRectF bar, const QString& text)
    {
        const QSizeF size = sizeOf(text, m_theme.font(10));
        const QPointF top(bar.center().x(), bar.top() - 2);
        if (size.width() <= bar.width() + 3) {
            write(centredOn(top - QPointF(0, size.height() / 2), size), text, m_theme.text, true);
            return;
        }
        const QSizeF small = sizeOf(text, m_theme.font(bar.width() < size.height() - 1 ? 8 : 10));
        if (const QRectF box = centredOn(top - QPointF(0, small.width() / 2), small.transposed());
            take(box.adjusted(1.5, 0, -1.5, 0))) {
            m_painter.fillRect(box.adjusted(1, 0, -1, 0), m_theme.backing());
            m_painter.save();
            m_painter.translate(box.center());
            m_painter.rotate(-90);
            m_painter.setPen(m_theme.text);
            m_painter.drawText(centredOn({}, small), Qt::AlignCenter | Qt::TextDontClip, text);
            m_painter.restore();
        }
    }

    void labelSegment(QRectF segment, const QString& text, const LegendEntry& look)
    {
        if (const QSizeF size = sizeOf(text, m_theme.font(10));
            size.width() <= segment.width() && size.height() <= segment.height())
            paintCaption(m_painter, segment, text, {look.color, look.hatch}, contrastWith(look.color));
    }

private:
    /// Also sets the font.
    QSizeF sizeOf(const QString& text, const QFont& font)
    {
        m_painter.setFont(font);
        return {textWidth(text, font) + 2, font.pixelSize() + 1.0};
    }

    bool take(QRectF box)
    {
        constexpr double overhang = 8;
        const bool isFree = box.top() >= m_frame.area.top() - overhang && box.bottom() <= m_frame.area.bottom() &&
                            std::ranges::none_of(m_taken, [&](QRectF other) { return other.intersects(box); });
        if (isFree)
            keepClear(box);
        return isFree;
    }

    bool write(QRectF box, const QString& text, const QColor& color, bool isBacked)
    {
        if (!take(box))
            return false;
        if (isBacked)
            m_painter.fillRect(box, m_theme.backing());
        m_painter.setPen(color);
        paintText(m_painter, box, Qt::AlignHCenter, text);
        return true;
    }

    QPainter& m_painter;
    const PlotFrame& m_frame;
    const Theme& m_theme;
    std::vector<QRectF> m_taken;
};

/// Returns the box that it took.
QRectF paintNote(QPainter& painter, QPointF centre, const QString& text, QRectF plot, const Theme& theme)
{
    if (text.isEmpty())
        return {centre, QSizeF()};
    const QString shown = elided(text, theme.font(), plot.width() - 6);
    const QRectF box = keptWithin(centredOn(centre, {textWidth(shown, theme.font()) + 4, 13}), plot);
    QColor backing = theme.backing();
    backing.setAlpha(backing.alpha() * 4 / 5);
    painter.fillRect(box, backing);
    paintText(painter, box, Qt::AlignHCenter, shown);
    return box;
}

void paintReferenceLine(QPainter& painter, const PlotFrame& frame, Qt::Orientation axis, const Tick& line,
                        const Theme& theme)
{
    const QPolygonF ends = lineAcross(frame, axis, line.value, {}).values;
    const QLineF drawn(frame.position(ends.front()), frame.position(ends.back()));
    if (!frame.shows(drawn.center()))
        return;
    painter.setPen(QPen(theme.text, 1, Qt::DotLine));
    painter.drawLine(drawn);
    const QString text = toQt(line.label);
    const double above = drawn.y2() - frame.area.top() > 16 ? -8 : 8;
    paintNote(painter, drawn.p2() + QPointF(textWidth(text, theme.font()) / 2 + 4, above), text, frame.area, theme);
}

} // namespace

void paintValueLabels(QPainter& painter, std::span<const Series> series, const PlotFrame& frame, BarLayout bars,
                      const Theme& theme)
{
    LabelPainter labels(painter, frame, theme);
    bool areStacked = bars.direction == Qt::Horizontal;
    for (const Series& one : series) {
        areStacked = areStacked || (one.form == Series::Form::Bars && std::ranges::max(one.bases) > 0);
        if (one.labels.isEmpty() || one.isStacked() || one.look.symbol == LegendEntry::Symbol::None)
            continue;
        for (const QPointF value : one.values)
            labels.keepClear(centredOn(frame.position(value), 2 * QSizeF(one.markerRadius, one.markerRadius)));
    }
    for (const Series& one : series) {
        for (qsizetype index = 0; index < one.labels.size(); ++index) {
            if (one.form != Series::Form::Bars)
                labels.labelPoint(one, index);
            else if (areStacked)
                labels.labelSegment(rectOfBar(one, index, frame, bars), one.labels[index], one.look);
            else if (frame.shows(frame.position(one.values[index])))
                labels.labelBar(rectOfBar(one, index, frame, bars), one.labels[index]);
        }
    }
}

void paintNotes(QPainter& painter, const PlotFrame& frame, const Theme& theme)
{
    painter.setFont(theme.font());
    for (const auto& [axis, edits, isStyled] : {std::tuple(Qt::Horizontal, &theme.edits.x, frame.x.isStyled),
                                                {Qt::Vertical, &theme.edits.y, frame.y.isStyled}}) {
        for (const Tick& line : isStyled ? std::span(edits->lines) : std::span<const Tick>())
            paintReferenceLine(painter, frame, axis, line, theme);
    }
    painter.setPen(QPen(theme.text, 1));
    for (const auto& [at, target, text] : theme.edits.notes) {
        const QPointF centre = frame.position({at[0], at[1]});
        if (!frame.y.isStyled || !frame.shows(centre))
            continue;
        const QRectF box = paintNote(painter, centre, toQt(text), frame.area, theme);
        if (!target)
            continue;
        const QPointF tip = frame.position({target->front(), target->back()});
        const QList<QPolygonF> hidden = cutTo({box.center(), tip}, box.normalized());
        const QPointF tail = text.empty() || hidden.isEmpty() ? centre : hidden.back().back();
        for (const QPolygonF& shaft : cutTo({tail, tip}, frame.area)) {
            painter.drawPolyline(shaft);
            paintArrowHead(painter, shaft.front(), shaft.back());
        }
    }
}

void paintArrowHead(QPainter& painter, QPointF from, QPointF tip)
{
    QLineF side(tip, from);
    side.setLength(6.5);
    QPolygonF head{tip};
    for (const double turn : {25.0, -50.0}) {
        side.setAngle(side.angle() + turn);
        head << side.p2();
    }
    painter.save();
    painter.setBrush(painter.pen().color());
    painter.setPen(Qt::NoPen);
    painter.drawPolygon(head);
    painter.restore();
}

} // namespace shardscope
