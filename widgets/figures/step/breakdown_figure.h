#pragma once

#include "core/engine/breakdown.h"
#include "widgets/canvas/bar_figure.h"

namespace shardscope {

/// The serialized and the overlapped bar of one stage, each perhaps with a measured one beside it. A segment's layer is
/// its Kind.
class BreakdownFigure final : public BarFigure {
public:
    void setBreakdown(const std::optional<Breakdown>& bars, const std::optional<Breakdown>& measured = {});

    QString title() const override { return QStringLiteral("Serialized vs overlapped"); }
    bool isSynthetic() const override { return m_bars.isSynthetic; }
    QString describeAt(QPointF position) const override;
    void writeCsv(std::ostream& out) const override;
    std::unique_ptr<Figure> copyForExport() const override;
    QSize exportSize() const override { return {m_measured ? 720 : 460, 380}; }

    int stage() const { return m_bars.stage; }
    int device(int bar = 0) const { return sourceOf(bar).device; }

protected:
    Fill fillOfLayer(int layer, const Theme& theme) const override
    {
        return fillOf(static_cast<TimeCategory>(layer), theme);
    }
    QString subtitle() const override;

private:
    const Breakdown& sourceOf(int bar) const { return m_measured && bar % 2 == 1 ? *m_measured : m_bars; }
    bool isSerialized(int bar) const { return bar < (m_measured ? 2 : 1); }
    const CategoryTimes& timesOf(int bar) const
    {
        return isSerialized(bar) ? sourceOf(bar).serialized : sourceOf(bar).overlapped;
    }

    Breakdown m_bars;
    std::optional<Breakdown> m_measured;
};

} // namespace shardscope
