#include "core/scenario/model.h"

#include <cmath>

namespace shardscope {

int layerCount(const Model& model)
{
    int count = 0;
    for (const LayerGroup& group : model.layers)
        count += group.repeat;
    return count;
}

LayerClass classOf(const Block& block)
{
    const auto* profiled = std::get_if<Profiled>(&block);
    if (std::holds_alternative<Embedding>(block) || std::holds_alternative<PatchEmbedding>(block) ||
        std::holds_alternative<EmbeddingTables>(block) ||
        (profiled != nullptr && profiled->role == ProfiledRole::Embedding))
        return LayerClass::Embedding;
    return std::holds_alternative<Dense>(block) || std::holds_alternative<SquaredError>(block)
               ? LayerClass::Mlp
               : LayerClass::Transformer;
}

bool hasClass(const Model& model, LayerClass layers)
{
    if (layers == LayerClass::Embedding)
        return !model.input.empty() && classOf(model.input.front()) == layers;
    return std::ranges::any_of(model.layers,
                               [layers](const LayerGroup& group) { return classOf(group.blocks.front()) == layers; });
}

LayerClass mainClassOf(const Model& model)
{
    return hasClass(model, LayerClass::Transformer) ? LayerClass::Transformer : LayerClass::Mlp;
}

bool hasTables(const Model& model)
{
    return !model.input.empty() && std::holds_alternative<EmbeddingTables>(model.input.front());
}

int joinLayerOf(const Model& model)
{
    int layer = 0;
    for (const LayerGroup& group : model.layers) {
        if (group.joinsTables)
            return hasTables(model) ? layer : 0;
        layer += group.repeat;
    }
    return 0;
}

bool isDecoder(const Model& model)
{
    const auto* attention = findBlock<Attention>(model);
    return findBlock<Head>(model) != nullptr &&
           (attention != nullptr ? attention->causal : findBlock<LatentAttention>(model) != nullptr);
}

std::optional<Experts> expertsOf(const Model& model, const Block& block)
{
    if (const auto* dense = std::get_if<Dense>(&block); dense != nullptr && dense->experts > 1)
        return Experts{.count = dense->experts,
                       .perToken = dense->perToken,
                       .inner = widthsOf(model, block).inputs,
                       .sharedInner = 0,
                       .gated = false};
    const auto* experts = std::get_if<Experts>(&block);
    return experts != nullptr ? std::optional(*experts) : std::nullopt;
}

std::optional<Experts> expertsOf(const Model& model)
{
    std::optional<Experts> first;
    forEachBlock(model, [&](const Block& block, int) { first = first ? first : expertsOf(model, block); });
    return first;
}

Widths widthsOf(const Model& model, const Block& block)
{
    const auto* dense = std::get_if<Dense>(&block);
    if (dense == nullptr)
        return {model.hidden, model.hidden, std::holds_alternative<EmbeddingTables>(block)};
    const int inputs = dense->inputs > 0 ? dense->inputs : model.hidden;
    return {inputs, dense->outputs > 0 ? dense->outputs : inputs, dense->perSample};
}

namespace {

struct ParameterCounter {
    const Model& model;
    std::int64_t hidden = model.hidden;
    std::int64_t norm = parametersPerNorm(model, hidden);

    std::int64_t operator()(const Embedding& embedding) const
    {
        return hidden * (model.vocabulary + embedding.learnedPositions + embedding.tokenTypes) +
               (embedding.norm ? norm : 0);
    }

    std::int64_t operator()(const PatchEmbedding& patches) const
    {
        constexpr int biasAndClassToken = 2;
        return hidden * (patches.patchValues + patches.positions + biasAndClassToken);
    }

    std::int64_t operator()(const Attention& attention) const
    {
        const std::int64_t query = std::int64_t{attention.heads} * attention.headSize;
        const std::int64_t qkv = query + 2 * std::int64_t{attention.kvHeads} * attention.headSize;
        return attention.norms * norm + hidden * (qkv + query) + (attention.qkvBias ? qkv : 0) +
               (attention.outputBias ? hidden : 0) +
               (attention.queryKeyNorm ? 2 * parametersPerNorm(model, attention.headSize) : 0);
    }

    std::int64_t operator()(const LatentAttention& attention) const
    {
        const std::int64_t heads = attention.heads;
        const std::int64_t latents = attention.queryRank + attention.keyValueRank + attention.rotarySize;
        const std::int64_t queryInputs = attention.queryRank > 0 ? attention.queryRank : hidden;
        return norm + hidden * latents + parametersPerNorm(model, attention.queryRank + attention.keyValueRank) +
               heads * queryInputs * (attention.keySize + attention.rotarySize) +
               heads * attention.keyValueRank * (attention.keySize + attention.valueSize) +
               heads * attention.valueSize * hidden + (attention.bias ? latents + hidden : 0);
    }

