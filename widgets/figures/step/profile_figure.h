#pragma once

#include "widgets/canvas/chart.h"
#include "widgets/canvas/figure.h"

namespace shardscope {

/// Above, one cell's time and memory for each layer. Below, those of all its device's cells against the batch size, a
/// line for each tp.
class ProfileFigure final : public Figure {
public:
    /// `cell` indexes the model's profiles. Null empties the figure.
    void setCell(std::shared_ptr<const Model> model, std::size_t cell);

    /// The cell whose marker lies at `position` in the last painting.
    std::optional<std::size_t> cellAt(QPointF position) const;

    QString title() const override { return QStringLiteral("Layer profile"); }
    bool isEmpty() const override { return m_model == nullptr; }
    bool isSynthetic() const override { return !isEmpty() && cell().synthetic; }
    QString describeAt(QPointF position) const override;
    void writeCsv(std::ostream& out) const override;
    std::unique_ptr<Figure> copyForExport() const override;
    std::array<AxisFreedom, 2> axisFreedom() const override { return {AxisFreedom::Title, AxisFreedom::Scale}; }
    QSize exportSize() const override { return {760, 520}; }
    double exportHeightAt(double width) const override { return std::max(440.0, Figure::exportHeightAt(width)); }

protected:
    QString subtitle() const override;
    std::vector<LegendEntry> legend(const Theme& theme) const override;
    void paintData(QPainter& painter, QRectF area, const Theme& theme) override;

private:
    /// A column of the figure: time in ms, or memory in GiB.
    struct Column {
        QString quantity;
        double (*totalOf)(const ProfileCell&) = nullptr;

        std::vector<std::array<double, 2>> layers{}; ///< two parts of each, from the bottom up
        Chart perLayer{};
        Chart trend{};
    };

    const ProfileCell& cell() const { return m_model->profiles[m_cell]; }
    QColor colorOfTp(int tp, const Theme& theme) const;
    void layOut(Column& column, QRectF above, QRectF below, const Theme& theme) const;
    std::array<LegendEntry, 2> looksOf(const Column& column, const Theme& theme) const;
    void showLayers(Column& column, const Theme& theme) const;
    void showTrend(Column& column, const Theme& theme) const;
    QString describeLayer(int layer) const;

    std::shared_ptr<const Model> m_model;
    std::size_t m_cell = 0;
    std::vector<std::size_t> m_series; ///< the device's cells, by tp and batch size
    std::vector<int> m_tps;
    std::array<Column, 2> m_columns;
};

} // namespace shardscope
