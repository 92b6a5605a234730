#include "core/scenario/blocks/attention.h"

#include "core/scenario/field_kinds.h"

namespace shardscope {

using namespace field_kinds;

BlockTraits Attention::traits() const
{
    return {.mixing = causal ? Mixing::Causal : Mixing::Bidirectional,
            .windowTokens = slidingWindow,
            .heads = heads,
            .kvHeads = kvHeads,
            .isChecked = true};
}

std::int64_t Attention::parameters(const Model& model) const
{
    const std::int64_t hidden = model.hidden;
    const std::int64_t query = std::int64_t{heads} * headSize;
    const std::int64_t qkv = query + 2 * std::int64_t{kvHeads} * headSize;
    return norms * parametersPerNorm(model, hidden) + hidden * (qkv + query) + (qkvBias ? qkv : 0) +
           (outputBias ? hidden : 0) + (queryKeyNorm ? 2 * parametersPerNorm(model, headSize) : 0);
}

Fields Attention::fields()
{
    return {
        {"heads", "Heads", "Query heads. tp must divide them.", count(heads, 1, maxHeads), required},
        {"kv_heads", "Key-value heads", "Fewer than the query heads in grouped-query attention.",
         count(kvHeads, 1, maxHeads), required},
        {"head_size", "Head size", "The width of one head.", count(headSize, 1, maxHeadSize), required},
        {"sliding_window", "Sliding window", "How many earlier tokens each token sees; 0 for all.",
         count(slidingWindow, 0, maxSequenceLength)},
        {"qkv_bias", "QKV bias", "The query, key and value projections have a bias.", &qkvBias},
        {"output_bias", "Output bias", "The output projection has a bias.", &outputBias},
        {"rotary", "Rotary positions", "Queries and keys are rotated by their position.", &rotary},
        {"causal", "Causal", "A token sees only those before it.", &causal},
        {"qk_norm", "Query and key norms", "Each head's queries and keys are normalised.", &queryKeyNorm},
        normCount(norms),
    };
}

BlockTraits LatentAttention::traits() const
{
    return {.mixing = Mixing::Causal, .heads = heads, .kvHeads = heads};
}

std::int64_t LatentAttention::parameters(const Model& model) const
{
    const std::int64_t hidden = model.hidden;
    const std::int64_t latents = queryRank + keyValueRank + rotarySize;
    const std::int64_t queryInputs = queryRank > 0 ? queryRank : hidden;
    const std::int64_t perHead =
        queryInputs * (keySize + rotarySize) + std::int64_t{keyValueRank} * (keySize + valueSize) + valueSize * hidden;
    return parametersPerNorm(model, hidden + queryRank + keyValueRank) + hidden * latents + heads * perHead +
           (bias ? latents + hidden : 0);
}

Fields LatentAttention::fields()
{
    return {
        {"heads", "Heads", "tp must divide them.", count(heads, 1, maxHeads), required},
        {"query_rank", "Query latent", "The width that queries are expanded from; 0 to project them directly.",
         count(queryRank, 0, maxHidden)},
        {"kv_rank", "Key-value latent", "The width that keys and values are expanded from.",
         count(keyValueRank, 1, maxHidden), required},
        {"key_size", "Key size", "The width of one head's key, without its rotary part.",
         count(keySize, 1, maxHeadSize), required},
        {"rotary_size", "Rotary size", "The part of a key that carries the position.",
         count(rotarySize, 0, maxHeadSize)},
        {"value_size", "Value size", "The width of one head's value.", count(valueSize, 1, maxHeadSize), required},
        {"bias", "Bias", "The projections to the latents and the output projection have a bias.", &bias},
    };
}

} // namespace shardscope
