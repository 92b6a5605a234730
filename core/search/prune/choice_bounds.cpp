#include "core/search/prune/choice_bounds.h"

#include "core/base/ranges.h"

namespace shardscope {

void ChoiceBounds::begin(const Choices& choices)
{
    m_choices = choices;
    m_placedFor.reset();
    m_anyLayers = nullptr;
    m_layers.assign(choices.layerOptions.size(), {});
    m_states.clear();
    m_states.resize(choices.stateOptions.size());
}

void ChoiceBounds::placeStages(const StateOptions& options)
{
    options.applyTo(m_scenario.strategy);
    if (m_placedFor && m_placedFor->zero == options.zero && m_placedFor->shardGroup == options.shardGroup)
        return;
    m_bounds.placeStages();
    if (!m_placedFor)
        m_layouts = m_bounds.layouts();
    m_placedFor = options;
    m_alike = nullptr;
}

const LayerBounds* ChoiceBounds::knownLayers(const LayerOptions& options, std::optional<Backward> backward) const
{
    const KnownLayers* known = firstWhere(m_knownLayers, [&](const KnownLayers& entry) {
        return entry.options == options && entry.backward == backward && entry.layouts == m_layouts;
    });
    return known != nullptr ? &known->bounds : nullptr;
}

const LayerBounds& ChoiceBounds::pricedLayers(const LayerOptions& options, Backward backward)
{
    if (const LayerBounds* known = knownLayers(options, backward))
        return *known;
    options.applyTo(m_scenario.strategy);
    return m_knownLayers.emplace_back(KnownLayers{m_layouts, options, backward, m_bounds.layerBounds(backward)}).bounds;
}

const LayerBounds& ChoiceBounds::layers(int layerOptions, std::optional<Backward> backward)
{
    const LayerBounds*& bounds = m_layers[layerOptions][backward ? static_cast<int>(*backward) + 1 : 0];
    if (bounds != nullptr)
        return *bounds;
    placeStages(m_placedFor.value_or(m_choices.stateOptions.front()));
    const LayerOptions& options = m_choices.layerOptions[layerOptions];
    bounds = backward ? &pricedLayers(options, *backward) : knownLayers(options, {});
    if (bounds == nullptr) {
        LayerBounds any = underAnySchedule(pricedLayers(options, Backward::Whole), m_bounds.kinds());
        bounds = &m_knownLayers.emplace_back(KnownLayers{m_layouts, options, {}, std::move(any)}).bounds;
    }
    m_anyLayers = bounds;
    return *bounds;
}

const StateBounds& ChoiceBounds::state(int stateOptions)
{
    std::optional<StateBounds>& state = m_states[stateOptions];
    if (state)
        return *state;
    placeStages(m_choices.stateOptions[stateOptions]);
    const LayerBounds& layerBounds = m_anyLayers != nullptr ? *m_anyLayers : layers(0);
    m_alike = &state.emplace(m_bounds.stateBounds(layerBounds, m_alike));
    return *m_alike;
}

} // namespace shardscope
