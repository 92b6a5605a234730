#include "core/search/grid.h"

#include "core/scenario/validity.h"

#include <atomic>
#include <future>
#include <thread>

namespace shardscope {
namespace {

bool allows(const std::optional<int>& fixed, int value)
{
    return fixed.value_or(value) == value;
}

std::vector<int> microBatchChoices(const Fixed& fixed, int globalBatch, int dp)
{
    const int replicaBatch = globalBatch / dp;
    if (fixed.microBatches && replicaBatch != fixed.microBatch.value_or(replicaBatch / *fixed.microBatches) *
                                                  std::int64_t{*fixed.microBatches})
        return {};
    if (fixed.microBatch)
        return {*fixed.microBatch};
    // One candidate is enough to have the split counted as rejected.
    if (globalBatch % dp != 0)
        return {1};
    return fixed.microBatches ? std::vector{replicaBatch / *fixed.microBatches} : divisorsOf(replicaBatch);
}

std::vector<Strategy> candidatesFor(const Scenario& scenario, const Fixed& fixed)
{
    std::vector<Strategy> candidates;
    for (Strategy& strategy : factorisations(scenario.strategy, deviceCount(scenario.cluster))) {
        if (!allows(fixed.dp, strategy.dp) || !allows(fixed.tp, strategy.tp) || !allows(fixed.pp, strategy.pp))
            continue;
        strategy.layersPerStage = fixed.layersPerStage;
        for (const int microBatch : microBatchChoices(fixed, scenario.workload.globalBatch, strategy.dp)) {
            strategy.microBatch = microBatch;
            candidates.push_back(strategy);
        }
    }
    return candidates;
}

/// Empty until the candidate has had its turn.
using Evaluation = std::variant<std::monostate, Run, Rule>;

Evaluation evaluate(const Scenario& scenario)
{
    const std::vector<Violation> broken = violations(scenario);
    return broken.empty() ? Evaluation(runOf(simulate(scenario, Detail::TotalsOnly))) : Evaluation(broken.front().rule);
}

} // namespace

std::vector<Strategy> factorisations(const Strategy& strategy, int devices)
{
    std::vector<Strategy> strategies;
    if (devices % strategy.cp != 0)
        return strategies;
    devices /= strategy.cp;
    for (const int pp : divisorsOf(devices)) {
        for (const int tp : divisorsOf(devices / pp)) {
            Strategy& next = strategies.emplace_back(strategy);
            next.dp = devices / pp / tp;
            next.tp = tp;
            next.pp = pp;
        }
    }
    return strategies;
}

SearchOutcome searchGrid(const Scenario& scenario, const Fixed& fixed, int threads, const SearchProgress& progress)
{
    const std::vector<Strategy> candidates = candidatesFor(scenario, fixed);
    std::vector<Evaluation> evaluations(candidates.size());
    std::atomic<std::size_t> next = 0;
    const auto work = [&] {
        Scenario candidate = scenario;
        for (std::size_t index = next++; index < candidates.size(); index = next++) {
            if (progress && !progress(index, candidates.size()))
                return;
            candidate.strategy = candidates[index];
            evaluations[index] = evaluate(candidate);
        }
    };
    const int workers = threads > 0 ? threads : static_cast<int>(std::thread::hardware_concurrency());
    std::vector<std::future<void>> helpers;
    for (int helper = 1; helper < workers; ++helper)
        helpers.push_back(std::async(std::launch::async, work));
    work();
    for (std::future<void>& helper : helpers)
        helper.get();

    SearchOutcome outcome;
    outcome.table.name = describeSetting(scenario);
    outcome.table.capacityBytes = std::ranges::min(scenario.cluster.groups, {}, [](const NodeGroup& group) {
                                      return group.device.memoryBytes;
                                  }).device.memoryBytes;
    for (Evaluation& evaluation : evaluations) {
        if (Run* run = std::get_if<Run>(&evaluation))
            outcome.table.runs.push_back(std::move(*run));
        else if (const Rule* rule = std::get_if<Rule>(&evaluation))
            ++outcome.rejected[std::string(keyOf(*rule))];
    }
    return outcome;
}

bool haveSameGrid(const Scenario& one, Scenario other)
{
    other.strategy.dp = one.strategy.dp;
    other.strategy.tp = one.strategy.tp;
    other.strategy.pp = one.strategy.pp;
    other.strategy.microBatch = one.strategy.microBatch;
    other.strategy.layersPerStage = one.strategy.layersPerStage;
    return one == other;
}

} // namespace shardscope
