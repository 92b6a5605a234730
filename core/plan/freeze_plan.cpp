#include "core/plan/freeze_plan.h"

#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/format.h>

namespace shardscope {

FreezePlan::FreezePlan(const Model& model, const Workload& workload)
    : m_mode(workload.mode), m_frozen(workload.frozen), m_adapts(workload.loraRank > 0), m_joinLayer(joinLayerOf(model))
{
    if (m_mode == Mode::Train)
        return;
    m_input = m_output = Trainability::Unvisited;
    m_trainsAnything = false;
    if (m_mode == Mode::Inference)
        return;
    if (!model.input.empty() && !m_frozen.embedding && !m_adapts)
        m_input = Trainability::Trained;
    m_firstTrained = firstTrainedLayer(model);

    const bool sharesFrozenMatrix = m_frozen.embedding && anyBlock(model, &BlockTraits::tiesEmbedding);
    const bool hasWeights =
        std::ranges::any_of(model.output, [&](const Block& block) { return parameterCount(model, block) > 0; });
    if (hasWeights && !m_frozen.head && !m_adapts && !sharesFrozenMatrix)
        m_output = Trainability::Trained;
    else if (needsGradientBefore(maxLayers))
        m_output = Trainability::Frozen;
    m_trainsAnything = m_output != Trainability::Unvisited;
}

bool FreezePlan::isFrozen(int layer, const Block& first) const
{
    if (layer < m_frozen.firstLayers || (m_frozen.fromLayer > 0 && layer >= m_frozen.fromLayer))
        return true;
    const BlockTraits traits = blockTraitsOf(first);
    if (traits.isEndLayer && traits.layerClass != LayerClass::Embedding)
        return m_frozen.head;
    switch (traits.layerClass) {
    case LayerClass::Embedding: return m_frozen.embedding;
    case LayerClass::Mlp: return layer < m_joinLayer ? m_frozen.bottomMlp : m_frozen.topMlp;
    case LayerClass::Transformer: break;
    }
    return m_frozen.transformer;
}

Trainability FreezePlan::ofTunedLayer(int layer, const Block& first) const
{
    if (!isFrozen(layer, first))
        return m_adapts ? Trainability::Adapted : Trainability::Trained;
    // The layers that run beside the tables do not lie between them and the loss.
    const bool leadsToInput = learns(m_input) && layer >= m_joinLayer;
    return leadsToInput || m_firstTrained < layer ? Trainability::Frozen : Trainability::Unvisited;
}

int FreezePlan::firstTrainedLayer(const Model& model) const
{
    int groupStart = 0;
    for (const LayerGroup& group : model.layers) {
        const int candidate = std::max(groupStart, m_frozen.firstLayers);
        groupStart += group.repeat;
        if (candidate < groupStart && !isFrozen(candidate, group.blocks.front()))
            return candidate;
    }
    return maxLayers;
}

std::string describeWeightFormats(const Scenario& scenario)
{
    const Workload& workload = scenario.workload;
    EnumSet<NumberFormat> used{workload.weightFormat, workload.expertFormat};
    forEachBlock(scenario.model, [&](const Block& block, int) {
        const auto* formats = blockTraitsOf(block).formats;
        for (const WeightPart part : allOf<WeightPart>()) {
            const bool isStated = workload.weightFormat != NumberFormat::Auto ||
                                  (part == WeightPart::Experts && workload.expertFormat != NumberFormat::Auto);
            used.insert(formats != nullptr && !isStated ? formats->parts[part] : NumberFormat::Auto);
        }
    });
    std::vector<std::string> labels;
    for (const NumberFormat format : allOf<NumberFormat>()) {
        if (used.contains(format) && !isAnyOf(format, {NumberFormat::Auto, NumberFormat::Bits16}))
            labels.emplace_back(labelOf(format));
    }
    return joined(labels, " and ");
}

std::string describeMode(const Model& model, const Workload& workload)
{
    if (workload.mode == Mode::Train)
        return {};
    if (workload.mode == Mode::Inference && workload.serving.batching == Batching::Continuous)
        return "serving, " + formatCount(workload.newTokens, "new token");
    if (workload.mode == Mode::Inference)
        return isDecoder(model) && workload.newTokens > 0 ? "inference, " + formatCount(workload.newTokens, "new token")
                                                          : "inference";
    const Freezing& frozen = workload.frozen;
    const std::string parts = listed({frozen.embedding ? "embedding" : "", frozen.bottomMlp ? "bottom MLP" : "",
                                      frozen.transformer ? "transformer" : "", frozen.topMlp ? "top MLP" : "",
                                      frozen.firstLayers > 0 ? "first " + formatCount(frozen.firstLayers, "layer") : "",
                                      frozen.fromLayer > 0 ? fmt::format("layers from {}", frozen.fromLayer) : "",
                                      frozen.head ? "head" : ""});
    return fmt::format("fine-tuning{}{}",
                       workload.loraRank > 0 ? fmt::format(" with LoRA rank {}", workload.loraRank) : "",
                       parts.empty() ? "" : fmt::format(" ({} frozen)", parts));
}

} // namespace shardscope
