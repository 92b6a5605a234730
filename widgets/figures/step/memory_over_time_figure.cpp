#include "widgets/figures/step/memory_over_time_figure.h"

#include "core/output/reports.h"
#include "widgets/theme/qt_text.h"

#include <QPainter>

namespace shardscope {
namespace {

/// From the bottom up: what stays the same, and on it what does not.
constexpr std::array stackedUses{MemoryUse::Weights, MemoryUse::Gradients, MemoryUse::Optimizer,   MemoryUse::KvCache,
                                 MemoryUse::Buffers, MemoryUse::Reserve,   MemoryUse::Activations, MemoryUse::Logits};
static_assert(stackedUses.size() == enumCount<MemoryUse>);

} // namespace

QString MemoryOverTimeFigure::subtitle() const
{
    return QStringLiteral("stage ") + toQt(m_course->device().label);
}

std::vector<LegendEntry> MemoryOverTimeFigure::legend(const Theme& theme) const
{
    const MemoryBytes fullest = m_course->peakIn({{}, length()});
    std::vector<LegendEntry> entries;
    for (const MemoryUse use : stackedUses) {
        if (fullest[use] > 0)
            entries.push_back(swatchOf(toQt(labelOf(use)), fillOf(use, theme)));
    }
    entries.push_back({QStringLiteral("Capacity"), theme.danger, LegendEntry::Symbol::DashedLine});
    std::ranges::reverse(entries);
    return entries;
}

Duration MemoryOverTimeFigure::timeAt(double milliseconds) const
{
    return fromSeconds(std::clamp(milliseconds, 0.0, toMilliseconds(length())) / 1e3);
}

std::vector<std::pair<Duration, MemoryBytes>> MemoryOverTimeFigure::samples() const
{
    const Interval view{timeAt(m_chart.xScale().minimum), timeAt(m_chart.xScale().maximum)};
    const std::span<const MemoryOverTime::Point> all = m_course->points();
    const auto first = std::ranges::upper_bound(all, view.start, {}, &MemoryOverTime::Point::time);
    const auto end = std::max(first, std::ranges::lower_bound(all, view.end, {}, &MemoryOverTime::Point::time));
    const int most = std::max(1, static_cast<int>(m_chart.plotArea().width()));

    std::vector<std::pair<Duration, MemoryBytes>> samples{{view.start, m_course->bytesAt(view.start)}};
    if (end - first <= most) {
        for (const MemoryOverTime::Point& point : std::span(first, end))
            samples.emplace_back(point.time, m_course->bytesAt(point));
    } else {
        const Duration step = view.length() / most;
        for (int index = 0; index < most; ++index) {
            const Duration start = view.start + index * step;
            samples.emplace_back(start + step / 2, m_course->peakIn({start, start + step}));
        }
    }
    samples.emplace_back(view.end, m_course->bytesAt(view.end));
    return samples;
}

void MemoryOverTimeFigure::paintData(QPainter& painter, QRectF area, const Theme& theme)
{
    const StageSummary& device = m_course->device();
    const bool hasMoved =
        m_chart.layOut(timeAxis(QStringLiteral("Time"),
                                exactScale(0, toMilliseconds(length()), false, static_cast<int>(area.width() / 90))),
                       {area.height() < 200 ? QStringLiteral("GiB") : QStringLiteral("Memory per GPU (GiB)"),
                        linearScale(toGiB(std::max(device.capacityBytes, device.memory.total())),
                                    std::min(8, static_cast<int>(area.height() / 40)))},
                       area, theme);
    if (hasMoved)
        m_chart.show(series(theme));
    m_chart.paint(painter);
    if (const QPointF foot = m_chart.position(toMilliseconds(m_cursor.value_or(Duration())), m_chart.yScale().minimum);
        m_cursor && m_chart.shows(foot)) {
        painter.setPen(QPen(theme.text, 1.6));
        painter.drawLine(foot, QPointF(foot.x(), m_chart.plotArea().top()));
    }
}

std::vector<Series> MemoryOverTimeFigure::series(const Theme& theme) const
{
    const std::vector<std::pair<Duration, MemoryBytes>> shown = samples();
    const MemoryBytes fullest = m_course->peakIn({{}, length()});
    std::vector<Series> all;
    for (const MemoryUse use : stackedUses) {
        if (fullest[use] <= 0)
            continue;
        Series& area = all.emplace_back(Series{swatchOf(toQt(labelOf(use)), fillOf(use, theme)), Series::Form::Area});
        for (const auto& [time, bytes] : shown)
            area.values << QPointF(toMilliseconds(time), toGiB(bytes[use]));
    }
    all.push_back(
        lineAcross(m_chart.frame(), Qt::Vertical, toGiB(m_course->device().capacityBytes), legend(theme).front()));
    return all;
}

QString MemoryOverTimeFigure::describeAt(QPointF position) const
{
    if (!m_chart.isLaidOut() || !m_chart.shows(position))
        return {};
    const Duration time = timeAt(m_chart.valuesAt(position).x());
    const MemoryBytes bytes = m_course->bytesAt(time);
    return QStringLiteral("At %1: %2, of which activations are %3")
        .arg(toQt(formatDuration(time)), toQt(formatBytes(bytes.total())),
             toQt(formatBytes(bytes[MemoryUse::Activations])));
}

void MemoryOverTimeFigure::writeCsv(std::ostream& out) const
{
    writeMemoryOverTimeCsv(out, *m_course);
}

} // namespace shardscope
