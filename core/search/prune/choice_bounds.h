#pragma once

#include "core/search/candidates.h"
#include "core/search/prune/lower_bounds.h"

#include <deque>

namespace shardscope {

/// Works out the lower bounds of each choice of memory options when they are first asked for.
class ChoiceBounds {
public:
    /// It refers to both, and leaves the scenario's memory options changed.
    ChoiceBounds(Scenario& scenario, LayerCache& cache) : m_scenario(scenario), m_bounds(scenario, cache) {}

    const LowerBounds& bounds() const { return m_bounds; }

    /// To be called whenever the cache is cleared.
    void forgetLayers() { m_knownLayers.clear(); }

    /// For the scenario's degrees and micro-batch, which must stay as they are. So must `choices`.
    void begin(const Choices& choices);

    /// With no `backward`, they hold under any schedule. They last until the layers are forgotten.
    const LayerBounds& layers(int layerOptions, std::optional<Backward> backward = {});
    /// They last until the next begin.
    const StateBounds& state(int stateOptions);

private:
    /// Other values of pp mostly run a layer in the same way.
    struct KnownLayers {
        std::vector<Layout> layouts;
        LayerOptions options;
        std::optional<Backward> backward;
        LayerBounds bounds;
    };

    void placeStages(const StateOptions& options);
    /// For the stages as they are placed.
    const LayerBounds* knownLayers(const LayerOptions& options, std::optional<Backward> backward) const;
    const LayerBounds& pricedLayers(const LayerOptions& options, Backward backward);

    Scenario& m_scenario;
    LowerBounds m_bounds;
    std::deque<KnownLayers> m_knownLayers;

    Choices m_choices;
    std::optional<StateOptions> m_placedFor;
    std::vector<Layout> m_layouts;
    std::vector<std::array<const LayerBounds*, enumCount<Backward> + 1>> m_layers;
    std::vector<std::optional<StateBounds>> m_states;
    const LayerBounds* m_anyLayers = nullptr; ///< for their parameters, which no option changes
    const StateBounds* m_alike = nullptr;     ///< the latest for the stages as they are placed
};

} // namespace shardscope
