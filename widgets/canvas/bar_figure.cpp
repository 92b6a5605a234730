#include "widgets/canvas/bar_figure.h"

#include "core/base/ranges.h"
#include "widgets/canvas/shaped_text.h"

#include <QPainter>

#include <utility>

namespace shardscope {
namespace {

constexpr double totalHeight = 15;
constexpr int mostTicks = 8;

/// Roughly what an axis takes of a chart's side for its labels and title.
constexpr double axisRoom = 50;

/// A segment of less than this share of the tallest bar cannot be seen, and so has no place in the legend.
constexpr double leastListedShare = 0.002;

} // namespace

void BarFigure::setBars(BarData data)
{
    m_data = std::move(data);
    m_isStale = true;
    if (!isSteady())
        refit();
}

void BarFigure::refit()
{
    Figure::refit();
    m_tallest = 0;
    m_isStale = true;
}

double BarFigure::heightBelow(int bar, int layer) const
{
    double height = 0;
    for (int below = 0; below < layer; ++below)
        height += m_data.layers[below].values[bar];
    return height;
}

double BarFigure::tallestBar() const
{
    double tallest = 0;
    for (int bar = 0; bar < barCount(); ++bar)
        tallest = std::max(tallest, heightBelow(bar, layerCount()));
    return tallest;
}

QRectF BarFigure::rectOf(Segment segment) const
{
    return m_chart.barAt(m_data.layers[segment.layer].label, segment.bar);
}

std::optional<BarFigure::Segment> BarFigure::segmentAt(QPointF position) const
{
    for (int bar = 0; bar < barCount(); ++bar) {
        for (int layer = 0; layer < layerCount(); ++layer) {
            if (rectOf({bar, layer}).contains(position))
                return Segment{bar, layer};
        }
    }
    return std::nullopt;
}

std::vector<LegendEntry> BarFigure::legend(const Theme& theme) const
{
    const double leastListed = leastListedShare * tallestBar();
    std::vector<LegendEntry> entries;
    for (int layer = 0; layer < layerCount(); ++layer) {
        if (std::ranges::max(m_data.layers[layer].values) > leastListed)
            entries.push_back(swatchOf(m_data.layers[layer].label, fillOfLayer(layer, theme)));
    }
    if (!m_data.limits.isEmpty())
        entries.push_back({m_data.limitLabel, theme.danger, LegendEntry::Symbol::DashedLine});
    std::ranges::reverse(entries);
    return entries;
}

void BarFigure::layOut(QRectF area, const Theme& theme)
{
    const double tallest = std::max(tallestBar(), m_data.limits.isEmpty() ? 0 : std::ranges::max(m_data.limits));
    const double plotHeight = std::max(area.height() - axisRoom, 3 * totalHeight);
    m_tallest = steadied(m_tallest, tallest);
    const Scale y = linearScale(m_tallest * (1 + totalHeight / 2 / plotHeight),
                                std::min(mostTicks, static_cast<int>(plotHeight / 30)));

    Scale x{.minimum = -0.5, .maximum = barCount() - 0.5, .logarithmic = false, .ticks = {}};
    const int labelRoom = std::clamp(static_cast<int>((area.width() - axisRoom) / 24), 2, mostTicks);
    int stride = 1;
    while (barCount() > stride * labelRoom)
        stride *= 2;
    for (int bar = 0; bar < barCount(); bar += stride)
        x.ticks.push_back({static_cast<double>(bar), m_data.names[bar]});

    m_chart.layOut({m_data.xTitle, x, true}, {.title = m_data.yTitle, .scale = y, .isTime = m_data.isTime}, area,
                   theme);
    std::vector<Series> series = layerSeries(theme);
    std::ranges::move(limitSeries(theme), std::back_inserter(series));
    std::ranges::move(totalSeries(theme), std::back_inserter(series));
    m_chart.show(std::move(series), m_data.layout);
}

void BarFigure::paintData(QPainter& painter, QRectF area, const Theme& theme)
{
    if (std::exchange(m_isStale, false) || !m_chart.isLaidOutFor(area, theme))
        layOut(area, theme);
    m_chart.paint(painter);
}

std::vector<Series> BarFigure::layerSeries(const Theme& theme) const
{
    std::vector<Series> layers;
    for (int layer = 0; layer < layerCount(); ++layer) {
        const auto& [label, heights] = m_data.layers[layer];
        if (std::ranges::max(heights) <= 0)
            continue;
        Series& series = layers.emplace_back(Series{swatchOf(label, fillOfLayer(layer, theme)), Series::Form::Bars});
        for (int bar = 0; bar < barCount(); ++bar)
            series.values << QPointF(bar, heights[bar]);
    }
    return layers;
}

std::vector<Series> BarFigure::limitSeries(const Theme& theme) const
{
    const QList<double>& limits = m_data.limits;
    std::vector<Series> lines;
    for (int first = 0, end = 1; first < limits.size(); ++end) {
        if (end < limits.size() && limits[end] == limits[first])
            continue;
        lines.push_back({{m_data.limitLabel, theme.danger, LegendEntry::Symbol::DashedLine},
                         Series::Form::Line,
                         {QPointF(first - 0.5, limits[first]), QPointF(end - 0.5, limits[first])}});
        first = end;
    }
    return lines;
}

/// Those within their limit, and those over it. A bar with a hidden part has no total.
std::vector<Series> BarFigure::totalSeries(const Theme& theme) const
{
    const double pitch = m_chart.plotArea().width() / barCount();
    const auto isTooWide = [&](const QString& total) { return textWidth(total, theme.font(11, true)) + 2 > pitch; };
    const auto isHidden = [&](const BarLayer& layer) { return theme.editOf(layer.label).isHidden; };
    if (std::ranges::any_of(m_data.totals, isTooWide) || std::ranges::any_of(m_data.layers, isHidden))
        return {};
    std::vector<Series> totals;
    for (const QColor& color : {theme.text, theme.danger})
        totals.push_back({{{}, color, LegendEntry::Symbol::None}, Series::Form::Points});
    for (int bar = 0; bar < barCount(); ++bar) {
        const double height = heightBelow(bar, layerCount());
        Series& series = totals[height > m_data.limits.value(bar, height) ? 1 : 0];
        series.values << QPointF(bar, height);
        const Axis& axis = m_chart.frame().y;
        series.labels << (axis.unitFactor > 0 ? textOfValue(height, axis) : m_data.totals[bar]);
    }
    return totals;
}

} // namespace shardscope
