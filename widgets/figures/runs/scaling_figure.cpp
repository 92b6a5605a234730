#include "widgets/figures/runs/scaling_figure.h"

#include "core/output/reports.h"
#include "core/runs/scatter.h"
#include "widgets/canvas/series_look.h"
#include "widgets/theme/qt_text.h"

#include <QPainter>

namespace shardscope {

ScalingFigure::ScalingFigure(std::shared_ptr<const std::vector<SeriesSet>> sets, std::size_t shown, QString remark)
    : m_sets(std::move(sets)), m_shown(shown), m_remark(std::move(remark))
{
    const std::vector<std::int64_t> counts = set().gpuCounts();
    for (const BatchSeries& series : set().series) {
        if (series.fastest() == nullptr)
            continue;
        if (m_lines.empty() || m_lines.back().front()->name != series.name)
            m_lines.emplace_back();
        m_lines.back().push_back(&series);
        if (series.gpus == counts.front())
            m_idealSamplesPerSEach =
                std::max(m_idealSamplesPerSEach, series.bestSamplesPerS() / static_cast<double>(series.gpus));
    }
}

QString ScalingFigure::subtitle() const
{
    return m_remark.isEmpty() ? toQt(set().model + (set().model.empty() ? "" : ", ") + set().conditions) : m_remark;
}

std::vector<LegendEntry> ScalingFigure::legend(const Theme& theme) const
{
    std::vector<LegendEntry> entries{{QStringLiteral("Ideal"), theme.muted, LegendEntry::Symbol::DashedLine}};
    for (const Line& line : m_lines)
        entries.push_back(lookOf(line.front()->name, set().lines, theme));
    return entries;
}

QPointF ScalingFigure::positionOf(const BatchSeries& series) const
{
    return m_chart.position(static_cast<double>(series.gpus), series.bestSamplesPerS());
}

void ScalingFigure::paintData(QPainter& painter, QRectF area, const Theme& theme)
{
    Extent gpus;
    Extent speed;
    for (const Line& line : m_lines) {
        for (const BatchSeries* series : line) {
            gpus.include(static_cast<double>(series->gpus));
            speed.include(series->bestSamplesPerS());
        }
    }
    speed.include(gpus.largest * m_idealSamplesPerSEach);
    m_chart.layOut(
        {QStringLiteral("GPUs"), doublingScale(gpus.smallest, gpus.largest, static_cast<int>(area.width() / 45))},
        {area.height() < 220 ? QStringLiteral("Samples/s") : QStringLiteral("Best throughput (samples/s)"),
         logScale(speed.smallest, speed.largest, std::min(8, static_cast<int>(area.height() / 34)))},
        area, theme);
    std::vector<Series> series{{legend(theme).front()}};
    // Through the same counts as the others, since on a linear axis a curve would dip under their straight pieces.
    for (const std::int64_t count : set().gpuCounts())
        series.front().values << QPointF(static_cast<double>(count),
                                         static_cast<double>(count) * m_idealSamplesPerSEach);
    for (const Line& line : m_lines) {
        QPolygonF values;
        for (const BatchSeries* one : line)
            values << QPointF(static_cast<double>(one->gpus), one->bestSamplesPerS());
        series.push_back(markedLine(lookOf(line.front()->name, set().lines, theme), values));
    }
    m_chart.show(std::move(series));
    m_chart.paint(painter);
}

QString ScalingFigure::describeAt(QPointF position) const
{
    constexpr double reachPx = 7;
    QStringList lines;
    for (const BatchSeries& series : set().series) {
        const BatchPoint* best = series.fastest();
        if (best != nullptr && m_chart.isLaidOut() && QLineF(positionOf(series), position).length() <= reachPx)
            lines << QStringLiteral("%1 on %2: %3 samples/s at a global batch of %4, %5 of ideal")
                         .arg(toQt(series.name), toQt(formatCount(series.gpus, "GPU")),
                              toQt(formatNumber(series.bestSamplesPerS())), toQt(formatGrouped(best->globalBatch)),
                              toQt(formatPercent(series.bestSamplesPerS() / static_cast<double>(series.gpus) /
                                                 m_idealSamplesPerSEach)));
    }
    return lines.join('\n');
}

void ScalingFigure::writeCsv(std::ostream& out) const
{
    writeSeriesCsv(out, *m_sets);
}

} // namespace shardscope
