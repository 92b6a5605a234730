#include "core/step/verdict.h"

#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/step/serving_words.h"
#include "core/step/uncertainty.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

/// A loss below this share of the step is not worth naming as the limit.
constexpr double notableShare = 0.1;

std::string memoryVerdict(const Result& result)
{
    const StageSummary& stage = result.stages[result.tightestStage()];
    const MemoryUse largest = stage.memory.largest();
    return fmt::format("Does not fit: stage {}{} needs {}, which is {} too much; the largest part is {} ({}).",
                       stage.label, isMixed(result.scenario.cluster) ? fmt::format(" ({})", stage.device) : "",
                       formatBytes(stage.memory.total()), formatBytes(stage.overshootBytes()),
                       largest == MemoryUse::KvCache ? "the KV cache" : lowercase(labelOf(largest)),
                       formatBytes(stage.memory[largest]));
}

/// Where a stage's compute waited, over a whole step.
struct Waits {
    Duration forTensor{};
    Duration forContext{};
    Duration forExperts{};
    Duration forHost{}; ///< to issue kernels
    Duration forHostUpdate{};
    Duration lookupTraffic{}; ///< all of it, hidden or not
    Duration decoding{};
    Duration slowdown{}; ///< of kernels, by the traffic that runs beside them

    Duration inLayers() const { return forTensor + forContext + forExperts; }
};

/// No other all-to-all runs beside whole layers.
Duration lookupTrafficOf(const Pass& pass)
{
    Duration time{};
    for (const Queue queue : {Queue::Tables, Queue::Data}) {
        for (const QueuedTransfer& transfer : pass.transfers[queue])
            time += queue == Queue::Tables || transfer.operation.kind == TimeCategory::AllToAll ? transfer.time.length()
                                                                                                : Duration::zero();
    }
    return time;
}

/// A layer's wait for its own transfers is put down to the groups in proportion to their traffic.
Waits waitsOf(const Result& result, const StageSummary& device)
{
    const std::span<const Pass> passes = result.passesOf(device);
    const std::vector<int> runs = runCounts(result, device.stage);
    const Strategy& strategy = result.scenario.strategy;
    Waits waits;
    for (std::size_t pass = 0; pass < passes.size(); ++pass) {
        waits.lookupTraffic += runs[pass] * lookupTrafficOf(passes[pass]);
        waits.decoding += passes[pass].kind == PassKind::Decode ? runs[pass] * passes[pass].length : Duration::zero();
        for (const PlacedLayer& layer : passes[pass].layers) {
            const TimedOperations& timed = *layer.operations;
            const Duration wait = runs[pass] * (timed.length - computeTime(timed.busy));
            const Duration traffic = timed.busy.total() - computeTime(timed.busy);
            const auto shareOf = [&](TimeCategory kind) {
                return fromSeconds(toSeconds(wait) * toSeconds(timed.busy[kind]) / std::max(toSeconds(traffic), 1e-9));
            };
            waits.forContext += shareOf(TimeCategory::SendRecv);
            (strategy.ep > 1 || strategy.cp == 1 ? waits.forExperts : waits.forContext) +=
                shareOf(TimeCategory::AllToAll);
            waits.forTensor += wait - shareOf(TimeCategory::SendRecv) - shareOf(TimeCategory::AllToAll);
            waits.forHost += runs[pass] * timed.hostGap;
            waits.slowdown += runs[pass] * layer.slowedBy;
            if (timed.operations.size() == 1 &&
                std::holds_alternative<HostWork>(timed.operations.front().operation.work))
                waits.forHostUpdate += timed.length;
        }
    }
    return waits;
}

std::string describeDataTraffic(const Result& result, const StagePlan& stage)
{
    const bool gathers = std::ranges::any_of(
        allOf<ParameterClass>(), [&](ParameterClass of) { return stage.replicas[of].zero == Zero::Weights; });
    if (!gathers)
        return "data-parallel traffic";
    return fmt::format("{}'s gathers{}", result.scenario.strategy.zero == Zero::Weights ? "ZeRO-3" : "fsdp",
                       result.plan.isForwardOnly ? "" : " and gradient traffic");
}

