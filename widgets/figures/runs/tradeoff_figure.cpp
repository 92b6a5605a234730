#include "widgets/figures/runs/tradeoff_figure.h"

#include "core/formats/tables/run_csv.h"
#include "widgets/canvas/markers.h"
#include "widgets/theme/qt_text.h"

#include <QPainter>

#include <utility>

namespace shardscope {
namespace {

constexpr double markerRadius = 4.2;
constexpr double ringRadius = 8.5;
constexpr double reachPx = 9;
constexpr double overflowStrength = 0.32;
constexpr int mostTicks = 8;

/// An axis whose values differ by more than this factor is logarithmic.
constexpr double widestLinear = 12;
constexpr double widestLinearThroughput = 300;

/// Beyond this many runs, those that would cover each other are drawn once.
constexpr std::size_t crowd = 4000;
constexpr double crowdCellPx = 4;

/// Points are kept as floats, which can be told apart no closer.
constexpr double narrowestZoom = 1e-4;

constexpr std::size_t indexOf(Qt::Orientation axis)
{
    return axis == Qt::Horizontal ? 0 : 1;
}

bool isSpeed(RunColumn column)
{
    return column == RunColumn::Throughput || column == RunColumn::TokenRate;
}

/// For the title, and for the axis.
std::pair<const char*, const char*> wordsFor(RunColumn column)
{
    switch (column) {
    case RunColumn::TokenRate: return {"throughput", "Throughput (tokens/s)"};
    case RunColumn::StepTime: return {"latency", "Step time (ms)"};
    case RunColumn::Cost: return {"cost", "Cost of the token budget"};
    case RunColumn::Days: return {"days", "Time for the token budget (days)"};
    case RunColumn::Memory: return {"Memory", "Peak memory (GiB)"};
    case RunColumn::Throughput: return {"throughput", "Throughput (samples/s)"};
    default: return {"GPUs", "GPUs"};
    }
}

} // namespace

void TradeoffFigure::setScatter(std::shared_ptr<const Scatter> scatter)
{
    if (scatter && m_scatter && (scatter->axes.x != m_scatter->axes.x || scatter->axes.y != m_scatter->axes.y))
        m_zoom.reset();
    m_scatter = std::move(scatter);
    m_pointed.reset();
    m_layer = {};
    m_isStale = true;
}

void TradeoffFigure::setTable(const std::shared_ptr<const RunTable>& table, Objective against)
{
    m_zoom.reset();
    setScatter(table ? std::make_shared<Scatter>(scatterOf(table, allRows(table->runs), against)) : nullptr);
}

void TradeoffFigure::setCurrent(std::optional<Run> run)
{
    m_current = std::move(run);
    m_isStale = m_isStale || (m_current && !m_zoom && !positionOf(*m_current));
}

void TradeoffFigure::setLogarithmic(Qt::Orientation axis, bool on)
{
    m_logarithmic[indexOf(axis)] = on;
    showAll();
}

bool TradeoffFigure::isLogarithmic(Qt::Orientation axis) const
{
    if (const std::optional<bool> chosen = m_logarithmic[indexOf(axis)]; chosen || isEmpty())
        return chosen.value_or(false);
    const RunColumn column = axis == Qt::Horizontal ? m_scatter->axes.x : m_scatter->axes.y;
    const Extent extent = extentsOfAll()[indexOf(axis)];
    // In a whole search the slow end is of no interest, and nor is there much to see beyond the capacity.
    if (m_scatter->points.size() > crowd &&
        (isSpeed(column) || (column == RunColumn::Memory && m_scatter->overflowing == 0)))
        return false;
    return column == columnOf(SettingId::Gpus) ||
           extent.largest > (isSpeed(column) ? widestLinearThroughput : widestLinear) * extent.smallest;
}

void TradeoffFigure::zoomTo(QRectF rect)
{
    if (!m_chart.isLaidOut() || isEmpty())
        return;
    const QPointF least = m_chart.valuesAt(rect.bottomLeft());
    const QPointF most = m_chart.valuesAt(rect.topRight());
    Extents zoom{{{least.x(), most.x()}, {least.y(), most.y()}}};
    const std::optional<Extents> former = std::exchange(m_zoom, std::nullopt);
    bool showsAll = true;
    for (const Qt::Orientation axis : {Qt::Horizontal, Qt::Vertical}) {
        const Scale whole = scaleOf(axis, 1);
        Extent& extent = zoom[indexOf(axis)];
        extent = {std::max(extent.smallest, whole.minimum), std::min(extent.largest, whole.maximum)};
        showsAll = showsAll && extent == Extent{whole.minimum, whole.maximum};
        if (!(extent.largest - extent.smallest >
              narrowestZoom * std::max(extent.largest, narrowestZoom * whole.maximum))) {
            m_zoom = former;
            return;
        }
    }
    m_zoom = showsAll ? std::nullopt : std::optional(zoom);
    m_isStale = true;
}

void TradeoffFigure::showAll()
{
    m_zoom.reset();
    m_isStale = true;
}

std::optional<QPointF> TradeoffFigure::positionOf(const Run& run) const
{
    const std::optional<std::array<double, 2>> place =
        m_scatter && m_chart.isLaidOut() ? m_scatter->placeOf(run) : std::nullopt;
    if (!place || !m_chart.shows(place->front(), place->back()))
        return std::nullopt;
    return m_chart.position(place->front(), place->back());
}

std::optional<std::size_t> TradeoffFigure::runAt(QPointF position) const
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
    return nearest;
}

