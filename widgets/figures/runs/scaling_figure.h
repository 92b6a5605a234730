#pragma once

#include "core/runs/series.h"
#include "widgets/canvas/chart.h"
#include "widgets/canvas/figure.h"

namespace shardscope {

/// The best throughput against the number of GPUs, a line for each method or style of one set.
class ScalingFigure final : public Figure {
public:
    /// The CSV has all the sets. `remark` stands in place of the set's name.
    ScalingFigure(std::shared_ptr<const std::vector<SeriesSet>> sets, std::size_t shown, QString remark = {});

    QString title() const override { return QStringLiteral("Scaling"); }
    bool isSynthetic() const override { return std::ranges::any_of(*m_sets, &SeriesSet::hasSynthetic); }
    bool isEmpty() const override { return m_lines.empty(); }
    QString describeAt(QPointF position) const override;
    void writeCsv(std::ostream& out) const override;
    std::unique_ptr<Figure> copyForExport() const override
    {
        return std::make_unique<ScalingFigure>(m_sets, m_shown, m_remark);
    }

protected:
    QString subtitle() const override;
    std::vector<LegendEntry> legend(const Theme& theme) const override;
    void paintData(QPainter& painter, QRectF area, const Theme& theme) override;

private:
    using Line = std::vector<const BatchSeries*>; ///< by rising GPU count

    const SeriesSet& set() const { return (*m_sets)[m_shown]; }
    QPointF positionOf(const BatchSeries& series) const;

    std::shared_ptr<const std::vector<SeriesSet>> m_sets;
    std::size_t m_shown;
    QString m_remark;
    std::vector<Line> m_lines;
    double m_idealSamplesPerSEach = 0; ///< what a GPU achieves at best on the fewest of them
    Chart m_chart;
};

} // namespace shardscope
