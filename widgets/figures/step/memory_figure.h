#pragma once

#include "widgets/canvas/bar_figure.h"

namespace shardscope {

/// A bar for each rank class of each stage against its device's capacity. A segment's layer is its MemoryUse.
class MemoryFigure final : public BarFigure {
public:
    /// At their fullest, unless it is at some `moment` of the step.
    void setStages(std::vector<StageSummary> stages, std::optional<Duration> moment = {});

    QString title() const override { return QStringLiteral("Memory per stage"); }
    bool isSynthetic() const override { return std::ranges::any_of(m_stages, &StageSummary::isSynthetic); }
    QString describeAt(QPointF position) const override;
    void writeCsv(std::ostream& out) const override;
    std::unique_ptr<Figure> copyForExport() const override;

protected:
    Fill fillOfLayer(int layer, const Theme& theme) const override
    {
        return fillOf(static_cast<MemoryUse>(layer), theme);
    }
    QString subtitle() const override;
    std::vector<LegendEntry> legend(const Theme& theme) const override;

private:
    std::vector<StageSummary> m_stages;
    std::optional<Duration> m_moment;
};

} // namespace shardscope