std::optional<std::size_t> TradeoffFigure::neighbour(std::optional<std::size_t> run, bool rightwards) const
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

QString TradeoffFigure::describe(std::size_t index) const
{
    const RunTable& table = *m_scatter->table;
    const Run& run = table.runs[index];
    const std::string strategy = describeStrategy(run);
    QStringList lines{toQt(strategy)};
    if (const std::string all = describeInFull(run); all != strategy)
        lines << toQt(all.substr(strategy.size() + 2));
    if (!run.model.empty() && run.globalBatch > 0)
        lines << QStringLiteral("%1, batch %2").arg(toQt(run.model), toQt(formatGrouped(run.globalBatch)));
    if (const auto& [cluster, stack, precision, mode, sequence, workload] =
            run.source.isSet() ? run.source->platform : table.platform;
        !cluster.empty() && !stack.empty() && !precision.empty())
        lines << QStringLiteral("%1, %2 stack, %3")
                     .arg(toQt(cluster), toQt(stack),
                          toQt(mode.empty() || mode == keyOf(Mode::Train) ? precision : precision + ", " + mode));
    if (!run.source->path.empty())
        lines << toQt(run.source->name) + (run.isMeasured() ? ", measured" : "");
    const int tokens = run.details && run.details->countsTokens ? run.details->sequence : 1;
    lines << toQt(formatCompact(run.samplesPerS.value_or(0) * tokens)) + (tokens > 1 ? " tokens/s" : " samples/s");
    if (run.stepSeconds)
        lines.back() += QStringLiteral(", %1 s a step").arg(toQt(formatNumber(*run.stepSeconds)));
    if (run.details && run.details->tokenSeconds > 0)
        lines << QStringLiteral("First token %1 ms, then %2 ms each")
                     .arg(toQt(textAt(run, RunColumn::FirstToken)), toQt(textAt(run, RunColumn::PerToken)));
    if (run.details)
        lines.back() += QStringLiteral(", MFU ") + toQt(formatPercent(run.details->mfu));
    if (const std::string budget = describeBudgetUse(run, table.budget); !budget.empty())
        lines << toQt(budget);
    if (run.peakMemoryBytes)
        lines << toQt(formatBytes(*run.peakMemoryBytes)) + (run.overflows() ? ": does not fit" : "");
    return lines.join('\n');
}

QString TradeoffFigure::describeAt(QPointF position) const
{
    const std::optional<std::size_t> run = runAt(position);
    return run ? describe(*run) : QString();
}

const Run* TradeoffFigure::runUnder(QPointF position) const
{
    const std::optional<std::size_t> run = runAt(position);
    return run ? &m_scatter->table->runs[*run] : nullptr;
}

QString TradeoffFigure::title() const
{
    const ScatterAxes axes = isEmpty() ? ScatterAxes() : m_scatter->axes;
    return QStringLiteral("%1 vs %2").arg(wordsFor(axes.y).first, wordsFor(axes.x).first);
}

QString TradeoffFigure::subtitle() const
{
    const std::int64_t count = std::ssize(m_scatter->rows);
    QStringList parts{toQt(formatCount(count, "strategy", "strategies"))};
    if (m_scatter->overflowing > 0)
        parts << toQt(formatGrouped(count - static_cast<std::int64_t>(m_scatter->overflowing))) + " fit";
    if (m_scatter->failed > 0)
        parts << toQt(formatGrouped(static_cast<std::int64_t>(m_scatter->failed))) + " failed";
    if (m_scatter->axes.y != RunColumn::Memory)
        parts << QStringLiteral("no memory recorded");
    return parts.join(QStringLiteral(", "));
}

