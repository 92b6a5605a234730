#pragma once

#include "core/base/enums.h"
#include "core/scenario/blocks/weight_formats.h"

#include <cstdint>

namespace shardscope {

inline constexpr int maxGlobalBatch = 1 << 30;
inline constexpr int maxSequenceLength = 1 << 24;

inline constexpr int maxNewTokens = 1 << 20;
inline constexpr int maxMtpLayers = 16;
inline constexpr int maxLoraRank = 1 << 12;

inline constexpr double fp32Bytes = 4;

enum class Precision : std::uint8_t {
    Fp32,
    Fp16,
    Bf16,
    Fp8, ///< the layers' GEMMs; everything else stays in bf16
    Fp64,
    Int8,
};

struct PrecisionTraits {
    EnumName name;
    double elementBytes; ///< of weights and activations
};

constexpr auto traitTableOf(Precision)
{
    return std::to_array<PrecisionTraits>({{{"fp32", "fp32"}, 4},
                                           {{"fp16", "fp16"}, 2},
                                           {{"bf16", "bf16"}, 2},
                                           {{"fp8", "fp8"}, 2},
                                           {{"fp64", "fp64"}, 8},
                                           {{"int8", "int8"}, 1}});
}

constexpr double bytesPerElement(Precision precision)
{
    return traitsOf(precision).elementBytes;
}

enum class Optimizer : std::uint8_t { Adam, Sgd };

struct OptimizerTraits {
    EnumName name;
    int moments;      ///< for each trained parameter, in fp32 or wider
    int tableMoments; ///< for each row of an embedding table, in fp32
    std::string_view stateNote;
};

constexpr auto traitTableOf(Optimizer)
{
    return std::to_array<OptimizerTraits>({
        {{"adam", "Adam"},
         2,
         1,
         "Adam keeps two fp32 moments for each trained parameter, and most stacks an fp32 copy of it."},
        {{"sgd", "SGD"}, 0, 0, "SGD keeps no moments, but most stacks keep an fp32 copy of each trained parameter."},
    });
}

enum class Mode : std::uint8_t { Train, Finetune, Inference };

constexpr auto namesOf(Mode)
{
    return std::to_array<EnumName>({{"train", "Training"}, {"finetune", "Fine-tuning"}, {"inference", "Inference"}});
}

/// What fine-tuning leaves as it is. A layer is frozen if any of these names it.
struct Freezing {
    bool embedding = false;
    bool bottomMlp = false; ///< the dense layers that run beside embedding tables
    bool topMlp = false;    ///< all other dense layers
    bool transformer = false;
    bool head = false;
    int firstLayers = 0;
    int fromLayer = 0; ///< counted from 0; 0 for none

    bool operator==(const Freezing&) const = default;
};

struct Workload {
    int globalBatch = 1; ///< samples a step
    int sequence = 1;    ///< tokens a sample
    Precision precision = Precision::Bf16;
    Optimizer optimizer = Optimizer::Adam;
    Mode mode = Mode::Train;
    Freezing frozen{};
    int loraRank = 0;  ///< in fine-tuning; 0 trains the weights themselves
    int newTokens = 1; ///< that a decoder generates in inference; 0 is a forward pass that caches nothing
    int mtpLayers = 0; ///< the depths of multi-token prediction in training
    // Of weights that are not trained, and of the cache. Auto leaves each to the model.
    NumberFormat weightFormat = NumberFormat::Auto;
    NumberFormat expertFormat = NumberFormat::Auto; ///< Auto follows `weightFormat` first
    NumberFormat cacheFormat = NumberFormat::Auto;

    bool operator==(const Workload&) const = default;
};

} // namespace shardscope