/// Splits exposed time by its cause. Outside the layers, the embedding's traffic, copies and then sends are exposed at
/// most in full; the rest is data-parallel traffic.
std::string mainExposedTraffic(const Result& result, const Breakdown& bars, const Waits& waits)
{
    const StagePlan& stage = result.plan.stages[bars.stage];
    const Duration outside = bars.overlapped[TimeCategory::ExposedComm] - waits.inLayers();
    const Duration lookups = std::min(outside, waits.lookupTraffic);
    const Duration copies = std::min(outside - lookups, bars.serialized[TimeCategory::HostCopy]);
    const Duration rest = outside - lookups - copies;
    const Duration sends = result.plan.stages.size() == 1 ? Duration::zero()
                           : stage.replicas[ParameterClass::Common].count() > 1
                               ? std::min(rest, bars.serialized[TimeCategory::SendRecv])
                               : rest;
    const NodeGroup& nodes = result.scenario.cluster.groups[stage.layout.nodeGroup];
    const auto over = [&](std::string_view traffic, const Placement& group) {
        const int tier = std::min(group.tier(), nodes.lastTier());
        return tier == 0 ? std::string(traffic) : fmt::format("{} that cross {}s", traffic, nodes.tiers[tier - 1].name);
    };
    const Layout& layout = stage.layout;
    const std::vector<std::pair<Duration, std::string>> causes{
        {waits.forTensor,
         over(layout.sequenceParallel || expertsOf(result.scenario.model) ? "tensor-parallel gathers and scatters"
                                                                          : "tensor-parallel all-reduces",
              layout.tensorGroup)},
        {waits.forContext, over("context-parallel exchanges", layout.contextGroup)},
        {waits.forExperts, over("the experts' all-to-alls", layout.expertGroup)},
        {lookups, "the embedding's traffic"},
        {copies, "copies to and from the host"},
        {rest - sends, describeDataTraffic(result, stage)},
        {sends, "transfers between pipeline stages"},
    };
    return std::ranges::max_element(causes, {}, [](const auto& cause) { return cause.first; })->second;
}

/// Over the GPUs that are not idle.
Duration averageCompute(const Result& result)
{
    double seconds = sumOf(result.devices, [&](const StageSummary& device) {
        return device.gpus * toSeconds(computeTime(result, device));
    });
    return fromSeconds(seconds / (deviceCount(result.scenario.cluster) - result.idleGpus()));
}

