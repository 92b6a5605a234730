#pragma once

#include "core/diagnose/stragglers.h"
#include "widgets/canvas/cell_grid.h"
#include "widgets/canvas/figure.h"

#include <map>

namespace shardscope {

/// A map of dp against stage. A cell has how much longer a step takes where its worker alone keeps its measured times.
class WorkersFigure final : public Figure {
public:
    void setStragglers(std::shared_ptr<const Stragglers> stragglers);

    /// Into the trace's devices. Of several tensor-parallel ranks, a cell has the slowest.
    std::optional<int> workerAt(QPointF position) const;

    QString title() const override { return QStringLiteral("Workers"); }
    QString subtitle() const override;
    bool isEmpty() const override { return !m_stragglers; }
    QString describeAt(QPointF position) const override;
    std::vector<LegendEntry> legend(const Theme& theme) const override;
    void writeCsv(std::ostream& out) const override;
    std::unique_ptr<Figure> copyForExport() const override;
    std::array<AxisFreedom, 2> axisFreedom() const override { return {AxisFreedom::None, AxisFreedom::None}; }
    QSize exportSize() const override { return {560, 280}; }

private:
    void paintData(QPainter& painter, QRectF area, const Theme& theme) override;
    QColor shadeOf(double slowdown, const Theme& theme) const;

    std::shared_ptr<const Stragglers> m_stragglers;
    std::map<std::pair<int, int>, int> m_workers; ///< by dp and stage
    CellGrid m_grid;
};

} // namespace shardscope
