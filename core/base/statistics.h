#pragma once

#include <optional>
#include <span>
#include <vector>

namespace shardscope {

struct Sample {
    double x = 0;
    double y = 0;
};

/// By ordinary least squares.
struct LineFit {
    double slope = 0;
    double intercept = 0;
    double rSquared = 0;

    double at(double x) const { return slope * x + intercept; }
};

/// Fewer would say nothing of a fit's quality.
inline constexpr std::size_t fewestToFit = 3;

/// Nothing for fewer samples than that, or for a single x.
std::optional<LineFit> fitLine(std::span<const Sample> samples);

/// There must be a value.
double median(std::vector<double> values);

// Nothing where x or y does not vary.
std::optional<double> pearson(std::span<const Sample> samples);
std::optional<double> spearman(std::span<const Sample> samples); ///< ties share their mean rank

} // namespace shardscope