QColor TradeoffFigure::colourAt(ParallelismStyle style, int colour, const Theme& theme) const
{
    const RunColumn column = m_scatter->colouredBy;
    if (column == RunColumn::Style)
        return colorOf(style, theme);
    return holdsNumbers(column) ? rampColor(colour, static_cast<int>(m_scatter->colours.size()), theme)
                                : categoryColor(colour, theme);
}

std::vector<LegendEntry> TradeoffFigure::legend(const Theme& theme) const
{
    using Symbol = LegendEntry::Symbol;
    const bool byStyle = m_scatter->colouredBy == RunColumn::Style;
    std::vector<LegendEntry> entries;
    for (const ParallelismStyle style : allOf<ParallelismStyle>()) {
        if (m_scatter->hasStyle[style])
            entries.push_back(
                {toQt(labelOf(style)), byStyle ? colorOf(style, theme) : theme.muted, Symbol::Marker, style});
    }
    if (m_scatter->overflowing > 0)
        entries.push_back({QStringLiteral("Does not fit"), theme.faded(theme.muted, overflowStrength), Symbol::Marker});
    if (m_current)
        entries.push_back({QStringLiteral("Current"), theme.text, Symbol::Ring});
    if (m_scatter->front.size() > 1)
        entries.push_back({QStringLiteral("Pareto front"), theme.text, Symbol::Line});
    if (const double headroom = m_scatter->headroom; limitGiB())
        entries.push_back(
            {headroom > 0 ? QStringLiteral("Capacity less %1%").arg(100 * headroom) : QStringLiteral("Capacity"),
             theme.danger, Symbol::DashedLine});
    if (!byStyle)
        entries.push_back({toQt(labelOf(m_scatter->colouredBy)) + ':', theme.muted, Symbol::Heading});
    for (int colour = 0; colour < std::ssize(m_scatter->colours); ++colour)
        entries.push_back({toQt(m_scatter->colours[colour]), colourAt({}, colour, theme)});
    return entries;
}

std::optional<double> TradeoffFigure::limitGiB() const
{
    const std::optional<double> bytes = m_scatter->usableBytes;
    return bytes && m_scatter->axes.y == RunColumn::Memory ? std::optional(toGiB(*bytes)) : std::nullopt;
}

TradeoffFigure::Extents TradeoffFigure::extentsOfAll() const
{
    Extents extents{m_scatter->x, m_scatter->y};
    if (const std::optional<std::array<double, 2>> place = m_current ? m_scatter->placeOf(*m_current) : std::nullopt) {
        extents[0].include(place->front());
        extents[1].include(place->back());
    }
    if (const std::optional<double> limit = limitGiB())
        extents[1].include(*limit);
    return extents;
}

Scale TradeoffFigure::scaleOf(Qt::Orientation axis, int ticks) const
{
    const bool logarithmic = isLogarithmic(axis);
    const auto [smallest, largest] = m_zoom.value_or(extentsOfAll())[indexOf(axis)];
    if (m_zoom && (smallest > 0 || !logarithmic))
        return exactScale(smallest, largest, logarithmic, ticks);
    if (!logarithmic || smallest <= 0)
        return linearScale(largest, ticks);
    const bool countsGpus = axis == Qt::Vertical && m_scatter->axes.y == columnOf(SettingId::Gpus);
    return countsGpus ? doublingScale(smallest, largest) : logScale(smallest, largest, ticks);
}

void TradeoffFigure::layOut(QRectF area, const Theme& theme)
{
    const Axis horizontal{
        wordsFor(m_scatter->axes.x).second,
        scaleOf(Qt::Horizontal, std::min(mostTicks, static_cast<int>(area.width() / (m_zoom ? 85 : 65)))), false, true,
        m_scatter->x.smallest};
    const Axis vertical{wordsFor(m_scatter->axes.y).second,
                        scaleOf(Qt::Vertical, std::min(mostTicks, static_cast<int>(area.height() / 34))), false, true,
                        m_scatter->y.smallest};
    m_chart.layOut(horizontal, vertical, area, theme);
    m_isStale = false;
    m_backdrop.forget();
    placeMarkers(theme);
}

