#include "core/runs/fit_table.h"

#include "core/runs/payoff.h"

#include <fmt/core.h>

#include <cmath>

namespace shardscope {
namespace {

constexpr const char* unknown = "–";

std::string describeFit(const std::optional<LineFit>& fit, double unit)
{
    return fit ? fmt::format("{}{} b {} {}", fit->slope < 0 ? "−" : "", formatNumber(std::abs(fit->slope) / unit),
                             fit->intercept < 0 ? "−" : "+", formatNumber(std::abs(fit->intercept) / unit))
               : unknown;
}

std::string describeQuality(const std::optional<LineFit>& fit)
{
    return fit ? fmt::format("{:.3f}", fit->rSquared) : unknown;
}

} // namespace

std::vector<std::vector<std::string>> fitTableOf(const SeriesSet& set, std::int64_t gpus)
{
    const bool byMethod = set.lines == Lines::ByMethod;
    std::vector<std::vector<std::string>> rows{
        {byMethod ? "Method" : "Style", "Best/s", "Largest b", "By fit", "Memory (MiB)", "R²", "Time (ms)", "R²"}};
    if (byMethod)
        rows.front().emplace_back("Score/point");
    for (const BatchSeries& series : set.series) {
        if (series.gpus != gpus || series.points.empty())
            continue;
        const Payoff payoff = payoffOf(set, series);
        const bool isTimed = series.timedRuns > 0;
        rows.push_back({series.name, isTimed ? formatNumber(series.bestSamplesPerS()) : unknown,
                        isTimed ? formatGrouped(series.largestTimedBatch()) : unknown,
                        payoff.largestBatch
                            ? formatGrouped(static_cast<std::int64_t>(std::min(*payoff.largestBatch, 1e15)))
                            : unknown,
                        describeFit(series.memory, bytesPerMiB), describeQuality(series.memory),
                        describeFit(series.time, 1e-3), describeQuality(series.time)});
        if (const std::optional<double> ratio = payoff.scoreOverPoint(); byMethod)
            rows.back().push_back(ratio ? formatNumber(*ratio) : unknown);
    }
    return rows;
}

} // namespace shardscope
