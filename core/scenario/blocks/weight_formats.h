#pragma once

#include "core/scenario/blocks/block_traits.h"

namespace shardscope {

/// How weights that are not trained, or the cache, are stored.
enum class NumberFormat : std::uint8_t { Auto, Bits16, Bits8, Bits4, Fp8, Int8, Mxfp4, Nvfp4, Awq, Gptq, Nf4 };

struct NumberFormatTraits {
    EnumName name;
    double bits;
    double scaleBits = 0;      ///< of a group's scale and zero point, for each value in it
    bool isGrouped = false;    ///< a checkpoint may choose other bits and groups
    bool padsMatrices = false; ///< its kernels need sides that are multiples of 128
};

constexpr auto traitTableOf(NumberFormat)
{
    return std::to_array<NumberFormatTraits>({
        {.name = {"auto", "As the model has it"}, .bits = 0},
        {.name = {"16", "16 bits"}, .bits = 16},
        {.name = {"8", "8 bits"}, .bits = 8, .scaleBits = 16.0 / 4096},
        {.name = {"4", "4 bits"}, .bits = 4, .scaleBits = 16.0 / 128, .isGrouped = true},
        {.name = {"fp8", "fp8"}, .bits = 8, .scaleBits = 32.0 / (128 * 128)},
        {.name = {"int8", "int8"}, .bits = 8, .scaleBits = 16.0 / 4096},
        {.name = {"mxfp4", "MXFP4"}, .bits = 4, .scaleBits = 8.0 / 32, .padsMatrices = true},
        {.name = {"nvfp4", "NVFP4"}, .bits = 4, .scaleBits = 8.0 / 16},
        {.name = {"awq", "AWQ"}, .bits = 4, .scaleBits = (16.0 + 4) / 128, .isGrouped = true},
        {.name = {"gptq", "GPTQ"}, .bits = 4, .scaleBits = (16.0 + 4) / 128, .isGrouped = true},
        // With QLoRA's double quantization: an 8-bit scale for 64 weights, and a 32-bit one for 256 of those.
        {.name = {"nf4", "NF4"}, .bits = 4, .scaleBits = 8.0 / 64 + 32.0 / (64 * 256), .isGrouped = true},
    });
}

/// The matrices of a layer that a checkpoint may store differently. A mixer is attention or a recurrent block.
enum class WeightPart : std::uint8_t { MixerInput, MixerOutput, Mlp, SharedExperts, Experts };

constexpr auto namesOf(WeightPart)
{
    return std::to_array<EnumName>({{"mixer_input", "Attention's input"},
                                    {"mixer_output", "Attention's output"},
                                    {"mlp", "MLP"},
                                    {"shared_experts", "Shared experts"},
                                    {"experts", "Routed experts"}});
}

/// How a quantized checkpoint stores the matrices of the layer that this stands in. It computes nothing itself.
struct WeightFormats {
    static constexpr EnumName name{"weight_formats", "Stored weights"};

    EnumArray<WeightPart, NumberFormat> parts{}; ///< Auto is the workload's precision
    double groupedBits = 0;                      ///< of a grouped format, with its scales; 0 for its usual ones

    BlockTraits traits() const { return {.formats = this, .isChecked = true}; }
    static std::int64_t parameters(const Model& /*model*/) { return 0; }
    std::vector<Field> fields();
    bool operator==(const WeightFormats&) const = default;
};

} // namespace shardscope
