#pragma once

#include "core/scenario/blocks/block_traits.h"

namespace shardscope {

// Each is a norm, a mixer that carries a state of fixed size along the sequence, and the residual sum.

enum class LinearRule : std::uint8_t {
    GatedDelta, ///< one decay for each head (Yang et al., arXiv 2412.06464)
    KimiDelta,  ///< one for each channel, from a narrow projection (arXiv 2510.26692)
    Lightning,  ///< a fixed one (arXiv 2501.08313)
};

constexpr auto namesOf(LinearRule)
{
    return std::to_array<EnumName>(
        {{"gated_delta", "Gated delta rule"}, {"kimi_delta", "Kimi's delta rule"}, {"lightning", "Lightning"}});
}

struct LinearAttention {
    static constexpr EnumName name{"linear_attention", "Linear attention"};

    LinearRule rule = LinearRule::GatedDelta;
    int keyHeads = 1;
    int valueHeads = 1;
    int keySize = 1;
    int valueSize = 1;
    int convolution = 4; ///< the tokens that it spans; 0 for none

    BlockTraits traits() const;
    std::int64_t parameters(const Model& model) const;
    std::vector<Field> fields();
    bool operator==(const LinearAttention&) const = default;
};

/// Gu and Dao, arXiv 2312.00752.
struct Mamba1 {
    static constexpr EnumName name{"mamba1", "Mamba-1"};

    int inner = 1;
    int stateSize = 16;
    int stepRank = 1;
    int convolution = 4;
    bool bias = false;
    bool convolutionBias = true;

    BlockTraits traits() const;
    std::int64_t parameters(const Model& model) const;
    std::vector<Field> fields();
    bool operator==(const Mamba1&) const = default;
};

/// Dao and Gu, arXiv 2405.21060.
struct Mamba2 {
    static constexpr EnumName name{"mamba2", "Mamba-2"};

    int heads = 1;
    int headSize = 64;
    int groups = 1;
    int stateSize = 128;
    int convolution = 4;
    bool bias = false;
    bool convolutionBias = true;
    bool gatedNorm = true;
    bool parallel = false; ///< it runs beside the block before, and shares its norm

    BlockTraits traits() const;
    std::int64_t parameters(const Model& model) const;
    std::vector<Field> fields();
    bool operator==(const Mamba2&) const = default;
};

/// A convolution between two gates, as in LFM2. Its only state is its last few inputs.
struct ShortConvolution {
    static constexpr EnumName name{"short_convolution", "Short convolution"};

    int convolution = 3;
    bool bias = false;

    static BlockTraits traits();
    std::int64_t parameters(const Model& model) const;
    std::vector<Field> fields();
    bool operator==(const ShortConvolution&) const = default;
};

} // namespace shardscope
