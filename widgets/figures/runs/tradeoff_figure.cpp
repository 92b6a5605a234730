#include "widgets/figures/runs/tradeoff_figure.h"

#include "core/base/ranges.h"
#include "core/formats/tables/run_csv.h"
#include "widgets/canvas/markers.h"
#include "widgets/canvas/sketch.h"
#include "widgets/theme/qt_text.h"

#include <QPainter>

#include <utility>

namespace shardscope {
namespace {

constexpr int mostTicks = 8;

/// An axis whose values differ by more than this factor is logarithmic.
constexpr double widestLinear = 12;
constexpr double widestLinearThroughput = 300;

/// A table of more runs than this is taken for a whole search.
constexpr std::size_t crowd = 4000;

enum SeriesSetId : std::uint8_t { Styles = 1, Colours, Overflowing };
const char* const overflowLabel = "Does not fit";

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
    case RunColumn::StepTime: return {"latency", "Step time"};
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
    if (scatter && m_scatter && (scatter->axes.x != m_scatter->axes.x || scatter->axes.y != m_scatter->axes.y)) {
        m_zoom.reset();
        refit();
    }
    if (!isSteady() || !scatter)
        refit();
    m_scatter = std::move(scatter);
    leaveOutHidden();
}

void TradeoffFigure::refit()
{
    Figure::refit();
    m_held.reset();
    m_isStale = true;
}

void TradeoffFigure::hideSeries(const QStringList& labels)
{
    Figure::hideSeries(labels);
    leaveOutHidden();
}

void TradeoffFigure::leaveOutHidden()
{
    m_shown = m_scatter;
    m_pointed.reset();
    m_marks = {};
    m_isStale = true;
    if (!m_scatter || hiddenSeries().isEmpty())
        return;
    const auto isHidden = [this](std::string_view label) { return hiddenSeries().contains(toQt(label)); };
    const std::vector<bool> hidesStyle =
        mapped(allOf<ParallelismStyle>(), [&](ParallelismStyle style) { return isHidden(labelOf(style)); });
    const std::vector<bool> hidesColour = mapped(m_scatter->colours, isHidden);
    const bool hidesOverflowing = isHidden(overflowLabel);
    Rows rows;
    for (const ScatterPoint& point : m_scatter->points) {
        if (!hidesStyle[static_cast<std::size_t>(point.style)] && (hidesColour.empty() || !hidesColour[point.colour]) &&
            !(point.overflows && hidesOverflowing))
            rows.push_back(point.row);
    }
    if (rows.size() < m_scatter->points.size())
        m_shown = std::make_shared<const Scatter>(partOf(*m_scatter, std::move(rows)));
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
    const int tokens = run.details && run.details->countsTokens ? run.details->tokensEach() : 1;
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
    if (!run)
        return {};
    const std::uint32_t count = m_marks.countAt(position, *run);
    return count == 1 ? describe(*run)
                      : QStringLiteral("%1\nOne of %2 here; zoom in to tell them apart")
                            .arg(describe(*run), toQt(formatGrouped(count)));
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
    if (const std::size_t hidden = m_scatter->points.size() - m_shown->points.size(); hidden > 0)
        parts << toQt(formatGrouped(static_cast<std::int64_t>(hidden))) + " hidden";
    if (m_scatter->axes.y != RunColumn::Memory)
        parts << QStringLiteral("no memory recorded");
    if (m_shown->points.size() > mostMarkers && !m_zoom)
        parts << QStringLiteral("the dominated ones as a density");
    return (m_isGrid ? QStringLiteral("by degrees alone: ") : QString()) + parts.join(QStringLiteral(", "));
}

std::vector<LegendEntry> TradeoffFigure::legend(const Theme& theme) const
{
    using Symbol = LegendEntry::Symbol;
    const bool byStyle = m_scatter->colouredBy == RunColumn::Style;
    std::vector<LegendEntry> entries;
    for (const ParallelismStyle style : allOf<ParallelismStyle>()) {
        if (m_scatter->hasStyle[style])
            entries.push_back({toQt(labelOf(style)), byStyle ? colorOf(style, theme) : theme.muted, Symbol::Marker,
                               style, NoHatch, Styles});
    }
    if (m_scatter->overflowing > 0)
        entries.push_back({.label = overflowLabel,
                           .color = theme.faded(theme.muted, ScatterMarks::overflowStrength),
                           .symbol = Symbol::Marker,
                           .seriesSet = Overflowing});
    if (m_current)
        entries.push_back({QStringLiteral("Current"), theme.text, Symbol::Ring});
    if (m_shown->front.size() > 1)
        entries.push_back({QStringLiteral("Pareto front"), theme.text, Symbol::Line});
    if (const double headroom = m_scatter->headroom; limitGiB())
        entries.push_back(
            {headroom > 0 ? QStringLiteral("Capacity less %1%").arg(100 * headroom) : QStringLiteral("Capacity"),
             theme.danger, Symbol::DashedLine});
    if (!byStyle)
        entries.push_back({toQt(labelOf(m_scatter->colouredBy)) + ':', theme.muted, Symbol::Heading});
    for (int colour = 0; colour < std::ssize(m_scatter->colours); ++colour)
        entries.push_back({.label = toQt(m_scatter->colours[colour]),
                           .color = seriesColor(*m_scatter, {}, colour, theme),
                           .seriesSet = Colours});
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
    for (std::size_t axis = 0; m_held && axis < extents.size(); ++axis)
        extents[axis] = {std::min((*m_held)[axis].smallest, extents[axis].smallest),
                         steadied((*m_held)[axis].largest, extents[axis].largest)};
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
    m_held = extentsOfAll();
    const Axis horizontal{
        wordsFor(m_scatter->axes.x).second,
        scaleOf(Qt::Horizontal, std::min(mostTicks, static_cast<int>(area.width() / (m_zoom ? 85 : 65)))),
        false,
        true,
        m_scatter->x.smallest,
        m_scatter->axes.x == RunColumn::StepTime};
    const Axis vertical{wordsFor(m_scatter->axes.y).second,
                        scaleOf(Qt::Vertical, std::min(mostTicks, static_cast<int>(area.height() / 34))), false, true,
                        m_scatter->y.smallest};
    m_chart.layOut(horizontal, vertical, area, theme);
    m_chart.show(lines(theme));
    m_isStale = false;
    m_backdrop.forget();
    m_marks = ScatterMarks(*m_shown, m_chart, theme);
}

void TradeoffFigure::paintData(QPainter& painter, QRectF area, const Theme& theme)
{
    if (m_isStale || !m_chart.isLaidOutFor(area, theme))
        layOut(area, theme);
    m_backdrop.paint(painter, m_chart.reach(), theme.panel, [&](QPainter& beneath) {
        m_marks.paintDensity(beneath);
        m_chart.paint(beneath, [&] {
            if (Sketch* sketch = Sketch::takingData(beneath))
                std::ranges::move(m_marks.series(m_chart.frame()), std::back_inserter(sketch->panels.back().series));
            else
                m_marks.paintMarkers(beneath);
            m_marks.paintBest(
                beneath, !m_isGrid && m_shown == m_scatter ? QStringLiteral("Best") : QStringLiteral("Best of these"),
                theme);
        });
    });

    const auto ring = [&](const Run& run, const QColor& color) {
        if (const std::optional<QPointF> position = positionOf(run)) {
            const LegendEntry look =
                restyled({toQt(labelOf(run.style())), colorOf(run.style(), theme), {}, run.style()}, theme);
            paintMarker(painter, *position, look.style, ScatterMarks::markerRadius + 0.5,
                        m_scatter->colouredBy == RunColumn::Style ? look.color : color);
            paintRing(painter, *position, ScatterMarks::ringRadius, color);
        }
    };
    if (m_pointed)
        ring(m_scatter->table->runs[*m_pointed], theme.accent);
    if (const Fill fill = edited({theme.text}, "Current", theme); m_current && fill.color.alpha() > 0)
        ring(*m_current, fill.color);
}

std::vector<Series> TradeoffFigure::lines(const Theme& theme) const
{
    using Symbol = LegendEntry::Symbol;
    std::vector<Series> all;
    for (const LegendEntry& look : legend(theme)) {
        if (look.symbol == Symbol::DashedLine)
            all.push_back(lineAcross(m_chart.frame(), Qt::Vertical, limitGiB().value_or(0), look));
        if (look.symbol != Symbol::Line)
            continue;
        Series& front = all.emplace_back(Series{look});
        for (const std::size_t row : m_shown->front) {
            const Run& run = m_scatter->table->runs[row];
            const auto [x, y] = m_scatter->placeOf(run).value_or(std::array{1.0, 1.0});
            front.values << QPointF(x, y);
            if (theme.editOf(look.label).isLabelled || theme.edits.labelsAll.value_or(false))
                front.labels << QStringLiteral("%1×%2×%3").arg(run.dp).arg(run.tp).arg(run.pp);
        }
    }
    return all;
}

void TradeoffFigure::writeCsv(std::ostream& out) const
{
    if (m_scatter)
        writeRunCsv(out, *m_scatter->table, m_shown->rows);
    else
        writeRunCsv(out, {});
}

std::unique_ptr<Figure> TradeoffFigure::copyForExport() const
{
    auto copy = std::make_unique<TradeoffFigure>();
    copy->setScatter(m_scatter);
    copy->m_current = m_current;
    copy->m_isGrid = m_isGrid;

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
