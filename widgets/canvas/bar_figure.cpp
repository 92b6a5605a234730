#include "widgets/canvas/bar_figure.h"

#include "widgets/canvas/rect_painter.h"
#include "widgets/canvas/shaped_text.h"

#include <QPainter>

#include <utility>

namespace shardscope {
namespace {

constexpr double barWidth = 0.68;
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
    if (!m_chart.isLaidOut())
        return {};
    return m_chart.cut({m_chart.position(segment.bar - barWidth / 2, heightBelow(segment.bar, segment.layer + 1)),
                        m_chart.position(segment.bar + barWidth / 2, heightBelow(segment.bar, segment.layer))});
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

    if (m_chart.layOut({m_data.xTitle, x, true}, {.title = m_data.yTitle, .scale = y, .isTime = m_data.isTime}, area,
                       theme))
        m_axes.forget();
}

void BarFigure::paintData(QPainter& painter, QRectF area, const Theme& theme)
{
    if (std::exchange(m_isStale, false) || !m_chart.isLaidOutFor(area, theme))
        layOut(area, theme);
    m_axes.paint(painter, area, theme.panel, [this](QPainter& beneath) { m_chart.paint(beneath); });
    RectPainter rects(painter);
    for (int layer = 0; layer < layerCount(); ++layer) {
        for (int bar = 0; bar < barCount(); ++bar)
            rects.fillSnapped(rectOf({bar, layer}), fillOfLayer(layer, theme));
    }
    paintLimits(painter, theme);
    paintTotals(painter, theme);
}

void BarFigure::paintLimits(QPainter& painter, const Theme& theme) const
{
    const QList<double>& limits = m_data.limits;
    painter.setPen(QPen(theme.danger, 1.2, Qt::DashLine));
    for (int first = 0, end = 1; first < limits.size(); ++end) {
        if (end < limits.size() && limits[end] == limits[first])
            continue;
        m_chart.paintLine(painter,
                          {m_chart.position(first - 0.5, limits[first]), m_chart.position(end - 0.5, limits[first])});
        first = end;
    }
}

void BarFigure::paintTotals(QPainter& painter, const Theme& theme) const
{
    const QFont font = theme.font(11, true);
    const double pitch = m_chart.plotArea().width() / barCount();
    if (std::ranges::any_of(m_data.totals, [&](const QString& total) { return textWidth(total, font) + 2 > pitch; }))
        return;
    painter.setFont(font);
    for (int bar = 0; bar < barCount(); ++bar) {
        const double height = heightBelow(bar, layerCount());
        if (!m_chart.shows(bar, height))
            continue;
        const double width = textWidth(m_data.totals[bar], font) + 2;
        const QRectF box(m_chart.position(bar, height) - QPointF(width / 2, totalHeight),
                         QSizeF(width, totalHeight - 2));
        painter.fillRect(box, theme.backing());
        painter.setPen(height > m_data.limits.value(bar, height) ? theme.danger : theme.text);
        paintText(painter, box, Qt::AlignHCenter, m_data.totals[bar]);
    }
}

} // namespace shardscope
