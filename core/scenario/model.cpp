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

    std::int64_t operator()(const Dense&) const { return hidden * hidden; }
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
