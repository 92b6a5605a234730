#include "core/base/ranges.h"
#include "core/search/prune/least.h"
#include "core/search/prune/lower_bounds.h"

namespace shardscope {
namespace {

/// Of memory that a layer needs only for a while.
struct LayerNeed {
    double mostBytes = 0;
    double leastBodyBytes = unknown;

    void add(double bytes, bool isBody)
    {
        mostBytes = std::max(mostBytes, bytes);
        lower(leastBodyBytes, isBody ? bytes : unknown);
    }
};

} // namespace

const StageMemory& LowerBounds::stateHeldBy(const KindCounts& counts, std::span<const LayerBound> layers,
                                            const StateBounds& state) const
{
    if (const auto* known = firstWhere(state.knownState, [&](const auto& entry) { return entry.first == counts; }))
        return known->second;
    Footprint footprint;
    for (std::size_t kind = 0; kind < layers.size(); ++kind)
        footprint.addState(layers[kind].program.state, counts[kind]);
    return state.knownState.emplace_back(counts, stateOf(stageContextOf(state, 0), footprint)).second;
}

double LowerBounds::memoryBytes(const ScheduleSummary& summary, std::span<const LayerBound> layers,
                                const StateBounds& state, double enoughBytes) const
{
    const StageContext stage = stageContextOf(state, 0);
    double peakBytes = 0;
    Footprint footprint;
    for (const StageDemand& load : summary.loads) {
        Stored held;
        footprint.workingLogitBytes = footprint.reusableLogitBytes = 0;
        LayerNeed working;
        LayerNeed offloaded;
        LayerNeed fetched;
        LayerNeed gradients;
        for (std::size_t kind = 0; kind < layers.size(); ++kind) {
            if (load.layers[kind] == 0)
                continue;
            const LayerProgram& program = layers[kind].program;
            const bool isBody = m_kinds.all()[kind].isBody;
            const Stored stored = storedBy(program, isBody && state.plan.offload.activations);
            held.add(stored, load.held[kind]);
            footprint.workingLogitBytes += load.layers[kind] * program.workingLogitBytes;
            footprint.reusableLogitBytes += load.isOneChunk ? load.layers[kind] * program.keptLogitBytes : 0;
            working.add(program.workingBytes, isBody);
            offloaded.add(stored.offloadedBytes, isBody);
            fetched.add(state.traffic[kind].fetchedWeightBytes, isBody);
            gradients.add(state.traffic[kind].unscatteredGradientBytes, isBody);
        }
        const auto bytesOf = [&](const LayerNeed& need, double neighbours) {
            return std::max(
                summary.isAverage ? 0 : need.mostBytes,
                need.leastBodyBytes == unknown ? 0 : std::min(neighbours, load.longestChunk) * need.leastBodyBytes);
        };
        footprint.workingBytes = bytesOf(working, 1);
        footprint.awaitingOffloadBytes = bytesOf(offloaded, layersAwaitingOffload);
        footprint.fetchedWeightBytes = bytesOf(fetched, 1 + m_scenario.stack.prefetchLayers);
        footprint.layerGradientBytes = bytesOf(gradients, 1);
        footprint.chunkGradientBytes = bytesOf(gradients, maxLayers);
        const StageMemory& lasting = stateHeldBy(load.layers, layers, state);
        if (lasting.hostBytes + held.offloadedBytes > state.mostHostBytes)
            return unknown;
        peakBytes = std::max(peakBytes, atMostActivations(stage, footprint, held, lasting.device).total());
        if (state.plan.freesGradients)
            peakBytes = std::max(peakBytes, lasting.device.total());
        if (peakBytes >= enoughBytes)
            break;
    }
    return peakBytes;
}

} // namespace shardscope
