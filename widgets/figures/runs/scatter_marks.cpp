#include "widgets/figures/runs/scatter_marks.h"

#include "core/base/ranges.h"
#include "widgets/canvas/rect_painter.h"
#include "widgets/canvas/shaped_text.h"
#include "widgets/theme/fills.h"
#include "widgets/theme/qt_text.h"

#include <QPainter>

#include <bit>

namespace shardscope {
namespace {

constexpr double reachPx = 9;
constexpr double densityCellPx = 6;
/// Of a cell with one run, with two or three, and so on by doubling.
constexpr std::array densityStrengths{0.28, 0.34, 0.4, 0.46, 0.52, 0.58};
constexpr double dominatedStrength = 0.72;
constexpr double lowestRoomyPlot = 120;

} // namespace

QColor seriesColor(const Scatter& scatter, ParallelismStyle style, int colour, const Theme& theme)
{
    const RunColumn column = scatter.colouredBy;
    if (column == RunColumn::Style)
        return edited({colorOf(style, theme)}, labelOf(style), theme).color;
    const QColor own = holdsNumbers(column) ? rampColor(colour, static_cast<int>(scatter.colours.size()), theme)
                                            : categoryColor(colour, theme);
    return scatter.colours.empty() ? own : edited({own}, scatter.colours[colour], theme).color;
}

ScatterMarks::ScatterMarks(const Scatter& scatter, const Chart& chart, const Theme& theme)
    : m_plot(chart.plotArea()), m_best(scatter.points.size() > 1 ? scatter.best : std::nullopt)
{
    const std::vector<ScatterPoint>& points = scatter.points;
    const std::array grid{std::max(1, static_cast<int>(m_plot.width() / densityCellPx)),
                          std::max(1, static_cast<int>(m_plot.height() / densityCellPx))};
    const auto [placed, isDensity] = pointsInView(points, chart.xScale(), chart.yScale(), grid);

    // Each series has a look for the dominated, and after it one for those that do not fit.
    const auto colours = static_cast<int>(std::max<std::size_t>(1, scatter.colours.size()));
    const auto seriesOf = [colours](const ScatterPoint& point) {
        return static_cast<std::uint32_t>(static_cast<int>(point.style) * colours + point.colour);
    };
    std::vector<QColor> fullColors;
    const Crowding crowding = crowdingOf(isDensity ? 0 : placed.size(), theme);
    const auto addLook = [&](ParallelismStyle style, QColor color, double opacity, const QString& remark) {
        const QString label = toQt(labelOf(style));
        color.setAlphaF(static_cast<float>(opacity));
        m_layer.looks.push_back({restyled({label, {}, {}, style}, theme).style, color});
        m_lookNames << shownLabel(label, theme) + remark;
    };
    m_layer = {.looks = {},
               .markers = {},
               .radius = markerRadius *
                         std::min(crowding.size,
                                  placed.size() > mostMarkers / 4 || m_plot.height() < lowestRoomyPlot ? 0.8 : 1)};
    for (const ParallelismStyle style : allOf<ParallelismStyle>()) {
        for (int colour = 0; colour < colours; ++colour) {
            const QColor& full = fullColors.emplace_back(seriesColor(scatter, style, colour, theme));
            const bool isFull = scatter.front.empty() || crowding.opacity < dominatedStrength;
            addLook(style, theme.faded(full, isFull ? 1 : dominatedStrength), crowding.opacity,
                    QStringLiteral(", off the front"));
            addLook(style, theme.faded(full, overflowStrength), crowding.opacity, QStringLiteral(", does not fit"));
        }
    }

    m_cellSize = {m_plot.width() / grid[0], m_plot.height() / grid[1]};
    for (const PlacedPoint& place : placed) {
        const ScatterPoint& point = points[place.point];
        const QPointF centre(m_plot.left() + place.x * m_plot.width(), m_plot.bottom() - place.y * m_plot.height());
        if (!isDensity) {
            m_layer.markers.push_back({centre, 2 * seriesOf(point) + (point.overflows ? 1 : 0), point.row});
            continue;
        }
        const double strength =
            densityStrengths[std::min<std::size_t>(std::bit_width(place.count), densityStrengths.size()) - 1];
        m_cells.push_back({centre, point.row, place.count,
                           point.overflows ? theme.faded(theme.muted, strength / 3)
                                           : theme.faded(fullColors[seriesOf(point)], strength)});
    }

    // The front comes last and in full colour, so that it lies on top and is what a click finds.
    for (const std::size_t row : scatter.front) {
        const auto point = std::ranges::lower_bound(points, row, {}, &ScatterPoint::row);
        if (point == points.end() || point->row != row || !chart.shows(point->x, point->y))
            continue;
        std::erase_if(m_layer.markers, [row](const Marker& marker) { return marker.row == row; });
        m_layer.markers.push_back(
            {chart.position(point->x, point->y), static_cast<std::uint32_t>(m_layer.looks.size()), point->row});
        addLook(point->style, fullColors[seriesOf(*point)], 1, {});
    }
}

std::vector<Series> ScatterMarks::series(const PlotFrame& frame) const
{
    std::vector<Series> all;
    for (const Marker& marker : m_layer.markers) {
        const MarkerLook& own = m_layer.looks[marker.look];
        const LegendEntry look{m_lookNames[marker.look], own.color.rgb(), LegendEntry::Symbol::Marker, own.style};
        auto found = std::ranges::find_if(
            all, [&](const Series& one) { return one.look.label == look.label && one.look.color == look.color; });
        if (found == all.end())
            found = all.insert(found, {.look = look,
                                       .form = Series::Form::Points,
                                       .opacity = own.color.alphaF(),
                                       .markerRadius = m_layer.radius});
        found->values << frame.valuesAt(marker.centre);
    }
    return all;
}

void ScatterMarks::paintDensity(QPainter& painter) const
{
    if (m_cells.empty())
        return;
    RectPainter rects(painter);
    // A batch makes a file smaller, but on pixels it would cost more than these few rectangles do.
    if (!rects.isOnPixels())
        rects.beginBatch(m_plot);
    painter.setRenderHint(QPainter::Antialiasing, false);
    for (const Cell& cell : m_cells)
        rects.fillSnapped({cell.centre - QPointF(m_cellSize.width(), m_cellSize.height()) / 2, m_cellSize},
                          {cell.color});
    rects.endBatch();
    painter.setRenderHint(QPainter::Antialiasing);
}

void ScatterMarks::paintBest(QPainter& painter, const QString& label, const Theme& theme) const
{
    const auto marker =
        std::ranges::find_if(m_layer.markers, [this](const Marker& other) { return other.row == m_best; });
    if (marker == m_layer.markers.end())
        return;
    const MarkerLook& look = m_layer.looks[marker->look];
    paintMarker(painter, marker->centre, look.style, markerRadius + 3, theme.text);
    paintMarker(painter, marker->centre, look.style, markerRadius + 1.2, look.color);

    painter.setFont(theme.font(11, true));
    QRectF box(0, 0, textWidth(label, painter.font()) + 4, 13);
    box.moveCenter(marker->centre - QPointF(0, (marker->centre.y() - m_plot.top() > 24 ? 1 : -1) * (ringRadius + 8)));
    box.moveLeft(std::max(m_plot.left(), std::min(box.left(), m_plot.right() - box.width())));

    // What lies under the label fades, but can still be seen.
    QColor veil = theme.backing();
    veil.setAlpha(veil.alpha() / 2);
    painter.fillRect(box, veil);
    painter.setPen(theme.text);
    paintText(painter, box, Qt::AlignHCenter, label);
}

std::optional<std::size_t> ScatterMarks::runAt(QPointF position) const
{
    std::optional<std::size_t> nearest;
    double least = reachPx * reachPx;
    for (const Marker& marker : m_layer.markers) {
        const QPointF offset = marker.centre - position;
        if (const double squared = QPointF::dotProduct(offset, offset); squared <= least) {
            least = squared;
            nearest = marker.row;
        }
    }
    const Cell* cell = nearest ? nullptr : cellAt(position);
    return cell != nullptr ? cell->row : nearest;
}

const ScatterMarks::Cell* ScatterMarks::cellAt(QPointF position) const
{
    return firstWhere(m_cells, [&](const Cell& cell) {
        const QPointF offset = cell.centre - position;
        return std::abs(offset.x()) <= m_cellSize.width() / 2 && std::abs(offset.y()) <= m_cellSize.height() / 2;
    });
}

std::uint32_t ScatterMarks::countAt(QPointF position, std::size_t run) const
{
    const Cell* cell = cellAt(position);
    return cell != nullptr && cell->row == run ? cell->count : 1;
}

std::optional<std::size_t> ScatterMarks::neighbour(std::optional<std::size_t> run, bool rightwards) const
{
    using Key = std::pair<double, std::int64_t>;
    const auto from = std::ranges::find_if(m_layer.markers, [&](const Marker& marker) { return marker.row == run; });
    const bool hasStart = from != m_layer.markers.end();
    const int sign = rightwards && hasStart ? 1 : -1;
    const auto keyOf = [sign](const Marker& marker) {
        return Key(sign * marker.centre.x(), sign * std::int64_t{marker.row});
    };
    const Marker* next = nullptr;
    for (const Marker& marker : m_layer.markers) {
        if ((!hasStart || keyOf(marker) > keyOf(*from)) && marker.row != run &&
            (next == nullptr || keyOf(marker) < keyOf(*next)))
            next = &marker;
    }
    return next != nullptr ? next->row : run;
}

} // namespace shardscope
