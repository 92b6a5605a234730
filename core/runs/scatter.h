#pragma once

#include "core/base/scale.h"
#include "core/runs/ranking.h"

#include <memory>

namespace shardscope {

/// What a scatter shows along its axes.
struct ScatterAxes {
    RunColumn x = RunColumn::Throughput;
    RunColumn y = RunColumn::Memory; ///< the GPU count, for a table that records no memory
};

/// Small, so that a million of them can be gone through for every frame.
struct ScatterPoint {
    float x = 0;
    float y = 0;
    std::uint32_t row = 0;
    ParallelismStyle style = ParallelismStyle::Base;
    std::uint8_t colour = 0; ///< into Scatter::colours
    bool overflows = false;
};

struct Extent {
    double smallest = std::numeric_limits<double>::max();
    double largest = 0;

    void include(double value)
    {
        smallest = std::min(smallest, value);
        largest = std::max(largest, value);
    }

    bool operator==(const Extent&) const = default;
};

/// Runs laid out as points. Working it out takes a while for a large table, and drawing it then does not.
struct Scatter {
    std::shared_ptr<const RunTable> table;
    Rows rows; ///< ascending
    ScatterAxes axes;
    std::vector<ScatterPoint> points; ///< of the rows that have both figures
    Extent x;
    Extent y;
    Objective objective = Objective::Throughput;
    Rows front;
    std::optional<std::size_t> best; ///< of the front, by the objective
    EnumArray<ParallelismStyle, bool> hasStyle;
    bool hasSynthetic = false; ///< some of the rows rest on profiles that were not measured
    std::size_t overflowing = 0;
    std::size_t failed = 0;
    std::optional<double> usableBytes; ///< where the rows have the same
    double headroom = 0;
    std::string facet; ///< the model, where it is a part of a larger one

    RunColumn colouredBy = RunColumn::Style;
    std::vector<std::string> colours; ///< their labels: a value each, or a range where there are too many values

    /// Nothing if the run lacks a figure.
    std::optional<std::array<double, 2>> placeOf(const Run& run) const;
};

inline constexpr std::size_t mostColours = 8;
inline constexpr std::size_t mostFacets = 24;

Scatter scatterOf(std::shared_ptr<const RunTable> table, Rows rows, Objective objective = Objective::Throughput,
                  RunColumn colouredBy = RunColumn::Style);

/// A part for each model that has a point, coloured as in the whole. None if there is only one model, or too many.
std::vector<Scatter> facetsOf(const Scatter& whole);

/// Some of its rows, ascending, on the same axes and in the same colours, with a front of their own.
Scatter partOf(const Scatter& whole, Rows rows);

/// A point in view, with its place as fractions of the two axes.
struct PlacedPoint {
    float x = 0;
    float y = 0;
    std::uint32_t point = 0;
    std::uint32_t count = 1; ///< of the points that it stands for
};

struct PointsInView {
    std::vector<PlacedPoint> points;
    bool isDensity = false;
};

/// With more points in view, markers would only cover each other.
inline constexpr std::size_t mostMarkers = 2000;

/// In the order to draw them, those that do not fit first. A crowd comes as a density: one point at the centre of each
/// cell of a grid, which counts all that lie there and is of the series that has most of them, if one has. Points that
/// do not fit count only in a cell that has no others.
PointsInView pointsInView(std::span<const ScatterPoint> points, const Scale& x, const Scale& y,
                          std::array<int, 2> cells);

} // namespace shardscope
