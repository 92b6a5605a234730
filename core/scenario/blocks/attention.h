#pragma once

#include "core/scenario/blocks/block_traits.h"

namespace shardscope {

/// What multiplies the attention's output before its projection.
enum class OutputGate : std::uint8_t { None, Element, Head };

constexpr auto namesOf(OutputGate)
{
    return std::to_array<EnumName>({{"none", "None"}, {"element", "For each element"}, {"head", "For each head"}});
}

/// Where a layer's keys and values come from.
enum class KeySource : std::uint8_t {
    Own,
    KeysAreValues, ///< one projection makes both
    EarlierLayer,
    Tower, ///< a vision or audio tower, which is left out, so that there are none
};

constexpr auto namesOf(KeySource)
{
    return std::to_array<EnumName>({{"own", "Its own"},
                                    {"keys_are_values", "One projection for both"},
                                    {"earlier_layer", "An earlier layer"},
                                    {"tower", "A tower"}});
}

/// Norms, self-attention and the residual sum.
struct Attention {
    static constexpr EnumName name{"attention", "Attention"};

    int heads = 1;
    int kvHeads = 1;
    int headSize = 1;
    int slidingWindow = 0; ///< 0: no limit
    bool qkvBias = false;
    bool outputBias = false;
    bool rotary = true;
    bool causal = true;
    bool queryKeyNorm = false;
    int norms = 1;
    int valueSize = 0;              ///< 0: as the head size
    bool chunked = false;           ///< the window does not slide, but starts afresh
    bool wholeQueryKeyNorm = false; ///< those norms have a weight for each head
    bool sinks = false;
    OutputGate gate = OutputGate::None;
    KeySource keys = KeySource::Own;

    /// What the block projects its input to, on a device that has so many of the heads.
    double projectedWidth(double ownHeads, double ownKvHeads) const;

    BlockTraits traits() const;
    std::int64_t parameters(const Model& model) const;
    std::vector<Field> fields();
    bool operator==(const Attention&) const = default;
};

/// Scores every earlier key cheaply, so that attention need read only the best (DeepSeek-V3.2, arXiv 2512.02556).
struct Indexer {
    int topKeys = 0; ///< 0: attention is dense
    int heads = 0;   ///< 0: an earlier layer's choice is used
    int size = 0;

    bool scores() const { return topKeys > 0 && heads > 0; }
    /// `compression` is the tokens that make one key.
    std::int64_t parameters(const Model& model, int queryRank, int compression = 1) const;
    bool operator==(const Indexer&) const = default;
};

/// Causal attention whose queries, keys and values are expanded from narrow latents (DeepSeek-V2, arXiv 2405.04434).
struct LatentAttention {
    static constexpr EnumName name{"latent_attention", "Latent attention"};

    int heads = 1;
    int queryRank = 0; ///< 0: queries are projected directly
    int keyValueRank = 1;
    int keySize = 1; ///< of a head, without the rotary part
    int rotarySize = 0;
    int valueSize = 1;
    bool bias = false; ///< on the projections down to the latents, and on the output
    bool sinks = false;
    bool gated = false;
    Indexer indexer{};

    BlockTraits traits() const;
    std::int64_t parameters(const Model& model) const;
    std::vector<Field> fields();
    bool operator==(const LatentAttention&) const = default;
};

/// DeepSeek-V4's attention. All heads share one vector as key and value. They see a short window of those, and before
/// it one that sums up each run of `compression` tokens.
struct CompressedAttention {
    static constexpr EnumName name{"compressed_attention", "Compressed attention"};

    int heads = 1;
    int headSize = 1;
    int queryRank = 1;
    int outputGroups = 1;
    int outputRank = 1; ///< of each group
    int slidingWindow = 1;
    int compression = 0; ///< 0: it has only the window
    Indexer indexer{};

    /// The compressor projects a value and a gate, and where runs overlap, as with an indexer, two of each.
    int compressorWidth() const { return compression == 0 ? 0 : (indexer.scores() ? 4 : 2) * headSize; }

    BlockTraits traits() const;
    std::int64_t parameters(const Model& model) const;
    std::vector<Field> fields();
    bool operator==(const CompressedAttention&) const = default;
};

} // namespace shardscope
