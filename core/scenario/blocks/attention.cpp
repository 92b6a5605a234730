#include "core/scenario/blocks/attention.h"

#include "core/base/ranges.h"
#include "core/scenario/field_kinds.h"

namespace shardscope {

using namespace field_kinds;

namespace {

constexpr int maxCompression = 1 << 12;

Field sinksField(bool& sinks)
{
    return {"sinks", "Sinks", "Each head has a learned score that competes with the keys.", &sinks};
}

Fields withIndexer(Fields fields, Indexer& indexer)
{
    append(fields, Fields{{"top_keys", "Keys read", "Sparse attention reads only so many; 0 for all.",
                           count(indexer.topKeys, 0, maxSequenceLength)},
                          {"index_heads", "Indexer's heads", "They score the keys; 0 to use an earlier layer's choice.",
                           count(indexer.heads, 0, maxHeads)},
                          {"index_size", "Indexer's head size", "It caches so many values for each key.",
                           count(indexer.size, 0, maxHeadSize)}});
    return fields;
}

} // namespace

BlockTraits Attention::traits() const
{
    return {.mixing = causal ? Mixing::Causal : Mixing::Bidirectional,
            .windowTokens = slidingWindow,
            .heads = heads,
            .kvHeads = kvHeads,
            .isChecked = true,
            .features = featuresWhere(
                {{Feature::ChunkedAttention, chunked && slidingWindow > 0},
                 {Feature::OutputGate, gate == OutputGate::Element},
                 {Feature::OtherGate, gate == OutputGate::Head},
                 {Feature::Sinks, sinks},
                 {Feature::WholeQkNorm, queryKeyNorm && wholeQueryKeyNorm},
                 {Feature::OtherValues, keys == KeySource::KeysAreValues || (valueSize > 0 && valueSize != headSize)},
                 {Feature::SharedCache, keys == KeySource::EarlierLayer},
                 {Feature::CrossAttention, keys == KeySource::Tower}})};
}

double Attention::projectedWidth(double ownHeads, double ownKvHeads) const
{
    const int value = valueSize > 0 ? valueSize : headSize;
    const int perKvHead =
        keys == KeySource::EarlierLayer ? 0 : headSize + (keys == KeySource::KeysAreValues ? 0 : value);
    const int gatePerHead = gate == OutputGate::Element ? value : gate == OutputGate::Head ? 1 : 0;
    return ownHeads * (headSize + gatePerHead) + ownKvHeads * perKvHead;
}

std::int64_t Attention::parameters(const Model& model) const
{
    const std::int64_t hidden = model.hidden;
    const auto projected = static_cast<std::int64_t>(projectedWidth(heads, kvHeads));
    const std::int64_t output = std::int64_t{heads} * (valueSize > 0 ? valueSize : headSize);
    const int normedHeads = wholeQueryKeyNorm ? heads + kvHeads : keys == KeySource::EarlierLayer ? 1 : 2;
    return norms * parametersPerNorm(model, hidden) + hidden * (projected + output) + (qkvBias ? projected : 0) +
           (outputBias ? hidden : 0) + (queryKeyNorm ? normedHeads * parametersPerNorm(model, headSize) : 0) +
           (sinks ? heads : 0);
}

Fields Attention::fields()
{
    return {
        {"heads", "Heads", "Query heads. tp must divide them.", count(heads, 1, maxHeads), required},
        {"kv_heads", "Key-value heads", "Fewer than the query heads in grouped-query attention.",
         count(kvHeads, 1, maxHeads), required},
        {"head_size", "Head size", "The width of one head.", count(headSize, 1, maxHeadSize), required},
        {"value_size", "Value size", "The width of one head's value.",
         count(valueSize, 0, maxHeadSize, "As the head size")},
        {"sliding_window", "Sliding window", "How many earlier tokens each token sees; 0 for all.",
         count(slidingWindow, 0, maxSequenceLength)},
        {"chunked", "Chunked", "The window does not slide: the sequence is cut into chunks of that length.", &chunked},
        {"qkv_bias", "QKV bias", "The query, key and value projections have a bias.", &qkvBias},
        {"output_bias", "Output bias", "The output projection has a bias.", &outputBias},
        {"rotary", "Rotary positions", "Queries and keys are rotated by their position.", &rotary},
        {"causal", "Causal", "A token sees only those before it.", &causal},
        {"qk_norm", "Query and key norms", "Each head's queries and keys are normalised.", &queryKeyNorm},
        {"whole_qk_norm", "Norms over all heads", "Those two norms have weights for every head.", &wholeQueryKeyNorm},
        sinksField(sinks),
        {"gate", "Output gate", "A further projection of the input multiplies the output.", choice(gate)},
        {"keys", "Keys and values", "Where they come from.", choice(keys)},
        normCount(norms),
    };
}

BlockTraits LatentAttention::traits() const
{
    return {.mixing = Mixing::Causal,
            .heads = heads,
            .kvHeads = heads,
            .features = featuresWhere({{Feature::Indexer, indexer.topKeys > 0},
                                       {Feature::SharedIndexer, indexer.topKeys > 0 && !indexer.scores()},
                                       {Feature::OtherGate, gated},
                                       {Feature::Sinks, sinks}})};
}

std::int64_t Indexer::parameters(const Model& model, int queryRank, int compression) const
{
    const std::int64_t hidden = model.hidden;
    // Its keys have a LayerNorm, or else a compressor of their own with an RMSNorm.
    const std::int64_t perKeyValue = compression > 1 ? 4 * hidden + 2 * std::int64_t{compression} + 1 : hidden + 2;
    return scores() ? heads * ((queryRank > 0 ? queryRank : hidden) * size + hidden) + size * perKeyValue : 0;
}

std::int64_t LatentAttention::parameters(const Model& model) const
{
    const std::int64_t hidden = model.hidden;
    const std::int64_t latents = queryRank + keyValueRank + rotarySize;
    const std::int64_t queryInputs = queryRank > 0 ? queryRank : hidden;
    const std::int64_t perHead = queryInputs * (keySize + rotarySize) +
                                 std::int64_t{keyValueRank} * (keySize + valueSize) +
                                 (gated ? 2 : 1) * hidden * valueSize + (sinks ? 1 : 0);
    return parametersPerNorm(model, hidden + queryRank + keyValueRank) + hidden * latents + heads * perHead +
           (bias ? latents + hidden : 0) + indexer.parameters(model, queryRank);
}

Fields LatentAttention::fields()
{
    Fields own{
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
        sinksField(sinks),
        {"gated", "Output gate", "A further projection of the input multiplies the output.", &gated},
    };
    return withIndexer(std::move(own), indexer);
}

BlockTraits CompressedAttention::traits() const
{
    return {
        .mixing = Mixing::Causal, .heads = heads, .groups = outputGroups, .features = {Feature::CompressedAttention}};
}

std::int64_t CompressedAttention::parameters(const Model& model) const
{
    const std::int64_t hidden = model.hidden;
    const std::int64_t width = std::int64_t{heads} * headSize;
    const std::int64_t compressor =
        compression > 0 ? std::int64_t{compression} * compressorWidth() / 2 + parametersPerNorm(model, headSize) : 0;
    return parametersPerNorm(model, hidden + queryRank + headSize) +
           hidden * (queryRank + headSize + compressorWidth()) + width * (queryRank + outputRank) +
           hidden * outputGroups * outputRank + heads + compressor + indexer.parameters(model, queryRank, compression);
}

Fields CompressedAttention::fields()
{
    Fields own{
        {"heads", "Heads", "tp must divide them.", count(heads, 1, maxHeads), required},
        {"head_size", "Head size", "The width of a query, and of the one vector that is key and value.",
         count(headSize, 1, maxHeadSize), required},
        {"query_rank", "Query latent", "The width that queries are expanded from.", count(queryRank, 1, maxHidden),
         required},
        {"output_groups", "Output groups", "Each narrows its heads' output. tp must divide them.",
         count(outputGroups, 1, maxHeads), required},
        {"output_rank", "Output latent", "The width that a group narrows to.", count(outputRank, 1, maxHidden),
         required},
        {"sliding_window", "Sliding window", "How many earlier tokens each token sees one by one.",
         count(slidingWindow, 1, maxSequenceLength), required},
        {"compression", "Compression", "So many tokens make one further key; 0 for none.",
         count(compression, 0, maxCompression)},
    };
    return withIndexer(std::move(own), indexer);
}

} // namespace shardscope
