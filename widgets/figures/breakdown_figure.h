#pragma once

#include "core/engine/breakdown.h"
#include "widgets/figures/bar_figure.h"

namespace shardscope {

/// The serialized and the overlapped bar of one stage. A segment's layer is its Kind.
class BreakdownFigure final : public BarFigure {
public:
    void setBreakdown(const std::optional<Breakdown>& bars);

    QString title() const override { return QStringLiteral("Serialized vs overlapped"); }
    bool isSynthetic() const override { return m_bars.isSynthetic; }
    QString describeAt(QPointF position) const override;
    void writeCsv(std::ostream& out) const override;
    std::unique_ptr<Figure> copyForExport() const override;
    QSize exportSize() const override { return {460, 380}; }

    int stage() const { return m_bars.stage; }
    int device() const { return m_bars.device; }

protected:
    QString subtitle() const override
    {
        return m_bars.stage == noStage ? QString() : QStringLiteral("stage ") + QString::fromStdString(m_bars.name);
    }

private:
    Breakdown m_bars;
};

} // namespace shardscope
