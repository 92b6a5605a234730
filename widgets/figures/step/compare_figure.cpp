#include "widgets/figures/step/compare_figure.h"

#include "core/base/ranges.h"
#include "widgets/canvas/rect_painter.h"
#include "widgets/canvas/shaped_text.h"
#include "widgets/theme/qt_text.h"

#include <QPainter>

namespace shardscope {
namespace {

constexpr double nameHeight = 15;
constexpr double thickestBar = 24;
/// A contender with less has only its overlapped bar.
constexpr double roomForBoth = 40;
constexpr double axisRoom = 44;

} // namespace

QString captionOf(const Comparison& comparison)
{
    std::vector<std::string> settings = mapped(comparison.contenders, [](const Contender& contender) {
        return describeModelAndCluster(contender.evaluation->result.scenario);
    });
    return !settings.empty() && std::ranges::count(settings, settings.front()) == std::ssize(settings)
               ? toQt(settings.front())
               : QString();
}

bool CompareFigure::isSynthetic() const
{
    return std::ranges::any_of(m_comparison.contenders,
                               [](const Contender& contender) { return contender.evaluation->bars.isSynthetic; });
}

QString CompareFigure::subtitle() const
{
    return captionOf(m_comparison);
}

double CompareFigure::exportHeightAt(double width) const
{
    return (width < 500 ? 130 : 100) + 50 * static_cast<double>(m_comparison.contenders.size());
}

std::vector<LegendEntry> CompareFigure::legend(const Theme& theme) const
{
    CategoryTimes all;
    for (const Contender& contender : m_comparison.contenders) {
        all += contender.evaluation->bars.serialized;
        all += contender.evaluation->bars.overlapped;
    }
    std::vector<LegendEntry> entries;
    for (const TimeCategory kind : allOf<TimeCategory>()) {
        if (all[kind] > Duration::zero())
            entries.push_back(swatchOf(toQt(labelOf(kind)), fillOf(kind, theme)));
    }
    return entries;
}

void CompareFigure::paintData(QPainter& painter, QRectF area, const Theme& theme)
{
    const auto count = static_cast<double>(m_comparison.contenders.size());
    const bool showsBoth = (area.height() - axisRoom) / count >= roomForBoth;
    double longest = 0;
    for (const Contender& contender : m_comparison.contenders)
        longest = std::max(
            longest,
            toMilliseconds(
                (showsBoth ? contender.evaluation->bars.serialized : contender.evaluation->bars.overlapped).total()));
    const double labelWidth = showsBoth ? textWidth(QStringLiteral("Overlapped"), theme.font(10)) : 0;
    m_chart.layOut(timeAxis(QStringLiteral("Execution time"),
                            linearScale(longest, std::min(8, static_cast<int>(area.width() / 80)))),
                   {{}, {.ticks = {}}, true}, area.adjusted(labelWidth, 0, 0, 0), theme);
    m_chart.paint(painter);

    m_segments.clear();
    const QRectF plot = m_chart.plotArea();
    const double pitch = plot.height() / count;
    const double thickness = std::clamp((pitch - nameHeight - 4) / (showsBoth ? 2 : 1), 3.0, thickestBar);
    for (double top = plot.top(); const Contender& contender : m_comparison.contenders) {
        QRectF row(plot.left(), top + std::max(0.0, pitch - nameHeight - 2 * thickness - 4) / 2, plot.width(),
                   nameHeight);
        paintName(painter, row.adjusted(3, 0, 0, 0), contender, theme);
        row = QRectF(row.bottomLeft(), QSizeF(plot.width(), thickness - 1));
        const Breakdown& bars = contender.evaluation->bars;
        for (const auto& [label, times] :
             {std::pair("Overlapped", &bars.overlapped), {"Serialized", &bars.serialized}}) {
            paintBar(painter, row, contender, *times, theme);
            if (!showsBoth)
                break;
            painter.setFont(theme.font(10));
            painter.setPen(theme.muted);
            paintText(painter, QRectF(area.left(), row.top(), plot.left() - area.left() - 5, row.height()),
                      Qt::AlignRight, label);
            row.translate(0, thickness);
        }
        top += pitch;
    }
}

void CompareFigure::paintName(QPainter& painter, QRectF line, const Contender& contender, const Theme& theme) const
{
    const Readings& own = contender.evaluation->readings;
    const Readings& baseline = m_comparison.contenders[m_comparison.baseline].evaluation->readings;
    QString reading = toQt(formatMetric(Metric::StepTime, own.values[Metric::StepTime]));
    if (&own != &baseline)
        reading += QStringLiteral(" (%1)").arg(toQt(formatChange(Metric::StepTime, own, baseline)));
    if (!own.fits)
        reading += QStringLiteral(", does not fit");
    const double readingWidth = textWidth(reading, theme.font()) + 6;
    const QString name = elided(toQt(contender.name), theme.font(11, true), line.width() - readingWidth);
    const double nameWidth = textWidth(name, theme.font(11, true));
    painter.fillRect(QRectF(line.topLeft(), QSizeF(nameWidth + readingWidth, line.height())), theme.backing());
    painter.setFont(theme.font(11, true));
    painter.setPen(theme.text);
    paintText(painter, line, Qt::AlignLeft, name);
    painter.setFont(theme.font());
    painter.setPen(own.fits ? theme.text : theme.danger);
    paintText(painter, line.adjusted(nameWidth + 6, 0, 0, 0), Qt::AlignLeft, reading);
}

void CompareFigure::paintBar(QPainter& painter, QRectF row, const Contender& contender, const CategoryTimes& times,
                             const Theme& theme)
{
    RectPainter rects(painter);
    for (Duration end{}; const TimeCategory kind : allOf<TimeCategory>()) {
        row.setLeft(m_chart.position(toMilliseconds(end), 0).x());
        end += times[kind];
        row.setRight(m_chart.position(toMilliseconds(end), 0).x());
        m_segments.push_back({m_chart.cut(row), &contender, kind, times[kind]});
        rects.fillSnapped(m_segments.back().rect, fillOf(kind, theme));
    }
}

QString CompareFigure::describeAt(QPointF position) const
{
    const auto found =
        std::ranges::find_if(m_segments, [&](const Segment& segment) { return segment.rect.contains(position); });
    return found == m_segments.end()
               ? QString()
               : QStringLiteral("%1\n%2: %3")
                     .arg(toQt(found->contender->name), toQt(labelOf(found->kind)), toQt(formatDuration(found->time)));
}

} // namespace shardscope
