#include "widgets/canvas/series.h"

#include <cmath>

namespace shardscope {
namespace {

void stack(std::vector<Series>& all)
{
    std::map<double, double> barHeights;
    QList<double> areaHeights;
    for (Series& series : all) {
        if (!series.isStacked() || !series.bases.isEmpty())
            continue;
        areaHeights.resize(std::max(areaHeights.size(), series.values.size()));
        for (qsizetype index = 0; const QPointF value : std::as_const(series.values)) {
            double& height = series.form == Series::Form::Bars ? barHeights[value.x()] : areaHeights[index++];
            series.bases << std::exchange(height, height + value.y());
        }
    }
}

} // namespace

Crowding crowdingOf(std::size_t markers, const Theme& theme)
{
    constexpr double few = 120;
    const double share = theme.isForExport ? std::sqrt(few / std::max(few, static_cast<double>(markers))) : 1;
    return {0.3 + 0.7 * share, 0.45 + 0.55 * share};
}

Series lineAcross(const PlotFrame& frame, Qt::Orientation axis, double value, LegendEntry look)
{
    const Scale& other = axis == Qt::Vertical ? frame.x.scale : frame.y.scale;
    const auto at = [&](double place) { return axis == Qt::Vertical ? QPointF(place, value) : QPointF(value, place); };
    return {std::move(look), Series::Form::Line, {at(other.minimum), at(other.maximum)}};
}

QPolygonF curveOf(const PlotFrame& frame, double from, double to, const std::function<double(double)>& function)
{
    constexpr int steps = 48;
    const Scale range{from, to, frame.x.scale.logarithmic && from > 0, {}};
    QPolygonF values;
    for (int step = 0; step <= steps; ++step) {
        const double x = range.valueAt(static_cast<double>(step) / steps);
        if (const double y = function(x); std::isfinite(y))
            values << QPointF(x, y);
    }
    return values;
}

std::vector<Series> arranged(std::vector<Series> series, const PlotFrame& frame, BarLayout bars, const Theme& theme)
{
    using Symbol = LegendEntry::Symbol;
    std::erase_if(series, [&](const Series& one) {
        return one.values.isEmpty() || theme.editOf(one.look.label).isHidden || theme.editOf(one.role).isHidden;
    });
    // What comes first in the legend lies on top, or in a bar on its side at the left.
    std::ranges::stable_sort(series, {}, [&](const Series& one) {
        const int place = placeInOrder(one.look.label, theme);
        return one.form == Series::Form::Bars && bars.direction == Qt::Horizontal ? place : -place;
    });
    stack(series);
    const Axis& measured = bars.direction == Qt::Vertical ? frame.y : frame.x;
    for (Series& one : series) {
        one.look = restyled(one.look, theme);
        const bool isData =
            one.form == Series::Form::Bars || isAnyOf(one.look.symbol, {Symbol::Marker, Symbol::MarkedLine});
        if (!theme.editOf(one.look.label).isLabelled && !theme.edits.labelsAll.value_or(true))
            one.labels.clear();
        if (!isData || !one.labels.isEmpty() ||
            (!theme.editOf(one.look.label).isLabelled && !theme.edits.labelsAll.value_or(false)))
            continue;
        for (const QPointF value : std::as_const(one.values))
            one.labels << textOfValue(value.y(), measured);
    }
    return series;
}

QRectF rectOfBar(const Series& series, qsizetype index, const PlotFrame& frame, BarLayout bars)
{
    const auto corner = [&](double place, double height) {
        return frame.position(bars.direction == Qt::Vertical ? QPointF(place, height) : QPointF(height, place));
    };
    const QPointF value = series.values[index];
    const double base = series.bases[index];
    return QRectF(corner(value.x() - bars.width / 2, base), corner(value.x() + bars.width / 2, base + value.y()))
               .normalized() &
           frame.area;
}

std::array<QPolygonF, 2> edgesOfArea(const Series& series, const PlotFrame& frame)
{
    const auto within = [&](double x, double y) {
        const QPointF point = frame.position({x, y});
        return QPointF(std::clamp(point.x(), frame.area.left(), frame.area.right()),
                       std::clamp(point.y(), frame.area.top(), frame.area.bottom()));
    };
    std::array<QPolygonF, 2> edges;
    for (qsizetype index = 0; index < series.values.size(); ++index) {
        edges[0] << within(series.values[index].x(), series.bases[index] + series.values[index].y());
        edges[1] << within(series.values[index].x(), series.bases[index]);
    }
    return edges;
}

} // namespace shardscope
