#pragma once

#include "core/base/enums.h"

#include <cstdint>

namespace shardscope {

inline constexpr int maxGlobalBatch = 1 << 30;
inline constexpr int maxSequenceLength = 1 << 24;

inline constexpr int maxNewTokens = 1 << 20;
inline constexpr int maxLoraRank = 1 << 12;

inline constexpr double fp32Bytes = 4;

enum class Precision : std::uint8_t {
    Fp32,
    Fp16,
    Bf16,
    Fp8, ///< the layers' matrix products; everything else stays in bf16
    Fp64,
    Int8,
};

constexpr auto namesOf(Precision)
{
    return std::to_array<EnumName>(
        {{"fp32", "fp32"}, {"fp16", "fp16"}, {"bf16", "bf16"}, {"fp8", "fp8"}, {"fp64", "fp64"}, {"int8", "int8"}});
}

constexpr double bytesPerElement(Precision precision)
{
    constexpr std::array<double, enumCount<Precision>> bytes{4, 2, 2, 2, 8, 1};
    return bytes[static_cast<std::size_t>(precision)];
}

enum class Optimizer : std::uint8_t { Adam, Sgd };

constexpr auto namesOf(Optimizer)
{
    return std::to_array<EnumName>({{"adam", "Adam"}, {"sgd", "SGD"}});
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

    bool operator==(const Workload&) const = default;
};

} // namespace shardscope
