#include "widgets/figures/runs/batch_figure.h"

#include "core/base/ranges.h"
#include "core/output/reports.h"
#include "core/runs/payoff.h"
#include "core/runs/scatter.h"
#include "widgets/canvas/series_look.h"
#include "widgets/canvas/shaped_text.h"
#include "widgets/theme/qt_text.h"

#include <QPainter>

#include <ranges>

namespace shardscope {
namespace {

constexpr double rowHeight = 15;
constexpr double gap = 8;
constexpr double lowestChart = 140;
constexpr double fitStrength = 0.7;

const char* const fitLabel = "Fit";
const char* const lastLabel = "Last that fits";

/// Over the series' batches.
Series fitOf(const Chart& chart, const BatchSeries& series, LegendEntry look,
             const std::function<double(double)>& curve)
{
    look.symbol = LegendEntry::Symbol::DashedLine;
    return {.look = std::move(look),
            .values = curveOf(chart.frame(), series.points.front().batch, series.points.back().batch, curve),
            .opacity = fitStrength,
            .role = fitLabel};
}

QPolygonF valuesOf(const BatchSeries& series, std::optional<double> BatchPoint::* figure, double unit)
{
    QPolygonF values;
    for (const BatchPoint& point : series.points) {
        if (const std::optional<double>& value = point.*figure)
            values << QPointF(point.batch, *value / unit);
    }
    return values;
}

} // namespace

BatchFigure::BatchFigure(std::shared_ptr<const std::vector<SeriesSet>> sets, std::size_t shown, std::int64_t gpus)
    : m_sets(std::move(sets)), m_shown(shown), m_gpus(gpus)
{
    for (const BatchSeries& series : set().series) {
        if (series.gpus == gpus && !series.points.empty())
            m_series.push_back(&series);
    }
}

bool BatchFigure::hasMemory() const
{
    return std::ranges::any_of(m_series, [](const BatchSeries* series) {
        return std::ranges::any_of(series->points, &std::optional<double>::has_value, &BatchPoint::peakMemoryBytes);
    });
}

bool BatchFigure::plansBelowCapacity() const
{
    return set().plannedBytes && set().plannedBytes != set().capacityBytes;
}

QString BatchFigure::subtitle() const
{
    return QStringLiteral("%1 on %2, %3")
        .arg(set().model.empty() ? toQt(set().label) : toQt(set().model), toQt(formatCount(m_gpus, "GPU")),
             toQt(set().conditions));
}

QSize BatchFigure::exportSize() const
{
    return {820, 420 + static_cast<int>(rowHeight) * static_cast<int>(m_series.size())};
}

std::vector<LegendEntry> BatchFigure::legend(const Theme& theme) const
{
    using Symbol = LegendEntry::Symbol;
    std::vector<LegendEntry> entries =
        mapped(m_series, [&](const BatchSeries* series) { return lookOf(series->name, set().lines, theme); });
    entries.push_back({fitLabel, theme.muted, Symbol::DashedLine});
    if (std::ranges::any_of(m_series, [](const BatchSeries* series) { return series->failedBatch.has_value(); }))
        entries.push_back({lastLabel, theme.text, Symbol::Ring});
    if (hasMemory() && set().capacityBytes)
        entries.push_back({QStringLiteral("Capacity"), theme.danger, Symbol::DashedLine});
    if (hasMemory() && plansBelowCapacity())
        entries.push_back({QStringLiteral("Planned with"), theme.caution, Symbol::Line});
    return entries;
}

QRectF BatchFigure::paintVerdict(QPainter& painter, QRectF area, const Theme& theme) const
{
    const QString verdict = toQt(verdictOn(set(), m_gpus));
    // A paper has its own words for it.
    if (verdict.isEmpty() || theme.isForExport)
        return area;
    painter.setFont(theme.font());
    painter.setPen(theme.text);
    const double height = painter.boundingRect(area, Qt::TextWordWrap, verdict).height();
    painter.drawText(area.adjusted(0, area.height() - height - 2, 0, 0), Qt::TextWordWrap | Qt::TextDontClip, verdict);
    return area.adjusted(0, 0, 0, -height - gap);
}

/// Where there is no room for it, pointing at a marker gives the same figures.
QRectF BatchFigure::paintTable(QPainter& painter, QRectF area, const Theme& theme) const
{
    const std::vector<std::vector<std::string>> rows = fitTableOf(set(), m_gpus);
    painter.setFont(theme.font(10));
    std::vector<double> widths(rows.front().size());
    for (const std::vector<std::string>& row : rows) {
        for (std::size_t column = 0; column < row.size(); ++column)
            widths[column] = std::max(widths[column], textWidth(toQt(row[column]), painter.font()));
    }
    const double spacing =
        (area.width() - std::accumulate(widths.begin(), widths.end(), 0.0)) / static_cast<double>(widths.size() - 1);
    const double height = rowHeight * static_cast<double>(rows.size());
    if (spacing < gap / 2 || area.height() - height < lowestChart)
        return area;
    QPointF at(area.left(), area.bottom() - height);
    painter.setPen(QPen(theme.grid, 1));
    painter.drawLine(QPointF(area.left(), at.y() + rowHeight), QPointF(area.right(), at.y() + rowHeight));
    for (const std::vector<std::string>& row : rows) {
        painter.setPen(&row == &rows.front() ? theme.muted : theme.text);
        for (std::size_t column = 0; column < row.size(); ++column) {
            paintText(painter, QRectF(at, QSizeF(widths[column], rowHeight)),
                      column == 0 ? Qt::AlignLeft : Qt::AlignRight, toQt(row[column]));
            at.rx() += widths[column] + spacing;
        }
        at = QPointF(area.left(), at.y() + rowHeight);
    }
    return area.adjusted(0, 0, 0, -height - gap / 2);
}

void BatchFigure::layOut(QRectF area, const Theme& theme)
{
    Extent batches;
    double fastest = 0;
    double fullestBytes = std::max(set().capacityBytes.value_or(0), set().plannedBytes.value_or(0));
    for (const BatchSeries* series : m_series) {
        fastest = std::max(fastest, series->bestSamplesPerS());
        for (const BatchPoint& point : series->points) {
            batches.include(point.batch);
            fullestBytes = std::max(fullestBytes, point.peakMemoryBytes.value_or(0));
        }
    }
    if (hasMemory())
        area.setWidth((area.width() - gap) / 2);
    const int across = std::min(8, static_cast<int>(area.width() / 70));
    const int up = std::min(8, static_cast<int>(area.height() / 40));
    Axis batch = set().lines == Lines::ByMethod ? Axis{QStringLiteral("Micro-batch b (samples)"),
                                                       linearScale(std::max(batches.largest, 3.0 * across), across)}
                                                : Axis{QStringLiteral("Global batch b (samples)"),
                                                       doublingScale(batches.smallest, batches.largest, across)};
    batch.least = batches.smallest;
    if (area.width() < 200)
        batch.title = batch.title.section(QStringLiteral(" ("), 0, 0);
    const bool isLow = area.height() < 200;
    m_speed.layOut(
        batch,
        {isLow ? QStringLiteral("Samples/s") : QStringLiteral("Throughput (samples/s)"), linearScale(fastest, up)},
        area, theme);
    if (hasMemory())
        m_memory.layOut(batch,
                        {isLow ? QStringLiteral("Peak (GiB)") : QStringLiteral("Peak memory (GiB)"),
                         linearScale(toGiB(fullestBytes), up), false, false},
                        area.translated(area.width() + gap, 0), theme);
}

std::vector<Series> BatchFigure::speedSeries(const Theme& theme) const
{
    std::vector<Series> all;
    // The exact method comes first, and is to lie on top.
    for (const BatchSeries* series : m_series | std::views::reverse) {
        LegendEntry look = lookOf(series->name, set().lines, theme);
        if (const std::optional<LineFit> time = series->time) {
            const BatchPoint& first = series->points.front();
            const double samplesEach = static_cast<double>(first.globalBatch) / first.batch;
            all.push_back(
                fitOf(m_speed, *series, look, [&](double batch) { return samplesEach * batch / time->at(batch); }));
        }
        const QPolygonF values = valuesOf(*series, &BatchPoint::samplesPerS, 1);
        all.push_back(markedLine(look, values));
        look.symbol = LegendEntry::Symbol::Ring;
        if (series->failedBatch && !values.isEmpty())
            all.push_back({.look = look,
                           .form = Series::Form::Points,
                           .values = {values.back()},
                           .markerRadius = 5.5,
                           .role = lastLabel});
    }
    return all;
}

std::vector<Series> BatchFigure::memorySeries(const Theme& theme) const
{
    using Symbol = LegendEntry::Symbol;
    std::vector<Series> all;
    if (const std::optional<double> capacity = set().capacityBytes)
        all.push_back(lineAcross(m_memory.frame(), Qt::Vertical, toGiB(*capacity),
                                 {QStringLiteral("Capacity"), theme.danger, Symbol::DashedLine}));
    if (plansBelowCapacity())
        all.push_back(
            lineAcross(m_memory.frame(), Qt::Vertical, toGiB(set().plannedBytes.value_or(0)), legend(theme).back()));
    for (const BatchSeries* series : m_series | std::views::reverse) {
        const LegendEntry look = lookOf(series->name, set().lines, theme);
        if (const std::optional<LineFit> memory = series->memory)
            all.push_back(fitOf(m_memory, *series, look, [&](double batch) { return toGiB(memory->at(batch)); }));
        all.push_back(markedLine(look, valuesOf(*series, &BatchPoint::peakMemoryBytes, bytesPerGiB)));
        all.back().form = Series::Form::Points;
    }
    return all;
}

void BatchFigure::paintData(QPainter& painter, QRectF area, const Theme& theme)
{
    layOut(paintTable(painter, paintVerdict(painter, area, theme), theme), theme);
    m_speed.show(speedSeries(theme));
    m_speed.paint(painter);
    if (!hasMemory())
        return;
    m_memory.show(memorySeries(theme));
    m_memory.paint(painter);
}

QString BatchFigure::describeAt(QPointF position) const
{
    double least = 7;
    std::size_t nearestSeries = 0;
    const BatchPoint* nearest = nullptr;
    const auto consider = [&](const Chart& chart, std::size_t series, const BatchPoint& point,
                              std::optional<double> value, double unit) {
        if (const double distance = chart.isLaidOut() && value
                                        ? QLineF(chart.position(point.batch, *value / unit), position).length()
                                        : least;
            distance < least)
            std::tie(least, nearestSeries, nearest) = std::tuple(distance, series, &point);
    };
    for (std::size_t series = 0; series < m_series.size(); ++series) {
        for (const BatchPoint& point : m_series[series]->points) {
            consider(m_speed, series, point, point.samplesPerS, 1);
            consider(m_memory, series, point, point.peakMemoryBytes, bytesPerGiB);
        }
    }
    if (nearest == nullptr)
        return {};
    QStringList parts{
        QStringLiteral("%1, batch %2").arg(toQt(m_series[nearestSeries]->name), toQt(formatGrouped(nearest->batch)))};
    if (nearest->samplesPerS)
        parts << toQt(formatNumber(*nearest->samplesPerS)) + " samples/s";
    if (nearest->peakMemoryBytes)
        parts << toQt(formatBytes(*nearest->peakMemoryBytes));
    QStringList lines{parts.join(QStringLiteral(", "))};
    const std::vector<std::vector<std::string>> rows = fitTableOf(set(), m_gpus);
    for (std::size_t column = 1; column < rows.front().size(); ++column)
        lines << toQt(rows.front()[column] + ": " + rows[nearestSeries + 1][column]);
    return lines.join('\n');
}

void BatchFigure::writeCsv(std::ostream& out) const
{
    writeBatchCsv(out, *m_sets);
}

} // namespace shardscope
