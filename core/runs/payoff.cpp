#include "core/runs/payoff.h"

#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/runs/memory_methods.h"

#include <fmt/format.h>

#include <cmath>

namespace shardscope {
namespace {

/// A smaller change of throughput counts as none.
constexpr double leastChange = 0.005;

const BatchSeries* exactOn(const SeriesSet& set, std::int64_t gpus)
{
    return firstWhere(set.series,
                      [gpus](const BatchSeries& series) { return series.name == exactMethod && series.gpus == gpus; });
}

std::string describeChange(double gain)
{
    const double percent = 100 * std::abs(gain - 1);
    return fmt::format("{:.{}f}%", percent, percent < 10 ? 1 : 0);
}

std::string describeScore(const BatchSeries& series, const BatchSeries& exact, const Payoff& payoff)
{
    if (!series.time || !exact.time)
        return "too few batches were timed for a score";
    if (!series.memory || !exact.memory)
        return "too few batches recorded their memory for a score";
    if (series.memory->slope >= exact.memory->slope)
        return "it saves no memory for each sample, so it has no score";
    if (!payoff.scoreBytesPerS)
        return "it adds no time for each sample, so its score has no bound";
    if (exact.time->intercept <= 0)
        return "a step has no fixed time for a larger batch to spread, so there is no break-even point";
    const std::optional<double> ratio = payoff.scoreOverPoint();
    if (!ratio)
        return "no memory is known to be left for a batch, so there is no break-even point";
    const bool agrees = (*ratio > 1) == (payoff.gain > 1 + leastChange);
    return fmt::format("{}its score of {}/s is {} times the break-even point of {}/s", agrees ? "" : "yet ",
                       formatBytes(*payoff.scoreBytesPerS), formatNumber(*ratio),
                       formatBytes(payoff.pointBytesPerS.value_or(0)));
}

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

std::optional<double> Payoff::scoreOverPoint() const
{
    return scoreBytesPerS && pointBytesPerS ? std::optional(*scoreBytesPerS / *pointBytesPerS) : std::nullopt;
}

Payoff payoffOf(const SeriesSet& set, const BatchSeries& series)
{
    Payoff payoff;
    const double plannedBytes = set.plannedBytes.value_or(0);
    if (set.plannedBytes && series.memory && series.memory->slope > 0)
        payoff.largestBatch = std::max(0.0, (plannedBytes - series.memory->intercept) / series.memory->slope);
    const BatchSeries* exact = exactOn(set, series.gpus);
    if (exact == nullptr)
        return payoff;
    if (exact != &series && exact->timedRuns > 0 && series.timedRuns > 0)
        payoff.gain = series.bestSamplesPerS() / exact->bestSamplesPerS();
    if (!exact->memory || !exact->time)
        return payoff;
    if (exact->time->intercept > 0 && plannedBytes > exact->memory->intercept)
        payoff.pointBytesPerS = (plannedBytes - exact->memory->intercept) / exact->time->intercept;
    if (series.memory && series.time && series.time->slope > exact->time->slope &&
        series.memory->slope < exact->memory->slope)
        payoff.scoreBytesPerS =
            (exact->memory->slope - series.memory->slope) / (series.time->slope - exact->time->slope);
    return payoff;
}

std::string verdictOn(const SeriesSet& set, const BatchSeries& series)
{
    if (set.lines != Lines::ByMethod || series.name == exactMethod)
        return {};
    const BatchSeries* exact = exactOn(set, series.gpus);
    const Payoff payoff = payoffOf(set, series);
    if (series.timedRuns == 0)
        return fmt::format("With {} {}.", series.name, series.failedBatch ? "nothing fits" : "no run was timed");
    if (exact == nullptr || !payoff.gain)
        return fmt::format("With {} the best throughput is {} samples/s; {}.", series.name,
                           formatNumber(series.bestSamplesPerS()),
                           exact != nullptr && exact->failedBatch ? "without it nothing fits"
                                                                  : "there is no exact run to compare with");
    const double gain = *payoff.gain;
    const std::string effect =
        std::abs(gain - 1) < leastChange
            ? "leaves the best throughput as it is"
            : fmt::format("{} the best throughput by {}", gain > 1 ? "raises" : "lowers", describeChange(gain));
    return fmt::format("{}: {} {} ({} against {} samples/s); {}.", gain > 1 + leastChange ? "Yes" : "No", series.name,
                       effect, formatNumber(series.bestSamplesPerS()), formatNumber(exact->bestSamplesPerS()),
                       describeScore(series, *exact, payoff));
}

std::string verdictOn(const SeriesSet& set, std::int64_t gpus)
{
    const BatchSeries* best = nullptr;
    for (const BatchSeries& series : set.series) {
        if (series.gpus == gpus && series.name != exactMethod && series.timedRuns > 0 &&
            (best == nullptr || series.bestSamplesPerS() > best->bestSamplesPerS()))
            best = &series;
    }
    if (best == nullptr || set.lines != Lines::ByMethod)
        return {};
    std::vector<std::string> alsoGain;
    bool hasOthers = false;
    for (const BatchSeries& series : set.series) {
        const std::optional<double> gain =
            series.gpus == gpus && &series != best ? payoffOf(set, series).gain : std::nullopt;
        hasOthers = hasOthers || gain;
        if (gain > 1 + leastChange)
            alsoGain.push_back(series.name);
    }
    const std::string others = alsoGain.empty() ? " No other method raises it."
                                                : fmt::format(" It also rises with {}.", joined(alsoGain, ", "));
    return fmt::format("Does saving memory raise the best throughput? {}{}", verdictOn(set, *best),
                       hasOthers ? others : "");
}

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
