#include "core/step/uncertainty.h"

#include "core/presets/presets.h"
#include "core/scenario/calibration.h"
#include "core/step/verdict.h"

#include <fmt/format.h>

#include <cmath>

namespace shardscope {
namespace {

/// `./dev fit --leave-out source` prints these: four in five runs lie so near to a fit that never saw their source.
/// None is taken as under 10%. Too few runs with experts report their memory, so they get the dense figure.
constexpr Spread spreadOf(RunKind kind)
{
    switch (kind) {
    case RunKind::Experts: return {0.30F, 0.21F};
    case RunKind::Finetuning: return {0.13F, 0.15F};
    // A server fills what is left with its cache, and the rest is nearly all weights. That figure is an estimate.
    case RunKind::Serving: return {0.28F, 0.03F};
    case RunKind::DenseBeforeFp8: return {0.10F, 0.10F};
    case RunKind::Dense: break;
    }
    return {0.15F, 0.21F};
}

/// Estimates, since no run can show the error of what no run has. Errors add as independent ones do.
constexpr Spread ofEachUnchecked{0.10F, 0.05F};

/// What is left of the error in time after a calibration on five runs, with the default stack.
constexpr double calibratedShare = 0.7;

} // namespace

RunKind runKindOf(const Scenario& scenario)
{
    if (serves(scenario))
        return RunKind::Serving;
    if (scenario.strategy.ep > 1)
        return RunKind::Experts;
    if (scenario.workload.mode == Mode::Finetune)
        return RunKind::Finetuning;
    const bool hasFp8 = std::ranges::any_of(scenario.cluster.groups,
                                            [](const NodeGroup& nodes) { return nodes.device.fp8FlopsPerS > 0; });
    return hasFp8 ? RunKind::Dense : RunKind::DenseBeforeFp8;
}

Spread spreadOf(const Scenario& scenario)
{
    const Spread usual = spreadOf(runKindOf(scenario));
    const bool hasCalibration = isCalibrated(scenario.cluster.name);
    // A calibration vouches for the figures that it has changed. The default stack leaves open which software runs.
    const auto isVouchedFor = [&](const std::string& aspect) {
        return hasCalibration && (aspect.starts_with("the ") || aspect.starts_with("these figures"));
    };
    const double doubts =
        static_cast<double>(std::ranges::count_if(uncheckedAspects(scenario), std::not_fn(isVouchedFor)));
    const bool isSoftwareOpen = scenario.stack.name == defaultStackName;
    const double time = std::hypot(usual.time, ofEachUnchecked.time * std::sqrt(doubts + (isSoftwareOpen ? 1 : 0)));
    return {static_cast<float>(time * (hasCalibration ? calibratedShare : 1)),
            serves(scenario)
                ? usual.memory
                : static_cast<float>(std::hypot(usual.memory, ofEachUnchecked.memory * std::sqrt(doubts)))};
}

std::string describeTimeRange(double seconds, Spread spread)
{
    const auto [low, high] = boundsOf(seconds, spread.time);
    return fmt::format("{} to {}", formatDuration(fromSeconds(low)), formatDuration(fromSeconds(high)));
}

std::string describeMemoryRange(double bytes, Spread spread)
{
    const auto [low, high] = boundsOf(bytes, spread.memory);
    return fmt::format("{} to {}", formatBytes(low), formatBytes(high));
}

Spread SpreadCache::of(const Scenario& scenario)
{
    const Strategy& strategy = scenario.strategy;
    int flags = 0;
    for (const bool isOn : {strategy.tp > 1, strategy.pp > 1, strategy.cp > 1, strategy.ep > 1, strategy.offload.any(),
                            strategy.activationBits > 0, strategy.shardGroup > 0, pairsForExperts(strategy),
                            strategy.hasPerStageDegrees(), strategy.classes != ClassStrategies()})
        flags = 2 * flags + (isOn ? 1 : 0);
    const int methods =
        static_cast<int>(strategy.zero) + static_cast<int>(enumCount<Zero>) * static_cast<int>(strategy.contextMethod);
    const auto [known, isNew] =
        m_known.try_emplace({deviceCount(scenario.cluster), flags, methods, static_cast<int>(scheduleOf(strategy))});
    if (isNew)
        known->second = spreadOf(scenario);
    return known->second;
}

} // namespace shardscope
