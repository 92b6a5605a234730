#include "core/runs/budget.h"

#include "core/base/units.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace shardscope {
namespace {

constexpr double secondsPerHour = 3600;
constexpr double hoursPerDay = 24;

std::string formatLongTime(double seconds)
{
    const double hours = seconds / secondsPerHour;
    return hours >= 2 * hoursPerDay ? formatNumber(hours / hoursPerDay) + " days"
           : hours >= 1             ? formatNumber(hours) + " h"
           : seconds >= 120         ? formatNumber(seconds / 60) + " min"
                                    : formatNumber(seconds) + " s";
}

} // namespace

Goodput goodputOf(const Failures& failures, double gpus)
{
    // The formula holds while failures are rare. Past that a run hardly gets on, but it never goes back.
    constexpr double leastShare = 0.01;
    if (failures.perThousandGpuDays == 0)
        return {};
    const double toFailure = 1000 * hoursPerDay * secondsPerHour / (failures.perThousandGpuDays * gpus);
    const double save = failures.checkpointSeconds + failures.checkpointBytes / (gpus * failures.checkpointBytesPerS);
    const double interval = std::sqrt(2 * save * toFailure);
    const double share =
        (1 - (failures.restartSeconds + interval / 2) / toFailure) / (1 + (save > 0 ? save / interval : 0));
    return {std::max(leastShare, share), toFailure, save, interval};
}

double daysOf(const Budget& budget, double tokensPerS, double gpus)
{
    return budget.tokens / tokensPerS / goodputOf(budget.failures, gpus).share / (hoursPerDay * secondsPerHour);
}

double costOf(const Budget& budget, double tokensPerS, double gpus)
{
    return daysOf(budget, tokensPerS, gpus) * hoursPerDay * gpus * budget.pricePerGpuHour;
}

std::string describeGoodput(const Failures& failures, double gpus)
{
    const Goodput goodput = goodputOf(failures, gpus);
    if (goodput.secondsToFailure == 0)
        return {};
    return fmt::format("{} goodput: a failure every {}, and {} to save {} every {}", formatPercent(goodput.share),
                       formatLongTime(goodput.secondsToFailure), formatLongTime(goodput.saveSeconds),
                       formatBytes(failures.checkpointBytes), formatLongTime(goodput.intervalSeconds));
}

} // namespace shardscope
