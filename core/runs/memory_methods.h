#pragma once

#include "core/runs/run_table.h"

namespace shardscope {

/// The ways to save memory that benchmarks compare, as "methods".
struct MemoryMethod {
    bool checkpoint = false;
    bool quantize = false;
    bool swap = false;
};

/// Every combination, at an index that has a bit for each saver.
inline constexpr auto methodNames = std::to_array<EnumName>({
    {"exact", {}},
    {"checkpoint", {}},
    {"quantize", {}},
    {"checkpoint+quantize", {}},
    {"swap", {}},
    {"checkpoint+swap", {}},
    {"quantize+swap", {}},
    {"checkpoint+quantize+swap", {}},
});

inline constexpr std::string_view exactMethod = methodNames.front().key;

constexpr MemoryMethod memoryMethodAt(std::size_t index)
{
    return {(index & 1) != 0, (index & 2) != 0, (index & 4) != 0};
}

constexpr std::string_view nameOf(MemoryMethod savers)
{
    return methodNames[(savers.checkpoint ? 1 : 0) + (savers.quantize ? 2 : 0) + (savers.swap ? 4 : 0)].key;
}

/// One of `methodNames`, or a benchmark's own word for something else.
std::string_view methodOf(const Run& run);

/// Full recompute, 4-bit activations, and activations on the host; in inference it is the weights that are swapped.
Strategy withMemoryMethod(Strategy strategy, MemoryMethod savers, Mode mode);

/// "exact,checkpoint+swap". Throws InputError at `place`.
std::vector<MemoryMethod> parseMethods(std::string_view text, std::string_view place);

} // namespace shardscope
