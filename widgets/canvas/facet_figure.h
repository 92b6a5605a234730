#pragma once

#include "widgets/canvas/figure.h"

namespace shardscope {

/// Figures of one kind in a grid, under one heading and one legend.
class FacetFigure final : public Figure {
public:
    struct Facet {
        QString label;
        std::unique_ptr<Figure> figure;
    };

    /// `whole` has all their data. It gives the heading and the CSV, and is not drawn.
    FacetFigure(std::unique_ptr<Figure> whole, std::vector<Facet> facets)
        : m_whole(std::move(whole)), m_facets(std::move(facets))
    {
    }

    QString title() const override { return m_whole->title(); }
    bool isSynthetic() const override { return m_whole->isSynthetic(); }
    bool isEmpty() const override { return m_facets.empty(); }
    QString describeAt(QPointF position) const override;
    const Run* runUnder(QPointF position) const override;
    void writeCsv(std::ostream& out) const override { m_whole->writeCsv(out); }
    std::unique_ptr<Figure> copyForExport() const override;
    void hideSeries(const QStringList& labels) override;
    QSize exportSize() const override;
    double exportHeightAt(double width) const override;
    std::array<AxisFreedom, 2> axisFreedom() const override { return m_whole->axisFreedom(); }

protected:
    QString subtitle() const override { return m_whole->subtitle(); }
    std::vector<LegendEntry> legend(const Theme& theme) const override;
    void paintData(QPainter& painter, QRectF area, const Theme& theme) override;

private:
    std::unique_ptr<Figure> m_whole;
    std::vector<Facet> m_facets;
    std::size_t m_drawn = 0; ///< those that had room in the last painting
};

} // namespace shardscope
