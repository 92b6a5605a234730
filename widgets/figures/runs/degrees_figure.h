#pragma once

#include "core/explore/degree_map.h"
#include "widgets/canvas/cell_grid.h"
#include "widgets/canvas/figure_view.h"

namespace shardscope {

/// A map of tp against pp. A cell has the throughput of its best strategy, as a share of the best of all.
class DegreesFigure final : public Figure {
public:
    struct Degrees {
        int tp = 1;
        int pp = 1;
    };

    void setMap(std::shared_ptr<const DegreeMap> map) { m_map = std::move(map); }
    const DegreeMap* map() const { return m_map.get(); }

    /// The cell to ring.
    void setCurrent(std::optional<Degrees> current) { m_current = current; }
    const std::optional<Degrees>& current() const { return m_current; }

    /// As it was last painted.
    QRectF rectOf(const DegreeCell& cell) const;

    QString title() const override { return QStringLiteral("Degrees"); }
    QString subtitle() const override;
    bool isEmpty() const override { return !m_map; }
    QString describeAt(QPointF position) const override;
    const Run* runUnder(QPointF position) const override;
    std::vector<LegendEntry> legend(const Theme& theme) const override;
    void writeCsv(std::ostream& out) const override { writeDegreeMapCsv(out, *m_map); }
    std::unique_ptr<Figure> copyForExport() const override;
    std::array<AxisFreedom, 2> axisFreedom() const override { return {AxisFreedom::None, AxisFreedom::None}; }
    QSize exportSize() const override { return {420, 320}; }

private:
    void paintData(QPainter& painter, QRectF area, const Theme& theme) override;

    void paintCell(QPainter& painter, const DegreeCell& cell, const Theme& theme) const;
    const DegreeCell* cellAt(QPointF position) const;

    std::shared_ptr<const DegreeMap> m_map;
    std::optional<Degrees> m_current;
    CellGrid m_grid;
};

/// A click loads a cell, and an arrow key the next one that has a strategy.
class DegreesView final : public FigureView {
    Q_OBJECT

public:
    explicit DegreesView(QWidget* parent = nullptr);

    DegreesFigure& figure() override { return m_figure; }

Q_SIGNALS:
    void runChosen(const shardscope::Run& run);

protected:
    void mousePressEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    DegreesFigure m_figure;
};

} // namespace shardscope
