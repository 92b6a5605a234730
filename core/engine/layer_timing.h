#pragma once

#include "core/cost/cost_model.h"
#include "core/engine/lowering.h"
#include "core/engine/stream.h"

#include <deque>
#include <memory>

namespace shardscope {

enum class Detail : std::uint8_t {
    EveryPass,
    TotalsOnly, ///< the same figures sooner, but with no record to read bars or a timeline off
};

/// What compute of that length loses to a transfer that runs beside it for `transferLeft` more.
inline Duration overlapLoss(Duration compute, Duration transferLeft, double slowdown)
{
    if (transferLeft <= Duration::zero())
        return {};
    return fromSeconds(slowdown * std::min(toSeconds(transferLeft), toSeconds(compute) / (1 - slowdown)));
}

struct TimedOperation {
    Operation operation;
    Interval time;
};

/// Operations placed on a layer's compute and transfer streams, from time zero until both have drained. Time lost to
/// the host or to overlap is among them, as other compute.
struct TimedOperations {
    std::vector<TimedOperation> operations; ///< empty where only totals are kept
    Duration length{};
    Duration hostGap{};                ///< the part of it that is spent waiting for the host
    Duration overlapLost{};            ///< what its kernels lose to the transfers beside them
    std::optional<Interval> transfers; ///< from the start of the first to the end of the last

    CategoryTimes busy;
    EnumArray<Wire, Duration> onWire; ///< the transfers' time, by what they cross
};

using SharedOperations = std::shared_ptr<const TimedOperations>;

/// The two lists share the streams and depend on each other in no way: whenever one waits for a transfer, the other
/// computes.
SharedOperations timeOperations(const CostModel& costs, Detail detail, const Operations& operations,
                                const Operations& alongside = {});

struct TimedLayer {
    LayerContext context;
    LayerProgram program;
    SharedOperations forward;
    SharedOperations backward;
    SharedOperations inputGradient; ///< null unless the context splits the backward pass
    SharedOperations weightGradient;
};

/// Lowers and prices each distinct layer of a scenario once, however often it repeats.
class LayerCache {
public:
    explicit LayerCache(const Scenario& scenario, Detail detail = Detail::TotalsOnly)
        : m_scenario(scenario), m_detail(detail)
    {
    }

    /// `blocks` must be part of the scenario's model. The result lives as long as the cache.
    const TimedLayer& layer(std::span<const Block> blocks, const LayerContext& context);

    /// The same layer's work on one new token of each sample.
    const TimedLayer& decoding(std::span<const Block> blocks, LayerContext context);

    /// One layer's forward pass together with another's backward pass.
    const SharedOperations& paired(const TimedLayer& forward, const TimedLayer& backward);

    const CostModel& costs(const Layout& layout) { return *entryFor(layout).costs; }

    /// Lookups scan, so whoever moves on to other layouts should drop the old ones.
    void clear();

private:
    struct LayerEntry {
        std::span<const Block> blocks;
        TimedLayer layer;
    };

    struct PairEntry {
        const TimedLayer* forward;
        const TimedLayer* backward;
        SharedOperations operations;
    };

    struct LayoutEntry {
        Layout layout;
        std::unique_ptr<CostModel> costs;
        std::vector<const LayerEntry*> layers;
    };

    LayoutEntry& entryFor(const Layout& layout);

    const Scenario& m_scenario;
    Detail m_detail;
    std::deque<LayerEntry> m_layers;
    std::deque<PairEntry> m_pairs;
    std::vector<LayoutEntry> m_layouts;
};

} // namespace shardscope