std::string timeVerdict(const Result& result, const Breakdown& bars)
{
    const auto shareOf = [&](Duration time) { return toSeconds(time) / toSeconds(result.stepTime()); };
    const double bubble = shareOf(bars.overlapped[TimeCategory::Bubble]);
    const double exposed = shareOf(bars.overlapped[TimeCategory::ExposedComm]);
    const double busiest = shareOf(computeTime(bars.overlapped));
    const double average = shareOf(averageCompute(result));
    const Waits waits = waitsOf(result, result.devices[bars.device]);
    const double otherLosses = std::max({busiest - average, bubble, exposed, notableShare});
    if (shareOf(waits.forHostUpdate) >= std::max(otherLosses, shareOf(waits.forHost))) {
        return fmt::format(
            "Limited by the offloaded optimizer: the GPU waits for the host's update for {} of the step.",
            formatPercent(shareOf(waits.forHostUpdate)));
    }
    if (shareOf(waits.forHost) >= otherLosses) {
        return fmt::format(
            "Limited by the host: kernels are so short that the GPU waits for the next for {} of the step.",
            formatPercent(shareOf(waits.forHost)));
    }
    if (busiest - average >= std::max({bubble, exposed, notableShare})) {
        if (isMixed(result.scenario.cluster))
            return fmt::format(
                "Limited by uneven work: a {} of stage {} computes for {} of the step, the average GPU for {}.",
                result.devices[bars.device].device, bars.stage, formatPercent(busiest), formatPercent(average));
        return fmt::format("Limited by uneven stages: stage {} computes for {} of the step, the average stage for {}.",
                           bars.stage, formatPercent(busiest), formatPercent(average));
    }
    if (shareOf(waits.decoding) - exposed > 0.5) {
        return fmt::format(
            "Limited by decoding, for {} of the step: each new token reads the weights and the KV cache again.",
            formatPercent(shareOf(waits.decoding)));
    }
    if (bubble >= std::max(exposed, notableShare)) {
        return fmt::format(
            "Limited by the pipeline bubble: with {} on {}, even the busiest stage idles for {} of the step.",
            formatCount(result.plan.microBatches, "micro-batch", "micro-batches"),
            formatCount(std::ssize(result.stages), "stage"), formatPercent(bubble));
    }
    if (exposed >= notableShare) {
        return fmt::format("Limited by communication: compute waits for {} of the step, mostly for {}.",
                           formatPercent(exposed), mainExposedTraffic(result, bars, waits));
    }
    if (bars.overlapped.largest() == TimeCategory::Embedding) {
        return fmt::format("Limited by memory bandwidth: embedding lookups take {} of the step.",
                           formatPercent(shareOf(bars.overlapped[TimeCategory::Embedding])));
    }
    const bool recomputes = result.plan.recompute == Recompute::Full && result.scenario.workload.mode == Mode::Train;
    const std::string slowed = shareOf(waits.slowdown) < notableShare / 2
                                   ? ""
                                   : fmt::format(" Traffic that runs beside the kernels slows them by {} of the step.",
                                                 formatPercent(shareOf(waits.slowdown)));
    return fmt::format("Limited by compute: the average GPU works for {} of the step{}.{}",
                       formatPercent(average - shareOf(waits.forHost + waits.forHostUpdate)),
                       recomputes ? ", about a quarter of that recomputing" : "", slowed);
}

std::string describeUnevenWork(const Result& result)
{
    std::string text;
    const auto isSlow = [](const StagePlan& stage) { return stage.layout.slowdown > 1; };
    if (const StagePlan* slow = firstWhere(result.plan.stages, isSlow))
        text = fmt::format(" A GPU of stage {} takes {} times as long, and all others wait for it.",
                           slow - result.plan.stages.data(), formatNumber(slow->layout.slowdown));
    if (hasUnevenLengths(result.scenario) && result.scenario.strategy.dp > 1)
        text += " The figures are of the replica with the longest documents, which the others wait for.";
    return text;
}

/// We do not know how much memory the host has, so the user is told what it takes.
std::string hostNeed(const Result& result)
{
    double nodeBytes = 0;
    for (const StageSummary& device : result.devices) {
        const NodeGroup& nodes =
            result.scenario.cluster.groups[result.plan.stages[device.stage].rankClasses[device.rankClass].ranks.group];
        nodeBytes = std::max(nodeBytes, device.hostBytes * std::min(nodes.devices, nodes.devicesPerNode));
    }
    return nodeBytes > 0 ? fmt::format(" A node needs up to {} of host memory.", formatBytes(nodeBytes)) : "";
}

} // namespace

std::string verdictOn(const Result& result, const Breakdown& bars)
{
    if (result.serving)
        return servingVerdictOn(result, *result.serving, bars);
    const int idle = result.idleGpus();
    const std::string notes =
        hostNeed(result) + (idle > 0 ? fmt::format(" Of the shared micro-batch of {}, no sample goes to {}.",
                                                   result.scenario.strategy.microBatch, formatCount(idle, "GPU"))
                                     : "");
    if (result.totals.memoryShare > 1)
        return memoryVerdict(result) + notes;
    if (!result.fits())
        return "Does not fit: more is offloaded than the host holds." + notes;
    const bool isTight = fitOf(result.totals, spreadOf(result.scenario)) == Fit::Tight;
    return timeVerdict(result, bars) + describeUnevenWork(result) +
           (isTight ? " Memory is tight: a real run may not fit." : "") + notes;
}

} // namespace shardscope
