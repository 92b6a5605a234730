#include "core/open/first_strategy.h"

#include "core/engine/simulator.h"
#include "core/plan/classes.h"
#include "core/plan/validity.h"
#include "core/runs/ranking.h"
#include "core/search/search.h"
#include "core/settings/degree_editing.h"

#include <fmt/format.h>

namespace shardscope {

namespace {

/// A strategy that the user may have chosen stays unless another is this much faster.
constexpr double gainWorthAChange = 1.25;
// Where nothing fits, the memory is widened by steps until something would.
constexpr double widening = 1.2;
constexpr int mostWidenings = 24;

/// Few enough to search while the user waits.
SearchSpace plainSpace(const Scenario& scenario)
{
    using enum SettingId;
    SearchSpace space;
    space.offer = Offer::Unlabelled;

    space.allowed[Tp] = Allowed({{1, scenario.cluster.groups.front().devicesPerNode}});
    space.allowed[Cp] = Allowed::oneOf(1);
    space.allowed[SettingId::Schedule] = Allowed::oneOf(shardscope::Schedule::OneForwardOneBackward);
    space.allowed[BalanceStages] = Allowed::oneOf(false);
    space.allowed[ActivationBits] = Allowed::oneOf(0);
    space.allowed[SettingId::Offload] = Allowed::oneOf(0);
    space.allowed[Concurrency] = Allowed::oneOf(scenario.workload.serving.concurrency);
    space.allowed[PrefillGpus] = Allowed::oneOf(0);
    if (scenario.workload.mode != shardscope::Mode::Inference) {
        space.allowed[SettingId::Zero] = Allowed::oneOf(shardscope::Zero::Optimizer, shardscope::Zero::Weights);
        space.offer = Offer::Startable;
    }
    return space;
}

std::optional<Run> fastestOf(const Scenario& scenario)
{
    const std::vector<Run> runs = search(scenario, plainSpace(scenario), {.ranked = 1}).table.runs;
    const Rows best = bestFirst(runs, Objective::Throughput, 1);
    return best.empty() ? std::nullopt : std::optional(runs[best.front()]);
}

} // namespace

std::optional<Scenario> withFirstStrategy(const Scenario& scenario, Warnings& notes)
{
    if (!scenario.model.profiles.empty() || hasTables(scenario.model) || scenario.stack.flatRates ||
        isMixed(scenario.cluster) || hasClassStrategies(scenario))
        return std::nullopt;

    Scenario roomier = scenario;

    std::optional<Run> best = fastestOf(roomier);
    const bool fits = best.has_value();
    for (int step = 0; !best && step < mostWidenings; ++step) {
        for (NodeGroup& nodes : roomier.cluster.groups)
            nodes.device.memoryBytes *= widening;
        best = fastestOf(roomier);
    }
    if (!best)
        return std::nullopt;

    Scenario chosen = withRun(scenario, *best);
    if (isValid(scenario)) {
        const Result own = simulateStep(scenario, Detail::TotalsOnly);
        if (own.totals.memoryShare * scenario.cluster.groups.front().device.memoryBytes <=
                roomier.cluster.groups.front().device.memoryBytes &&
            gainWorthAChange * own.samplesPerS() > simulateStep(chosen, Detail::TotalsOnly).samplesPerS())
            return std::nullopt;
    }
    notes.push_back(
        fmt::format("for {} the strategy is now {}{}", scenario.model.name, describeChoice(chosen, scenario),
                    fits ? "" : fmt::format("; no plain one fits on {} GPUs", deviceCount(scenario.cluster))));
    return chosen;
}

} // namespace shardscope
