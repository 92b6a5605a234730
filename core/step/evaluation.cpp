#include "core/step/evaluation.h"

#include "core/runs/run_table.h"
#include "core/step/serving_words.h"
#include "core/step/uncertainty.h"

#include <fmt/format.h>

#include <cmath>

namespace shardscope {
namespace {

std::string withSign(double percent, std::string_view unit)
{
    const std::string size = fmt::format("{:.1f}", std::abs(percent));
    return fmt::format("{}{}{}", size == "0.0" ? "±" : percent > 0 ? "+" : "−", size, unit);
}

} // namespace

Counted countedIn(const Scenario& scenario)
{
    if (const int newTokens = newTokensOf(scenario); newTokens > 1 || serves(scenario))
        return {"new tokens/s", newTokens};
    return countsTokens(scenario) ? Counted{"tokens/s", tokensPerSample(scenario)} : Counted{"samples/s", 1};
}

Readings readingsOf(const Result& result, const Breakdown& bars)
{
    const StageSummary& tightest = result.stages[result.tightestStage()];
    const Counted counted = countedIn(result.scenario);
    const double stepSeconds = toSeconds(result.stepTime());
    Readings readings{
        .values = {}, .throughputUnit = counted.unit, .capacityBytes = tightest.capacityBytes, .fits = result.fits()};
    readings.gpus = deviceCount(result.scenario.cluster);
    readings.flopsPerSPerGpu = result.totals.modelFlops / stepSeconds / readings.gpus;
    readings.tokensPerS = result.tokensPerS();
    readings.spread = spreadOf(result.scenario);
    readings.fit = fitOf(result.totals, readings.spread);
    readings.values[Metric::StepTime] = stepSeconds;
    readings.values[Metric::FirstToken] = toSeconds(result.totals.tokens.first);
    readings.values[Metric::PerToken] = toSeconds(result.totals.tokens.each);
    readings.values[Metric::Throughput] = result.samplesPerS() * counted.perSample;
    readings.values[Metric::Requests] = result.serving ? result.samplesPerS() : 0;
    readings.values[Metric::Mfu] = result.mfu();
    readings.values[Metric::Memory] = tightest.memory.total();
    readings.values[Metric::Exposed] = toSeconds(bars.overlapped[TimeCategory::ExposedComm]) / stepSeconds;
    readings.values[Metric::Bubble] = toSeconds(bars.overlapped[TimeCategory::Bubble]) / stepSeconds;
    return readings;
}

Readings readingsOf(const Scenario& scenario)
{
    const Result result = simulateStep(scenario);
    return readingsOf(result, breakdownOf(result, busiestStage(result)));
}

std::string formatMetric(Metric metric, double value)
{
    if (isTime(metric))
        return formatDuration(fromSeconds(value));
    if (isShare(metric))
        return formatPercent(value);
    return metric == Metric::Memory ? formatBytes(value) : formatCompact(value);
}

std::string formatChange(Metric metric, const Readings& now, const Readings& before)
{
    if (isShare(metric))
        return withSign(100 * (now.values[metric] - before.values[metric]), " pts");
    if (before.values[metric] <= 0 || !now.has(metric) ||
        (metric == Metric::Throughput && now.throughputUnit != before.throughputUnit))
        return {};
    return formatGain(now.values[metric] / before.values[metric] - 1);
}

std::string formatGain(double fraction)
{
    return withSign(100 * fraction, "%");
}

Evaluation::Evaluation(const Scenario& scenario)
    : result(simulateStep(scenario)),
      bars(breakdownOf(result, busiestStage(result))),
      readings(readingsOf(result, bars)),
      timeline(std::make_shared<Timeline>(timelineOf(result)))
{
}

std::string captionOf(const Result& result)
{
    if (const std::optional<StepMix>& mix = result.plan.mix)
        return fmt::format("a step with {}; {}, {}", describe(*mix), describeModelAndCluster(result.scenario),
                           describeInFull(result));
    const std::string mode = describeMode(result.scenario.model, result.scenario.workload);
    return describeModelAndCluster(result.scenario) + ", " + (mode.empty() ? mode : mode + ", ") +
           describeInFull(result);
}

} // namespace shardscope
