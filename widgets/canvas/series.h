#pragma once

#include "widgets/canvas/axis.h"
#include "widgets/canvas/legend.h"

namespace shardscope {

/// Some of a chart's data, in the units of its axes. Edits know it by the label of its look.
struct Series {
    enum class Form : std::uint8_t { Points, Line, Bars, Area };

    /// Its symbol says whether a line is dashed or has markers, and whether points are hollow, ringed or only labelled.
    LegendEntry look;
    Form form = Form::Line;
    QPolygonF values{}; ///< of bars, whole numbers from 0 for their places, and their lengths
    /// Where each bar or each point of an area begins. If it is empty, they are stacked on the series before.
    QList<double> bases{};
    QStringList labels{}; ///< none, or one for each value
    double opacity = 1;
    double markerRadius = 3.8;
    QString role{}; ///< another entry of the legend that it goes with, such as "Fit"

    bool isStacked() const { return form == Form::Bars || form == Form::Area; }
    bool operator==(const Series&) const = default;
};

/// How the bars of a chart lie.
struct BarLayout {
    Qt::Orientation direction = Qt::Vertical;
    double width = 0.68; ///< as a share of the distance between them
    /// Qt Charts lays out all its bars again for each value that changes, which is too slow for many that follow a
    /// knob.
    bool arePaintedDirectly = false;

    bool operator==(const BarLayout&) const = default;
};

/// How markers are printed so that a crowd of them is no blob.
struct Crowding {
    double opacity = 1;
    double size = 1; ///< as a share of the usual one
};

Crowding crowdingOf(std::size_t markers, const Theme& theme);

/// A line right across the plot, at a value of that axis.
Series lineAcross(const PlotFrame& frame, Qt::Orientation axis, double value, LegendEntry look);

/// A function between two values of x.
QPolygonF curveOf(const PlotFrame& frame, double from, double to, const std::function<double(double)>& function);

/// With the theme's edits made, and with the bases of all bars and areas.
std::vector<Series> arranged(std::vector<Series> series, const PlotFrame& frame, BarLayout bars, const Theme& theme);

/// Cut to the plot.
QRectF rectOfBar(const Series& series, qsizetype index, const PlotFrame& frame, BarLayout bars);

/// The outline of an area, cut to the plot: its top, and then its base.
std::array<QPolygonF, 2> edgesOfArea(const Series& series, const PlotFrame& frame);

} // namespace shardscope
