#pragma once

#include "widgets/canvas/chart.h"
#include "widgets/canvas/figure.h"

namespace shardscope {

/// One colour of the bars, with a value for each.
struct BarLayer {
    QString label;
    QList<double> values;
};

struct BarData {
    QString xTitle;
    QString yTitle;
    bool isTime = false;            ///< in milliseconds
    std::vector<std::string> names; ///< one for each bar
    QStringList totals;             ///< written above the bars where there is room
    std::vector<BarLayer> layers;   ///< from the bottom up
    QList<double> limits;           ///< none, or one for each bar
    QString limitLabel;
    BarLayout layout;
};

/// Stacked bars with their totals, and optionally limits that they should stay under.
class BarFigure : public Figure {
public:
    struct Segment {
        int bar;
        int layer;
    };

    bool isEmpty() const override { return m_data.names.empty(); }
    std::optional<Segment> segmentAt(QPointF position) const;

    /// As last painted.
    QRectF rectOf(Segment segment) const;

    std::array<AxisFreedom, 2> axisFreedom() const override { return {AxisFreedom::Title, AxisFreedom::Scale}; }
    void refit() override;

protected:
    void setBars(BarData data);
    virtual Fill fillOfLayer(int layer, const Theme& theme) const = 0;
    QRectF plotWithin(QRectF /*area*/) const override { return m_chart.plotArea(); }

    std::vector<LegendEntry> legend(const Theme& theme) const override;
    LegendPlace legendPlace() const override { return LegendPlace::Beside; }
    void paintData(QPainter& painter, QRectF area, const Theme& theme) override;

private:
    int barCount() const { return static_cast<int>(m_data.names.size()); }
    int layerCount() const { return static_cast<int>(m_data.layers.size()); }
    double heightBelow(int bar, int layer) const;
    double tallestBar() const;
    void layOut(QRectF area, const Theme& theme);
    std::vector<Series> layerSeries(const Theme& theme) const;
    std::vector<Series> limitSeries(const Theme& theme) const;
    std::vector<Series> totalSeries(const Theme& theme) const;

    BarData m_data;
    Chart m_chart;

    double m_tallest = 0; ///< that the axis has room for
    bool m_isStale = true;
};

} // namespace shardscope