void TradeoffFigure::placeMarkers(const Theme& theme)
{
    const std::vector<ScatterPoint>& points = m_scatter->points;
    const QRectF plot = m_chart.plotArea();
    const std::array cells{std::max(1, static_cast<int>(plot.width() / crowdCellPx)),
                           std::max(1, static_cast<int>(plot.height() / crowdCellPx))};
    std::vector<PlacedPoint> placed = pointsInView(points, m_chart.xScale(), m_chart.yScale(),
                                                   points.size() > crowd ? std::optional(cells) : std::nullopt);
    // However thick the crowd, the front is drawn and can be clicked.
    for (const std::size_t row : points.size() > crowd ? m_scatter->front : Rows()) {
        const auto point = std::ranges::lower_bound(points, row, {}, &ScatterPoint::row);
        if (point != points.end() && m_chart.shows(point->x, point->y))
            placed.push_back({static_cast<float>(m_chart.xScale().fractionOf(point->x)),
                              static_cast<float>(m_chart.yScale().fractionOf(point->y)),
                              static_cast<std::uint32_t>(point - points.begin())});
    }

    const auto colours = static_cast<int>(std::max<std::size_t>(1, m_scatter->colours.size()));
    m_layer.looks.clear();
    for (const ParallelismStyle style : allOf<ParallelismStyle>()) {
        for (int colour = 0; colour < colours; ++colour) {
            m_layer.looks.push_back({style, colourAt(style, colour, theme)});
            m_layer.looks.push_back({style, theme.faded(colourAt(style, colour, theme), overflowStrength)});
        }
    }
    m_layer.markers.resize(placed.size());
    std::ranges::transform(placed, m_layer.markers.begin(), [&](const PlacedPoint& place) {
        const ScatterPoint& point = points[place.point];
        const int look = 2 * (static_cast<int>(point.style) * colours + point.colour) + (point.overflows ? 1 : 0);
        return Marker{{plot.left() + place.x * plot.width(), plot.bottom() - place.y * plot.height()},
                      static_cast<std::uint32_t>(look),
                      point.row};
    });
    m_layer.radius = markerRadius * (placed.size() > crowd ? 0.55 : placed.size() > crowd / 8 ? 0.8 : 1);
}

void TradeoffFigure::paintData(QPainter& painter, QRectF area, const Theme& theme)
{
    if (m_isStale || !m_chart.isLaidOutFor(area, theme))
        layOut(area, theme);
    m_backdrop.paint(painter, m_chart.reach(), theme.panel, [&](QPainter& beneath) {
        m_chart.paint(beneath);
        m_layer.paint(beneath);
        if (const std::optional<double> limit = limitGiB())
            m_chart.paintLimit(beneath, *limit);
        paintFront(beneath, theme);
    });

    const auto ring = [&](const Run& run, const QColor& color) {
        if (const std::optional<QPointF> position = positionOf(run)) {
            paintMarker(painter, *position, run.style(), markerRadius + 0.5,
                        m_scatter->colouredBy == RunColumn::Style ? colorOf(run.style(), theme) : color);
            paintRing(painter, *position, ringRadius, color);
        }
    };
    if (m_pointed)
        ring(m_scatter->table->runs[*m_pointed], theme.accent);
    if (m_current)
        ring(*m_current, theme.text);
}

void TradeoffFigure::paintFront(QPainter& painter, const Theme& theme) const
{
    QPolygonF points;
    for (const std::size_t row : m_scatter->front) {
        const auto [x, y] = m_scatter->placeOf(m_scatter->table->runs[row]).value_or(std::array{1.0, 1.0});
        points << m_chart.position(x, y);
    }
    painter.setPen(QPen(theme.text, 1, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    m_chart.paintLine(painter, points);
}

void TradeoffFigure::writeCsv(std::ostream& out) const
{
    if (m_scatter)
        writeRunCsv(out, *m_scatter->table, m_scatter->rows);
    else
        writeRunCsv(out, {});
}

std::unique_ptr<Figure> TradeoffFigure::copyForExport() const
{
    auto copy = std::make_unique<TradeoffFigure>();
    copy->m_scatter = m_scatter;
    copy->m_current = m_current;

    return copy;
}

FigureFlags TradeoffFigure::shownFlags() const
{
    FigureStyle style;
    for (const auto& [axis, shown] : {std::pair(Qt::Horizontal, &style.x), {Qt::Vertical, &style.y}}) {
        if (m_zoom || m_logarithmic[indexOf(axis)])
            shown->spacing = isLogarithmic(axis) ? Spacing::Log : Spacing::Linear;
        if (m_zoom) {
            shown->minimum = (*m_zoom)[indexOf(axis)].smallest;
            shown->maximum = (*m_zoom)[indexOf(axis)].largest;
        }
    }
    return flagsOf(style);
}

} // namespace shardscope
