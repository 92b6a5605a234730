#include "widgets/figures/step/memory_figure.h"

#include "core/output/reports.h"
#include "widgets/theme/qt_text.h"

namespace shardscope {

void MemoryFigure::setStages(std::vector<StageSummary> stages, std::optional<Duration> moment)
{
    m_stages = std::move(stages);
    m_moment = moment;
    BarData data;
    data.xTitle = QStringLiteral("Pipeline stage");
    data.yTitle = QStringLiteral("Memory per GPU (GiB)");
    data.layout.arePaintedDirectly = true;
    data.limitLabel = QStringLiteral("Capacity");
    for (const MemoryUse use : allOf<MemoryUse>()) {
        QList<double> values;
        for (const StageSummary& stage : m_stages)
            values << toGiB(stage.memory[use]);
        data.layers.push_back({toQt(labelOf(use)), values});
    }
    constexpr std::size_t mostNamed = 2;
    const bool namesDevices =
        m_stages.size() <= mostNamed && !m_stages.empty() && m_stages.front().device != m_stages.back().device;
    for (const StageSummary& stage : m_stages) {
        data.names.push_back(namesDevices ? stage.label + " " + profileLabelOf(stage.device) : stage.label);
        data.limits << toGiB(stage.capacityBytes);
        data.totals << toQt(formatNumber(toGiB(stage.memory.total())));
    }
    setBars(std::move(data));
}

QString MemoryFigure::subtitle() const
{
    if (m_moment)
        return QStringLiteral("at ") + toQt(formatDuration(*m_moment));
    const double overshoot = std::ranges::max_element(m_stages, {}, &StageSummary::overshootBytes)->overshootBytes();
    return toQt(formatBytes(std::abs(overshoot))) + (overshoot > 0 ? " too much" : " to spare");
}

std::vector<LegendEntry> MemoryFigure::legend(const Theme& theme) const
{
    std::vector<LegendEntry> entries = BarFigure::legend(theme);
    if (const double hostBytes = std::ranges::max_element(m_stages, {}, &StageSummary::hostBytes)->hostBytes;
        hostBytes > 0)
        entries.push_back(
            {QStringLiteral("Host: ") + toQt(formatBytes(hostBytes)), theme.muted, LegendEntry::Symbol::None});
    return entries;
}

QString MemoryFigure::describeAt(QPointF position) const
{
    const std::optional<Segment> segment = segmentAt(position);
    if (!segment)
        return {};
    const StageSummary& stage = m_stages[segment->bar];
    const auto use = static_cast<MemoryUse>(segment->layer);
    return QStringLiteral("%1: %2\nStage %3: %4 of %5\n%6, %7 in flight%8")
        .arg(toQt(labelOf(use)), toQt(formatBytes(stage.memory[use])), toQt(stage.label + " (" + stage.device + ")"),
             toQt(formatBytes(stage.memory.total())), toQt(formatBytes(stage.capacityBytes)),
             toQt(formatCount(stage.layers, "layer")),
             toQt(formatCount(stage.microBatchesInFlight, "micro-batch", "micro-batches")),
             stage.hostBytes > 0 ? QStringLiteral("\nOn the host: ") + toQt(formatBytes(stage.hostBytes)) : QString());
}

void MemoryFigure::writeCsv(std::ostream& out) const
{
    writeMemoryCsv(out, m_stages);
}

std::unique_ptr<Figure> MemoryFigure::copyForExport() const
{
    auto copy = std::make_unique<MemoryFigure>();
    copy->setStages(m_stages, m_moment);
    return copy;
}

} // namespace shardscope
