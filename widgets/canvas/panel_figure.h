#pragma once

#include "widgets/canvas/figure.h"

namespace shardscope {

/// Figures of any kinds as (a), (b) and (c), under one legend. It is only ever exported.
class PanelFigure final : public Figure {
public:
    struct Panel {
        std::unique_ptr<Figure> figure;
        FigureFlags flags{}; ///< of its view, its axes and its notes. The first takes those of the whole
    };

    explicit PanelFigure(std::vector<Panel> panels) : m_panels(std::move(panels)) {}

    QString title() const override { return {}; }
    QString subtitle() const override { return {}; }
    bool isSynthetic() const override;
    bool isEmpty() const override;
    QString describeAt(QPointF /*position*/) const override { return {}; }
    /// One table after the other.
    void writeCsv(std::ostream& out) const override;
    std::unique_ptr<Figure> copyForExport() const override;
    void takeFlags(const FigureFlags& flags) override;
    void hideSeries(const QStringList& labels) override;
    std::array<AxisFreedom, 2> axisFreedom() const override { return m_panels.front().figure->axisFreedom(); }
    QSize exportSize() const override;
    double exportHeightAt(double width) const override;
    std::vector<LegendEntry> legend(const Theme& theme) const override;

protected:
    void paintData(QPainter& painter, QRectF area, const Theme& theme) override;

private:
    struct Row {
        std::size_t first = 0;
        std::size_t count = 0;
        double height = 0;
    };

    std::vector<Row> rowsAt(double width) const;

    std::vector<Panel> m_panels;
    std::vector<Theme> m_themes; ///< of each panel, which its chart refers to
    std::optional<int> m_columns;
};

class JsonNode;

/// Throws InputError at a kind that it cannot make.
using PanelMaker = std::function<PanelFigure::Panel(const JsonNode& kind)>;

/// With the figures that --with names, or else as it is.
std::unique_ptr<Figure> withPanels(std::unique_ptr<Figure> first, const FigureFlags& flags, const PanelMaker& make);

} // namespace shardscope
