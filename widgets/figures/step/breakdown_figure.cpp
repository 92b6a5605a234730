#include "widgets/figures/step/breakdown_figure.h"

#include "core/output/reports.h"
#include "widgets/theme/qt_text.h"

namespace shardscope {

void BreakdownFigure::setBreakdown(const std::optional<Breakdown>& bars, const std::optional<Breakdown>& measured)
{
    m_bars = bars.value_or(Breakdown{});
    m_measured = measured;
    if (!bars) {
        setBars({});
        return;
    }
    BarData data;
    data.yTitle = QStringLiteral("Execution time");
    data.isTime = true;
    data.names = {"Serialized", "Overlapped"};
    if (measured)
        data.names = {"Serialized\nsimulated", "Serialized\nmeasured", "Overlapped\nsimulated", "Overlapped\nmeasured"};
    for (const TimeCategory kind : allOf<TimeCategory>())
        data.layers.push_back({toQt(labelOf(kind)), {}});
    for (int bar = 0; bar < std::ssize(data.names); ++bar) {
        data.totals << toQt(formatDuration(timesOf(bar).total()));
        for (const TimeCategory kind : allOf<TimeCategory>())
            data.layers[static_cast<std::size_t>(kind)].values << toMilliseconds(timesOf(bar)[kind]);
    }
    setBars(std::move(data));
}

QString BreakdownFigure::subtitle() const
{
    const QString own = (m_bars.stage == noStage ? QString() : QStringLiteral("stage ")) + toQt(m_bars.name);
    return m_measured ? QStringLiteral("simulated: %1; measured: %2").arg(own, toQt(m_measured->name)) : own;
}

QString BreakdownFigure::describeAt(QPointF position) const
{
    const std::optional<Segment> segment = segmentAt(position);
    if (!segment)
        return {};
    const CategoryTimes& bar = timesOf(segment->bar);
    const auto kind = static_cast<TimeCategory>(segment->layer);
    return QStringLiteral("%1: %2\n%3 of the %4 time")
        .arg(toQt(labelOf(kind)), toQt(formatDuration(bar[kind])),
             toQt(formatPercent(toSeconds(bar[kind]) / toSeconds(bar.total()))),
             isSerialized(segment->bar) ? "serialized" : "step");
}

void BreakdownFigure::writeCsv(std::ostream& out) const
{
    if (m_measured)
        writeBreakdownsCsv(out, m_bars, *m_measured);
    else
        writeBreakdownCsv(out, m_bars);
}

std::unique_ptr<Figure> BreakdownFigure::copyForExport() const
{
    auto copy = std::make_unique<BreakdownFigure>();
    copy->setBreakdown(isEmpty() ? std::nullopt : std::optional(m_bars), m_measured);
    return copy;
}

} // namespace shardscope
