#pragma once

#include "core/engine/memory.h"
#include "core/engine/stage.h"
#include "core/search/prune/schedule_summary.h"

namespace shardscope {

// A lower bound is a figure that the simulator's cannot be below. It serves only to leave strategies out of a search
// and is never shown. It is made from the engine's own prices, and where stages differ it takes the least of each.

/// Of one kind of layer, under some LayerOptions.
struct LayerBound {
    double forwardSeconds = 0;
    double backwardSeconds = 0;
    double weightGradientSeconds = 0; ///< zero if it is part of the backward pass
    double pairedShare = 1;           ///< what is left of these three in a paired pass
    double computeSeconds = 0;        ///< this and the next are what the two passes keep each stream busy for
    double transferSeconds = 0;
    double activationCopySeconds = 0;
    double lagSeconds = 0; ///< behind the slowest device, for each micro-batch
    LayerProgram program;  ///< its figures, without operations
};

using LayerBounds = std::vector<LayerBound>;

/// For a micro-batch that is `share` of the one that was priced.
LayerBounds scaled(LayerBounds layers, double share);

/// With only the time of the busier stream, which no way of splitting or pairing the passes can beat.
LayerBounds underAnySchedule(LayerBounds layers, const LayerKinds& kinds);

/// Of one kind of layer, under some StateOptions.
struct TrafficBound {
    double gatherSeconds = 0;     ///< in each pass
    double weightCopySeconds = 0; ///< in each pass
    double scatterSeconds = 0;    ///< for each micro-batch
    double reduceSeconds = 0;     ///< for the last one
    double fetchedWeightBytes = 0;
    double unscatteredGradientBytes = 0;
};

struct StateBounds {
    Plan plan; ///< with one stage for each way that they are placed
    std::vector<const CostModel*> costs;
    std::vector<TrafficBound> traffic;
    double overlapSlowdown = 0;
    double sendSeconds = 0;
    double passStartSeconds = 0;
    double meanUpdateSeconds = 0;
    double mostHostBytes = 0;
    /// The state of a stage with so many layers, as far as it has been asked for.
    mutable std::vector<std::pair<KindCounts, StageMemory>> knownState{};
};

/// Less what holds only for the size and the count of micro-batches that it was priced at.
StateBounds forAnyMicroBatch(StateBounds state, const Scenario& scenario);

/// Whether a micro-batch that is k times as large is sure to take at most k times the time and the memory.
bool pricesScale(const Scenario& scenario);

// Both must hold for a search to be pruned. Each says no where a setting is in use that the lower bounds were not
// written for.

/// Whether lower bounds describe the scenario's model, workload and options, for strategies without layer classes.
bool boundsHoldFor(const Scenario& scenario);
bool boundsHoldFor(Stack stack);

class LowerBounds {
public:
    /// It refers to both. Each call goes by the scenario's strategy at that moment.
    LowerBounds(const Scenario& scenario, LayerCache& cache)
        : m_scenario(scenario), m_cache(cache), m_kinds(scenario.model, FreezePlan(scenario.model, scenario.workload))
    {
    }

    const LayerKinds& kinds() const { return m_kinds; }

    /// To be called when the degrees, ZeRO or the shard group have changed.
    void placeStages();
    /// All that the layers' prices depend on, besides their memory options.
    std::vector<Layout> layouts() const;

    // These last until the cache is cleared.
    LayerBounds layerBounds(Backward backward);
    /// `alike`, if not null, differs only in what it offloads.
    StateBounds stateBounds(std::span<const LayerBound> layers, const StateBounds* alike);

    /// Infinite if the host is certain to overflow. It stops looking once it has `enoughBytes`.
    double memoryBytes(const ScheduleSummary& summary, std::span<const LayerBound> layers, const StateBounds& state,
                       double enoughBytes = std::numeric_limits<double>::infinity()) const;

    /// Up to the end of the last pass and its traffic. It stops looking once it has `enoughSeconds`.
    double passSeconds(const ScheduleSummary& summary, std::span<const LayerBound> layers, const StateBounds& state,
                       double enoughSeconds = std::numeric_limits<double>::infinity()) const;

    /// From there to the end of the step. For an average schedule summary it is far cheaper.
    double updateSeconds(const ScheduleSummary& summary, std::span<const LayerBound> layers,
                         const StateBounds& state) const;

    /// Of a whole step, for an average schedule summary.
    double meanSeconds(const ScheduleSummary& average, std::span<const LayerBound> layers,
                       const StateBounds& state) const
    {
        return passSeconds(average, layers, state) + updateSeconds(average, layers, state);
    }

private:
    double shareLeftByPairing(std::span<const TimedLayer* const> body);
    StageContext stageContextOf(const StateBounds& state, std::size_t stage) const;
    const StageMemory& stateHeldBy(const KindCounts& counts, std::span<const LayerBound> layers,
                                   const StateBounds& state) const;

    const Scenario& m_scenario;
    LayerCache& m_cache;
    LayerKinds m_kinds;
    Plan m_whole;
    Plan m_plan; ///< with one stage for each way that they are placed
};

} // namespace shardscope
