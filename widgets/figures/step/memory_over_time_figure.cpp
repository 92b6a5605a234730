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
    m_chart.layOut(timeAxis(QStringLiteral("Time"),
                            exactScale(0, toMilliseconds(length()), false, static_cast<int>(area.width() / 90))),
                   {area.height() < 200 ? QStringLiteral("GiB") : QStringLiteral("Memory per GPU (GiB)"),
                    linearScale(toGiB(std::max(device.capacityBytes, device.memory.total())),
                                std::min(8, static_cast<int>(area.height() / 40)))},
                   area, theme);
    m_chart.paint(painter);

    const QRectF plot = m_chart.plotArea();
    const std::vector<std::pair<Duration, MemoryBytes>> shown = samples();
    std::vector<double> heights(shown.size());
    const auto outline = [&] {
        QPolygonF points;
        for (std::size_t index = 0; index < shown.size(); ++index) {
            const QPointF point = m_chart.position(toMilliseconds(shown[index].first), toGiB(heights[index]));
            points << QPointF(std::clamp(point.x(), plot.left(), plot.right()),
                              std::clamp(point.y(), plot.top(), plot.bottom()));
        }
        return points;
    };
    for (const MemoryUse use : stackedUses) {
        const QPolygonF below = outline();
        for (std::size_t index = 0; index < shown.size(); ++index)
            heights[index] += shown[index].second[use];
        QPolygonF shape = outline();
        if (shape == below)
            continue;
        std::ranges::reverse_copy(below, std::back_inserter(shape));
        const Fill fill = fillOf(use, theme);
        if (use != MemoryUse::Activations && use != MemoryUse::Logits) {
            paintFill(painter, shape.boundingRect(), fill);
            continue;
        }
        painter.setPen(Qt::NoPen);
        painter.setBrush(fill.color);
        painter.drawPolygon(shape);
    }
    m_chart.paintLimit(painter, toGiB(device.capacityBytes));
    if (m_cursor) {
        const double x = m_chart.position(toMilliseconds(*m_cursor), 0).x();
        painter.setPen(QPen(theme.text, 1.6));
        m_chart.paintLine(painter, {QPointF(x, plot.top()), QPointF(x, plot.bottom())});
    }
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
