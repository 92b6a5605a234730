#pragma once

#include "widgets/canvas/series.h"

class QAbstractAxis;
class QAbstractBarSeries;
class QAbstractSeries;
class QAreaSeries;
class QChart;
class QLineSeries;
class QValueAxis;

namespace shardscope {

/// The bars, areas and lines of a QChart. They are kept from one showing to the next, and only their values change.
class ChartSeries {
public:
    /// Both axes run from 0 to 1. The chart owns all that is made.
    ChartSeries(QChart& chart, QAbstractAxis& horizontal, QAbstractAxis& vertical);

    void showBars(std::span<const Series> series, const PlotFrame& frame, BarLayout layout);
    void showAreasAndLines(std::span<const Series> series, const PlotFrame& frame);

private:
    template <class Made>
    Made* attached(Made* series);
    void makeBars(Qt::Orientation direction);

    QChart& m_chart;
    QAbstractAxis& m_horizontal;
    QAbstractAxis& m_vertical;
    QAbstractBarSeries* m_bars = nullptr;
    QValueAxis* m_places = nullptr;
    std::vector<QAreaSeries*> m_areas;
    std::vector<QLineSeries*> m_lines;
};

} // namespace shardscope
