#pragma once

#include "core/engine/schedule.h"

#include <cstdint>

namespace shardscope {

struct Stage;

enum class MemoryUse : std::uint8_t { Weights, Gradients, Optimizer, Activations, Logits, Buffers, Reserve };

constexpr auto namesOf(MemoryUse)
{
    return std::to_array<EnumName>({
        {"weights", "Weights"},
        {"gradients", "Gradients"},
        {"optimizer", "Optimizer"},
        {"activations", "Activations"},
        {"logits", "Logits"},
        {"buffers", "Buffers"},
        {"reserve", "Reserve"},
    });
}

using MemoryBytes = Tally<MemoryUse, double>;

struct StageMemory {
    MemoryBytes device;   ///< at its fullest, in whole bytes
    double hostBytes = 0; ///< what one device has offloaded at that moment
    int inFlight = 0;     ///< micro-batches then held, counted once for each chunk
};

StageMemory peakMemory(const Stage& stage, const StageOrder& order);

} // namespace shardscope
