#include "widgets/canvas/axis.h"

#include "core/base/ranges.h"
#include "widgets/canvas/rect_painter.h"
#include "widgets/canvas/shaped_text.h"
#include "widgets/canvas/sketch.h"
#include "widgets/theme/qt_text.h"

#include <QPainter>

#include <cmath>

namespace shardscope {
namespace {

Scale styledScale(const Scale& own, const AxisStyle& style, double least)
{
    const bool logarithmic = style.spacing == Spacing::Auto ? own.logarithmic : style.spacing == Spacing::Log;
    if (!style.minimum && !style.maximum && logarithmic == own.logarithmic)
        return own;
    double maximum = style.maximum.value_or(own.maximum);
    double minimum = style.minimum.value_or(own.logarithmic && !logarithmic ? 0 : own.minimum);
    if (logarithmic && minimum <= 0)
        minimum = least > 0 ? least / 1.5 : maximum / 1000;
    if (maximum <= minimum && style.maximum)
        minimum = maximum / 10;
    else if (maximum <= minimum)
        maximum = minimum + std::max(std::abs(minimum), 1.0);
    return exactScale(minimum, maximum, logarithmic, std::max(4, static_cast<int>(own.ticks.size())));
}

/// What stands in the title's brackets. A title that has room for nothing else is the unit alone.
QString unitIn(const QString& title)
{
    return title.contains('(') ? title.section('(', -1).section(')', 0, 0) : title;
}

/// It stays as it is if the unit is of another quantity.
void convertTo(Axis& axis, AxisUnit unit)
{
    const QString written = axis.isTime ? QStringLiteral("ms") : unitIn(axis.title);
    const std::optional<AxisUnit> own = fromKey<AxisUnit>(written.toLower().toStdString());
    if (traitsOf(unit).quantity != (own ? traitsOf(*own).quantity : AxisQuantity::Count))
        return;
    axis.unitFactor = (own ? traitsOf(*own).size : 1) / traitsOf(unit).size;
    Scale& scale = axis.scale;
    scale.ticks = exactScale(scale.minimum * axis.unitFactor, scale.maximum * axis.unitFactor, scale.logarithmic,
                             std::max(4, static_cast<int>(scale.ticks.size())))
                      .ticks;
    for (Tick& tick : scale.ticks)
        tick.value /= axis.unitFactor;
    const QString name = toQt(labelOf(unit));
    if (axis.title.contains('('))
        axis.title =
            axis.title.section('(', 0, -2) + '(' + (own ? name : name + QStringLiteral(" of ") + written) + ')';
    else
        axis.title = axis.title == written && own ? name : QStringLiteral("%1 (%2)").arg(axis.title, name);
}

void setTicks(Axis& axis, std::span<const Tick> ticks)
{
    Scale own = axis.scale;
    own.ticks =
        filtered(ticks, [&](const Tick& tick) { return tick.value >= own.minimum && tick.value <= own.maximum; });
    axis.scale.ticks = own.ticks;
    for (Tick& tick : own.ticks)
        tick.label = QString::number(tick.value * (axis.unitFactor > 0 ? axis.unitFactor : 1), 'g', 7).toStdString();
    if (axis.isTime && axis.unitFactor == 0)
        labelAsTimes(own);
    for (std::size_t index = 0; index < own.ticks.size(); ++index) {
        if (std::string& label = axis.scale.ticks[index].label; label.empty())
            label = own.ticks[index].label;
    }
}

std::optional<QLineF> pieceWithin(QLineF line, QRectF rect)
{
    double from = 0;
    double to = 1;
    for (const auto& [start, change, least, most] : {std::array{line.x1(), line.dx(), rect.left(), rect.right()},
                                                     std::array{line.y1(), line.dy(), rect.top(), rect.bottom()}}) {
        if (change == 0 && (start < least || start > most))
            return std::nullopt;
        if (change != 0) {
            from = std::max(from, std::min((least - start) / change, (most - start) / change));
            to = std::min(to, std::max((least - start) / change, (most - start) / change));
        }
    }
    return from < to ? std::optional(QLineF(line.pointAt(from), line.pointAt(to))) : std::nullopt;
}

double fractionOn(const Scale& scale, double value)
{
    constexpr double furthest = 1e5;
    return scale.logarithmic && value <= 0 ? -furthest : std::clamp(scale.fractionOf(value), -furthest, furthest);
}

} // namespace

Axis styled(Axis axis, Qt::Orientation side, const Theme& theme)
{
    const AxisStyle& style = side == Qt::Horizontal ? theme.style.x : theme.style.y;
    const AxisEdits& edits = side == Qt::Horizontal ? theme.edits.x : theme.edits.y;
    if (axis.isStyled && !axis.namesBars)
        axis.scale = styledScale(axis.scale, style, axis.least);
    if (axis.isTime)
        labelAsTimes(axis.scale);
    if (edits.unit && !axis.namesBars)
        convertTo(axis, *edits.unit);
    if (axis.isStyled && !edits.ticks.empty())
        setTicks(axis, edits.ticks);
    if (axis.isStyled && style.title)
        axis.title = toQt(*style.title);
    return axis;
}

QString textOfValue(double value, const Axis& axis)
{
    if (axis.unitFactor > 0)
        return toQt(formatNumber(value * axis.unitFactor));
    return toQt(axis.isTime ? formatDuration(fromSeconds(value / 1e3)) : formatCompact(value));
}

QPointF PlotFrame::fractionsOf(QPointF values) const
{
    return {fractionOn(x.scale, values.x()), fractionOn(y.scale, values.y())};
}

QPointF PlotFrame::position(QPointF values) const
{
    const QPointF share = fractionsOf(values);
    return {area.left() + share.x() * area.width(), area.bottom() - share.y() * area.height()};
}

QPointF PlotFrame::valuesAt(QPointF position) const
{
    return {x.scale.valueAt((position.x() - area.left()) / area.width()),
            y.scale.valueAt((area.bottom() - position.y()) / area.height())};
}

bool PlotFrame::shows(QPointF position) const
{
    constexpr double slack = 0.01;
    return area.adjusted(-slack, -slack, slack, slack).contains(position);
}

QList<QPolygonF> cutTo(const QPolygonF& line, QRectF rect)
{
    QList<QPolygonF> pieces;
    for (qsizetype end = 1; end < line.size(); ++end) {
        const std::optional<QLineF> part = pieceWithin({line[end - 1], line[end]}, rect);
        if (part && (pieces.isEmpty() || pieces.back().back() != part->p1()))
            pieces << QPolygonF{part->p1()};
        if (part)
            pieces.back() << part->p2();
    }
    return pieces;
}

void paintLowerAxis(QPainter& painter, const PlotFrame& frame, const Theme& theme)
{
    if (Sketch* sketch = Sketch::takingData(painter)) {
        sketch->panels.push_back({frame});
        return;
    }
    constexpr double lineHeight = 13;
    const QRectF plot = frame.area;
    RectPainter rects(painter);
    painter.setFont(theme.font());
    painter.setPen(theme.muted);
    for (double freeFrom = 0; const Tick& tick : frame.x.scale.ticks) {
        const double x = frame.position({tick.value, 0}).x();
        if (!frame.x.namesBars)
            rects.fill(QRectF(x, plot.top(), 1, plot.height()), theme.grid);
        rects.fill(QRectF(x, plot.bottom(), 1, 4), theme.line);
        const QString label = toQt(tick.label);
        const double width = textWidth(label, painter.font());
        if (const double left = std::min(x - width / 2, plot.right() + 10 - width); left >= freeFrom) {
            paintText(painter, QRectF(left, plot.bottom() + 5, width, lineHeight), Qt::AlignLeft, label);
            freeFrom = left + width + 4;
        }
    }
    rects.fill(QRectF(plot.left(), plot.bottom(), plot.width(), 1), theme.line);
    painter.setPen(theme.text);
    if (!frame.x.title.isEmpty())
        paintText(painter, QRectF(plot.left(), plot.bottom() + 19, plot.width(), lineHeight + 2), Qt::AlignHCenter,
                  frame.x.title);
}

} // namespace shardscope
