#pragma once

#include <array>
#include <span>

namespace shardscope {

/// How a figure of a profile goes with tp and the batch size b:
///
///     (a b + c) / tp  +  (d b + e) (tp - 1) / tp
///
/// The first term is what tp divides. The second is what it adds, in the shape of a ring all-reduce; with the first
/// it also covers what every rank repeats.
class Trend {
public:
    struct Point {
        double tp = 1;
        double batch = 1;
        double value = 0;
    };

    /// Least squares of the relative errors, with no coefficient below zero. What the points leave open is taken to
    /// grow with the batch and to divide by tp.
    explicit Trend(std::span<const Point> points);

    double at(double tp, double batch) const;
    double addedAt(double tp, double batch) const; ///< the second term

private:
    std::array<double, 4> m_coefficients{}; ///< a, d, c, e
};

} // namespace shardscope
