#include "core/base/statistics.h"

#include <algorithm>
#include <cmath>

namespace shardscope {
namespace {

/// Sums of products about the mean.
struct Moments {
    Sample mean;
    double xx = 0;
    double xy = 0;
    double yy = 0;
};

Moments momentsOf(std::span<const Sample> samples)
{
    // Welford's updates, which leave exactly zero for values that do not vary.
    Moments moments;
    for (double count = 1; const auto& [x, y] : samples) {
        const Sample offset{x - moments.mean.x, y - moments.mean.y};
        moments.mean = {moments.mean.x + offset.x / count, moments.mean.y + offset.y / count};
        moments.xx += offset.x * (x - moments.mean.x);
        moments.xy += offset.x * (y - moments.mean.y);
        moments.yy += offset.y * (y - moments.mean.y);
        ++count;
    }
    return moments;
}

void replaceByRanks(std::vector<Sample>& samples, double Sample::* value)
{
    std::ranges::sort(samples, {}, value);
    for (auto first = samples.begin(); first != samples.end();) {
        const auto end = std::ranges::upper_bound(first, samples.end(), (*first).*value, {}, value);
        const double rank = static_cast<double>((first - samples.begin()) + (end - samples.begin())) / 2;
        for (; first != end; ++first)
            (*first).*value = rank;
    }
}

} // namespace

std::optional<LineFit> fitLine(std::span<const Sample> samples)
{
    const auto [mean, xx, xy, yy] = momentsOf(samples);
    if (samples.size() < fewestToFit || xx <= 0)
        return std::nullopt;
    return LineFit{.slope = xy / xx,
                   .intercept = mean.y - xy / xx * mean.x,
                   .rSquared = yy > 0 ? std::min(1.0, xy / xx * xy / yy) : 1};
}

double median(std::vector<double> values)
{
    std::ranges::sort(values);
    return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

std::optional<double> pearson(std::span<const Sample> samples)
{
    const auto [mean, xx, xy, yy] = momentsOf(samples);
    if (xx <= 0 || yy <= 0)
        return std::nullopt;
    return std::clamp(xy / std::sqrt(xx) / std::sqrt(yy), -1.0, 1.0);
}

std::optional<double> spearman(std::span<const Sample> samples)
{
    std::vector ranks(samples.begin(), samples.end());
    replaceByRanks(ranks, &Sample::x);
    replaceByRanks(ranks, &Sample::y);
    return pearson(ranks);
}

} // namespace shardscope
