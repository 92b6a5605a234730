#pragma once

#include "widgets/figures/bar_figure.h"

namespace shardscope {

/// A bar for each crew of each stage against its device's capacity. A segment's layer is its MemoryUse.
class MemoryFigure final : public BarFigure {
public:
    void setStages(std::vector<StageSummary> stages);

    QString title() const override { return QStringLiteral("Memory per stage"); }
    bool isSynthetic() const override { return std::ranges::any_of(m_stages, &StageSummary::isSynthetic); }
    QString describeAt(QPointF position) const override;
    void writeCsv(std::ostream& out) const override;
    std::unique_ptr<Figure> copyForExport() const override;

protected:
    QString subtitle() const override;
    std::vector<LegendEntry> legend(const Theme& theme) const override;

private:
    std::vector<StageSummary> m_stages;
};

} // namespace shardscope
