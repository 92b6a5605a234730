#include "core/engine/serving/pool.h"

#include "core/cost/network.h"

#include <cmath>

namespace shardscope {
namespace {

/// A server runs this step when it starts, and sizes its cache by the memory that is left.
Round fullestRoundOf(const Scenario& scenario)
{
    const double budgetTokens = stepTokensOf(scenario);
    const double decodeTokens = 1 + scenario.workload.serving.draftTokens;
    const double decodes = std::min<double>(scenario.stack.mostRunning, std::floor(budgetTokens / decodeTokens / 2));
    if (scenario.strategy.prefill.gpus > 0)
        return {{.decodes = std::max(1.0, decodes)}};
    return {{.promptTokens = budgetTokens - decodes * decodeTokens, .prompts = 1, .decodes = decodes}};
}

CacheRoom cacheRoomOn(const StageSummary& device, const Stack& stack)
{
    const Footprint& footprint = device.memoryTerms.footprint;
    CacheRoom cache{.stage = device.stage,
                    .usableBytes = stack.memoryShare * device.capacityBytes,
                    .otherBytes = device.memory.total() - device.memory[MemoryUse::KvCache],
                    .weightBytes = device.memory[MemoryUse::Weights],
                    .firstBytes = footprint.cacheBytes,
                    .furtherBytes = footprint.furtherCacheBytes};
    cache.roomBytes = stack.freeMemoryShare * std::max(0.0, cache.usableBytes - cache.otherBytes);
    if (memoryShareOf(cache, stack) <= 1)
        cache.requests = std::min<double>(
            maxConcurrency, 1 + std::floor((cache.roomBytes - cache.firstBytes) / std::max(1.0, cache.furtherBytes)));
    return cache;
}

double cacheBytesOn(const StageSummary& device, double running)
{
    const Footprint& footprint = device.memoryTerms.footprint;
    return std::round(footprint.cacheBytes + (running - 1) * footprint.furtherCacheBytes);
}

/// Each GPU moves its own part, over the fast links if both pools lie within them.
double transferSecondsOf(const Cluster& cluster, double bytes)
{
    double seconds = 0;
    for (const NodeGroup& nodes : cluster.groups) {
        const int network = nodes.networkTier();
        const bool isInside = !isMixed(cluster) && nodes.devices <= nodes.devicesIn(network - 1);
        seconds = std::max(seconds, collectiveSeconds(asCollective({bytes, isInside ? network - 1 : network}), nodes));
    }
    return seconds;
}

} // namespace

double memoryShareOf(const CacheRoom& cache, const Stack& stack)
{
    return (cache.otherBytes + cache.firstBytes / stack.freeMemoryShare) / cache.usableBytes;
}

Pool::Pool(const Scenario& scenario)
    : m_simulator(scenario), m_devices(m_simulator.resultOf(fullestRoundOf(scenario)).devices)
{
    const auto roomOn = [&](const StageSummary& device) { return cacheRoomOn(device, scenario.stack); };
    m_cache = std::ranges::min(mapped(m_devices, roomOn), {}, [&](const CacheRoom& cache) {
        return std::pair(cache.requests, -memoryShareOf(cache, scenario.stack));
    });
}

std::vector<StageSummary> Pool::devicesWith(double running) const
{
    std::vector<StageSummary> devices = m_devices;
    for (StageSummary& device : devices)
        device.memory[MemoryUse::KvCache] = device.memoryTerms.moments[Moment::MostActivations][MemoryUse::KvCache] =
            cacheBytesOn(device, running);
    return devices;
}

double Pool::peakBytesWith(double running) const
{
    double bytes = 0;
    for (const StageSummary& device : m_devices)
        bytes =
            std::max(bytes, device.memory.total() - device.memory[MemoryUse::KvCache] + cacheBytesOn(device, running));
    return bytes;
}

PrefillPoolState prefillPoolStateOf(const Scenario& scenario, const CacheRoom& decoding)
{
    const Scenario own = prefillPoolOf(scenario);
    const Strategy& strategy = own.strategy;
    Pool pool(own);
    const Rhythm alone = rhythmOf(own, 1);
    StepMix onePrompt = alone.steps[StepKind::WithPrompts].mix;
    onePrompt.promptShare = std::min(1.0, 1.0 * strategy.tp / strategy.ep);

    const double held = std::clamp<double>(pool.cache().requests, 1, own.stack.mostRunning);
    const Rhythm full = rhythmOf(own, held);
    const RecurringStep& step = full.steps[StepKind::WithPrompts];
    const Totals totals = pool.totalsOf({step.mix, full.microBatches});
    const double requests = full.arrivals / step.count * full.microBatches * strategy.dp;

    const Workload& workload = scenario.workload;
    const double arrivingBytes = decoding.firstBytes * workload.sequence / (workload.sequence + workload.newTokens - 1);
    const double bytes = std::max(pool.cache().firstBytes, arrivingBytes);
    const double transferSeconds = transferSecondsOf(scenario.cluster, bytes);
    const double replicasPerS = std::min(strategy.dp / transferSecondsOf(scenario.cluster, pool.cache().firstBytes),
                                         scenario.strategy.dp / transferSecondsOf(scenario.cluster, arrivingBytes));
    return {.promptSeconds = alone.chunks * toSeconds(pool.totalsOf({onePrompt}).stepTime),
            .mostRequestsPerS = requests / toSeconds(totals.stepTime),
            .flopsPerRequest = totals.modelFlops / requests,
            .transferBytes = bytes,
            .transferSeconds = transferSeconds,
            .mostTransfersPerS = replicasPerS,
            .peakMemoryBytes = pool.peakBytesWith(std::max(1.0, step.mix.prompts * full.microBatches)),
            .cache = pool.cache()};
}

} // namespace shardscope
