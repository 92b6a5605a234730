#pragma once

#include "core/runs/series.h"
#include "widgets/canvas/chart.h"
#include "widgets/canvas/figure.h"

namespace shardscope {

/// Throughput and memory against the batch, for one set on one number of GPUs, with the fits and the verdict.
class BatchFigure final : public Figure {
public:
    /// The CSV has all the sets.
    BatchFigure(std::shared_ptr<const std::vector<SeriesSet>> sets, std::size_t shown, std::int64_t gpus);

    QString title() const override { return QStringLiteral("Batch size"); }
    bool isSynthetic() const override { return set().hasSynthetic; }
    bool isEmpty() const override { return m_series.empty(); }
    QString describeAt(QPointF position) const override;
    void writeCsv(std::ostream& out) const override;
    std::unique_ptr<Figure> copyForExport() const override
    {
        return std::make_unique<BatchFigure>(m_sets, m_shown, m_gpus);
    }
    QSize exportSize() const override;

protected:
    QString subtitle() const override;
    std::vector<LegendEntry> legend(const Theme& theme) const override;
    void paintData(QPainter& painter, QRectF area, const Theme& theme) override;

private:
    const SeriesSet& set() const { return (*m_sets)[m_shown]; }
    bool hasMemory() const;
    bool plansBelowCapacity() const;

    // Each takes the foot of `area`, and returns the rest.
    QRectF paintVerdict(QPainter& painter, QRectF area, const Theme& theme) const;
    QRectF paintTable(QPainter& painter, QRectF area, const Theme& theme) const;

    void layOut(QRectF area, const Theme& theme);
    std::vector<Series> speedSeries(const Theme& theme) const;
    std::vector<Series> memorySeries(const Theme& theme) const;

    std::shared_ptr<const std::vector<SeriesSet>> m_sets;
    std::size_t m_shown;
    std::int64_t m_gpus;
    std::vector<const BatchSeries*> m_series;
    Chart m_speed;
    Chart m_memory;
};

} // namespace shardscope
