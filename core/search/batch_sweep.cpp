#include "core/search/batch_sweep.h"

#include "core/base/ranges.h"
#include "core/base/statistics.h"
#include "core/plan/classes.h"
#include "core/plan/validity.h"
#include "core/runs/sources.h"

#include <fmt/format.h>

#include <bit>
#include <map>
#include <ranges>

namespace shardscope {
namespace {

constexpr int largestMicroBatch = 1 << 22;
constexpr int evenSteps = 16;
constexpr int fewestReplicas = 8;

bool canScale(const Scenario& scenario)
{
    return !isMixed(scenario.cluster) && !scenario.strategy.hasPerStageDegrees();
}

int replicaGpus(const Strategy& strategy)
{
    return strategy.tp * strategy.pp * strategy.cp;
}

Scenario onGpus(Scenario scenario, int gpus)
{
    if (gpus == deviceCount(scenario.cluster))
        return scenario;
    if (!canScale(scenario))
        throw InputError({}, "gpus", "a mixed cluster, or stages with degrees of their own, cannot be scaled",
                         fmt::format("Keep to its {} GPUs", deviceCount(scenario.cluster)));
    const int each = replicaGpus(scenario.strategy);
    if (gpus % each != 0)
        throw InputError({}, "gpus", fmt::format("{} is not a multiple of tp × pp × cp, {}", gpus, each),
                         "Change the GPU count or a degree");
    scenario.strategy.dp = gpus / each;
    scaleTo(scenario.cluster, gpus);
    if (hasClassStrategies(scenario))
        settleDegrees(scenario);
    return scenario;
}

std::vector<MemoryMethod> methodsOf(const Workload& workload)
{
    if (workload.mode == Mode::Inference)
        return {{}, {.swap = true}};
    return mapped(std::views::iota(std::size_t{0}, methodNames.size()), memoryMethodAt);
}

/// One method on one GPU count.
class BatchSweep {
public:
    BatchSweep(Scenario scenario, int microBatches, std::optional<double> memoryLimitBytes)
        : m_scenario(std::move(scenario)), m_microBatches(microBatches), m_memoryLimitBytes(memoryLimitBytes)
    {
        forgetShares(m_scenario.strategy);
    }

    void addTo(std::vector<Run>& runs)
    {
        int fitting = 0;
        int tooLarge = 0;
        // Not every size is valid: a profile has only some, and replicas may have to share it.
        for (int size = 1; size <= largestMicroBatch && tooLarge == 0; size *= 2) {
            if (const Run* run = runAt(size))
                (run->overflows() ? tooLarge : fitting) = size;
        }
        while (fitting > 0 && tooLarge - fitting > 1) {
            const int size = std::midpoint(fitting, tooLarge);
            const Run* run = runAt(size);
            if (run == nullptr)
                break;
            (run->overflows() ? tooLarge : fitting) = size;
        }
        // The bisection's tries crowd at the top, and would pull a fit towards it.
        std::erase_if(m_runs, [&](const auto& entry) {
            return entry.first != fitting && entry.first != tooLarge &&
                   (entry.first > fitting || !std::has_single_bit(static_cast<unsigned>(entry.first)));
        });
        for (int step = 1; step < evenSteps && fitting > 0; ++step)
            runAt(std::max(1, fitting * step / evenSteps));
        for (int size = 2 * tooLarge; size > 0 && size <= largestMicroBatch && m_runs.size() < fewestToFit; size *= 2)
            runAt(size);
        for (auto& [size, run] : m_runs)
            runs.push_back(std::move(run));
    }

private:
    /// Null if that size breaks a rule.
    const Run* runAt(int microBatch)
    {
        if (const auto known = m_runs.find(microBatch); known != m_runs.end())
            return &known->second;
        const double samples = 1.0 * microBatch * m_microBatches * m_scenario.strategy.dp;
        if (samples > maxGlobalBatch)
            return nullptr;
        m_scenario.strategy.microBatch = microBatch;
        m_scenario.workload.globalBatch = static_cast<int>(samples);
        if (!isValid(m_scenario))
            return nullptr;
        Run run = runOf(m_scenario, simulateStep(m_scenario, Detail::TotalsOnly).totals);
        if (run.details && m_memoryLimitBytes && run.peakMemoryBytes > m_memoryLimitBytes)
            run.details->fits = false;
        return &m_runs.emplace(microBatch, std::move(run)).first->second;
    }

    Scenario m_scenario;
    int m_microBatches;
    std::optional<double> m_memoryLimitBytes;
    std::map<int, Run> m_runs;
};

} // namespace

std::vector<int> scalingCountsOf(const Scenario& scenario)
{
    const int own = deviceCount(scenario.cluster);
    if (!canScale(scenario))
        return {own};
    const std::int64_t each = replicaGpus(scenario.strategy);
    std::vector<int> counts{own};
    for (std::int64_t gpus = each; gpus <= std::clamp<std::int64_t>(fewestReplicas * each, own, maxDevices);
         gpus *= 2) {
        if (gpus != own)
            counts.push_back(static_cast<int>(gpus));
    }
    std::ranges::sort(counts);
    return counts;
}

RunTable sweepBatches(const Scenario& scenario, const Sweep& sweep, const std::stop_token& stop)
{
    RunTable table = tableFor(scenario);
    if (sweep.memoryLimitBytes && table.capacityBytes)
        table.headroom = std::max(0.0, 1 - *sweep.memoryLimitBytes / *table.capacityBytes);
    for (const int gpus : sweep.gpus.empty() ? std::vector{deviceCount(scenario.cluster)} : sweep.gpus) {
        Scenario scaled = onGpus(scenario, gpus);
        for (const MemoryMethod options : sweep.methods.empty() ? methodsOf(scenario.workload) : sweep.methods) {
            if (stop.stop_requested())
                break;
            scaled.strategy = withMemoryMethod(scaled.strategy, options, scenario.workload.mode);
            BatchSweep(scaled, microBatchCount(scenario), sweep.memoryLimitBytes).addTo(table.runs);
        }
    }
    return withOwnSource(std::move(table));
}

} // namespace shardscope