    std::int64_t operator()(const FeedForward& mlp) const
    {
        const std::int64_t up = std::int64_t{mlp.inner} * (mlp.gated ? 2 : 1);
        return mlp.norms * norm + hidden * (up + mlp.inner) + (mlp.bias ? up + hidden : 0);
    }

    std::int64_t operator()(const Experts& experts) const
    {
        const std::int64_t router = hidden * experts.count;
        const std::int64_t shared = hidden * experts.sharedInner * (experts.gated ? 3 : 2);
        return norm + router + shared + experts.count * parametersPerExpert(model, experts);
    }

    std::int64_t operator()(const Head& head) const
    {
        return norm + (head.tied ? 0 : hidden * model.vocabulary) +
               (head.transform ? hidden * (hidden + 1) + model.vocabulary : 0);
    }

    std::int64_t operator()(const Classifier& classifier) const
    {
        return (classifier.norm ? norm : 0) + (hidden + 1) * (classifier.classes + (classifier.pooler ? hidden : 0));
    }

    std::int64_t operator()(const EmbeddingTables& tables) const
    {
        return std::int64_t{tables.tables} * tables.rows * tables.width;
    }

    std::int64_t operator()(const Dense& dense) const
    {
        const Widths widths = widthsOf(model, dense);
        const std::int64_t router = dense.experts > 1 ? 1 : 0;
        return std::int64_t{widths.inputs} * dense.experts * (widths.outputs + router);
    }

    std::int64_t operator()(const SquaredError&) const { return 0; }
    std::int64_t operator()(const Profiled& layer) const
    {
        return std::llround(layer.parameterBytes / profiledBytesPerParameter);
    }
};

} // namespace

std::int64_t parameterCount(const Model& model, const Block& block)
{
    return std::visit(ParameterCounter{model}, block);
}

std::int64_t activeParameterCount(const Model& model)
{
    std::int64_t count = parameterCount(model);
    forEachBlock(model, [&](const Block& block, int repeat) {
        if (const auto* experts = std::get_if<Experts>(&block))
            count -= parametersPerExpert(model, *experts) * repeat * (experts->count - experts->perToken);
        if (const auto* profiled = std::get_if<Profiled>(&block))
            count -= repeat *
                     std::llround((1 - profiled->activeShare) * profiled->parameterBytes / profiledBytesPerParameter);
        if (const auto* dense = std::get_if<Dense>(&block)) {
            const Widths widths = widthsOf(model, block);
            count -= std::int64_t{widths.inputs} * widths.outputs * repeat * (dense->experts - dense->perToken);
        }
    });
    return count;
}

std::int64_t parametersPerExpert(const Model& model, const Experts& experts)
{
    return std::int64_t{model.hidden} * experts.inner * (experts.gated ? 3 : 2);
}

std::int64_t parametersPerNorm(const Model& model, std::int64_t width)
{
    return model.norm == Norm::Layer ? 2 * width : width;
}

double mostImbalance(const Experts& experts, int ep)
{
    return ep * std::min(1.0, std::ceil(static_cast<double>(experts.count) / ep) / experts.perToken);
}

std::vector<double> profiledParameterBytes(const Model& model)
{
    std::vector<double> bytes(layerCount(model));
    forEachBlock(model, [&](const Block& block, int) {
        if (const auto* profiled = std::get_if<Profiled>(&block))
            bytes[profiled->row] = profiled->parameterBytes;
    });
    return bytes;
}

void setProfiledLayers(Model& model, std::span<const double> parameterBytes, double activeShare)
{
    const auto rows = static_cast<int>(parameterBytes.size());
    model.layers.clear();
    for (int row = 0; row < rows; ++row) {
        const ProfiledRole role = profiledRoleOf(row, rows);
        model.layers.push_back(
            {1, {Profiled{row, role, parameterBytes[row], role == ProfiledRole::Body ? activeShare : 1}}});
    }
}

double profiledActiveShare(const Model& model)
{
    double share = 1;
    forEachBlock(model, [&](const Block& block, int) {
        if (const auto* profiled = std::get_if<Profiled>(&block))
            share = std::min(share, profiled->activeShare);
    });
    return share;
}

void appendLayer(Model& model, std::vector<Block> blocks)
{
    if (!model.layers.empty() && model.layers.back().blocks == blocks)
        ++model.layers.back().repeat;
    else
        model.layers.push_back({1, std::move(blocks)});
}

std::int64_t parameterCount(const Model& model)
{
    std::int64_t count = 0;
    forEachBlock(model, [&](const Block& block, int repeat) { count += repeat * parameterCount(model, block); });
    return count;
}

} // namespace shardscope
