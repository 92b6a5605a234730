#pragma once

#include "core/explore/comparison.h"
#include "widgets/canvas/chart.h"
#include "widgets/canvas/figure.h"

namespace shardscope {

/// The two bars of each contender's busiest stage, on one axis. They lie on their sides to leave room for names.
class CompareFigure final : public Figure {
public:
    explicit CompareFigure(Comparison comparison) : m_comparison(std::move(comparison)) {}

    QString title() const override { return QStringLiteral("Step time"); }
    bool isEmpty() const override { return m_comparison.contenders.empty(); }
    bool isSynthetic() const override;
    QString describeAt(QPointF position) const override;
    void writeCsv(std::ostream& out) const override { writeComparisonCsv(out, m_comparison); }
    std::unique_ptr<Figure> copyForExport() const override { return std::make_unique<CompareFigure>(m_comparison); }
    std::array<AxisFreedom, 2> axisFreedom() const override { return {AxisFreedom::Scale, AxisFreedom::None}; }
    QSize exportSize() const override { return {620, static_cast<int>(exportHeightAt(620))}; }
    double exportHeightAt(double width) const override;
    QString subtitle() const override;
    std::vector<LegendEntry> legend(const Theme& theme) const override;

protected:
    void fitTo(QSizeF withLegend, const Theme& theme) override;
    void paintData(QPainter& painter, QRectF area, const Theme& theme) override;
    QRectF plotWithin(QRectF /*area*/) const override { return m_chart.plotArea(); }

private:
    /// A contender takes a place for its name, and one for each of its bars. They are counted from the foot.
    int placeOf(std::size_t contender, int line) const;
    bool hasRoomForBoth(double height) const;
    int linesEach() const { return m_showsBoth ? 3 : 2; }
    const CategoryTimes& timesOf(std::size_t contender, int line) const;
    void paintNames(QPainter& painter, double left, const Theme& theme) const;
    void paintName(QPainter& painter, QRectF line, const Contender& contender, const Theme& theme) const;

    Comparison m_comparison;
    bool m_listsBoth = true;
    bool m_showsBoth = true;
    Chart m_chart;
};

/// What the contenders share, such as "llama-3.1-8b on 16 h100-80gb"; empty if they share no setting.
QString captionOf(const Comparison& comparison);

} // namespace shardscope
