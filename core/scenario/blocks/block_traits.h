#pragma once

#include "core/base/enums.h"

#include <utility>
#include <vector>

namespace shardscope {

struct Field;
struct Model;
struct WeightFormats;

/// The kinds of layer that can each have a strategy of their own.
enum class LayerClass : std::uint8_t { Embedding, Mlp, Transformer };

constexpr auto namesOf(LayerClass)
{
    return std::to_array<EnumName>({{"embedding", "Embedding"}, {"mlp", "MLP"}, {"transformer", "Transformer"}});
}

/// Which other tokens of a sample a token sees in a block.
enum class Mixing : std::uint8_t { None, Causal, Bidirectional };

/// What a block may have beyond those of GPT, Llama, Mixtral and DeepSeek-V3. Each trainer lists the ones that it has.
enum class Feature : std::uint8_t {
    GatedDelta,
    KimiDelta,
    Lightning,
    Mamba1,
    Mamba2,
    ShortConvolution,
    Indexer,
    SharedIndexer,
    CompressedAttention,
    ChunkedAttention,
    OutputGate,
    OtherGate,
    Sinks,
    WholeQkNorm,
    OtherValues,
    SharedCache,
    CrossAttention,
    Parallel,
    LatentExperts,
    SharedExpertGate,
    HyperConnections,
    LayerEmbeddings,
    Vectors,
    LogitBias,
};

constexpr auto namesOf(Feature)
{
    return std::to_array<EnumName>({
        {"gated_delta", "linear attention by the gated delta rule"},
        {"kimi_delta", "Kimi's delta attention"},
        {"lightning", "lightning attention"},
        {"mamba1", "Mamba-1 layers"},
        {"mamba2", "Mamba-2 layers"},
        {"short_convolution", "short convolutions"},
        {"indexer", "sparse attention with an indexer"},
        {"shared_indexer", "layers that share an indexer"},
        {"compressed_attention", "compressed attention"},
        {"chunked_attention", "chunked attention"},
        {"output_gate", "gates on the attention's output"},
        {"other_gate", "gates by head or on latent attention"},
        {"sinks", "attention sinks"},
        {"whole_qk_norm", "query and key norms over all heads"},
        {"other_values", "values that are the keys or of another size"},
        {"shared_cache", "layers that share a cache"},
        {"cross_attention", "cross-attention"},
        {"parallel", "blocks that run side by side"},
        {"latent_experts", "experts in a latent width"},
        {"shared_expert_gate", "gates on the shared experts"},
        {"hyper_connections", "hyper-connections"},
        {"layer_embeddings", "embeddings in each layer"},
        {"vectors", "further norms and scales in a layer"},
        {"logit_bias", "biases on the logits"},
    });
}

using Features = EnumSet<Feature>;

/// Those whose condition holds.
constexpr Features featuresWhere(std::initializer_list<std::pair<Feature, bool>> conditions)
{
    Features features;
    for (const auto& [feature, holds] : conditions) {
        if (holds)
            features.insert(feature);
    }
    return features;
}

/// What the rest of the program asks of a block, so that it need not know the block's type.
struct BlockTraits {
    LayerClass layerClass = LayerClass::Transformer;
    Mixing mixing = Mixing::None;
    int windowTokens = 0; ///< 0: no limit
    /// It carries a state along the sequence in place of a cache, so cp must split its heads.
    bool isRecurrent = false;

    // What tp and ep must divide. Each is 0 where the block has none.
    int heads = 0;
    int kvHeads = 0;
    int groups = 0; ///< of heads that share weights which are never copied
    int mlpWidth = 0;
    int experts = 0;
    int expertsPerToken = 0;

    // The vectors that go in and come out.
    int inputs = 0;         ///< 0: the model's hidden size
    int outputs = 0;        ///< 0: as many as go in
    bool perSample = false; ///< there is one for each sample, not for each token
    int streams = 1;        ///< of the residual, which all go on to the next layer

    bool splitsWidth = false; ///< tp cuts the vectors themselves
    bool readsImages = false;
    bool makesLogits = false;
    bool tiesEmbedding = false;

    double pooledValues = 0;                ///< that its embedding tables give for each sample
    const WeightFormats* formats = nullptr; ///< in which its layer's weights are stored, if it says so

    /// It stands for the embedding or the head, though the model lists it as a layer.
    bool isEndLayer = false;

    /// The measured runs have such blocks. Any other is named among what was not checked.
    bool isChecked = false;
    Features features{};
};

} // namespace shardscope
