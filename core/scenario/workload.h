#pragma once

#include "core/scenario/enums.h"

#include <cstdint>

namespace shardscope {

inline constexpr int maxGlobalBatch = 1 << 30;
inline constexpr int maxSequenceLength = 1 << 24;

inline constexpr double fp32Bytes = 4;

enum class Precision : std::uint8_t {
    Fp32,
    Fp16,
    Bf16,
    Fp8, ///< the layers' matrix products; everything else stays in bf16
};

constexpr auto namesOf(Precision)
{
    return std::to_array<EnumName>({{"fp32", "fp32"}, {"fp16", "fp16"}, {"bf16", "bf16"}, {"fp8", "fp8"}});
}

constexpr double bytesPerElement(Precision precision)
{
    return precision == Precision::Fp32 ? 4 : 2;
}

enum class Optimizer : std::uint8_t { Adam, Sgd };

constexpr auto namesOf(Optimizer)
{
    return std::to_array<EnumName>({{"adam", "Adam"}, {"sgd", "SGD"}});
}

struct Workload {
    int globalBatch = 1; ///< samples a step
    int sequence = 1;    ///< tokens a sample
    Precision precision = Precision::Bf16;
    Optimizer optimizer = Optimizer::Adam;

    bool operator==(const Workload&) const = default;
};

} // namespace shardscope
