#pragma once

#include "core/scenario/blocks/block_traits.h"

namespace shardscope {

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

    BlockTraits traits() const;
    std::int64_t parameters(const Model& model) const;
    std::vector<Field> fields();
    bool operator==(const Attention&) const = default;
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

    BlockTraits traits() const;
    std::int64_t parameters(const Model& model) const;
    std::vector<Field> fields();
    bool operator==(const LatentAttention&) const = default;
};

} // namespace shardscope
