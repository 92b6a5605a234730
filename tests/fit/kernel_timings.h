#pragma once

#include "core/cost/work.h"

#include <filesystem>
#include <map>

namespace shardscope::fit {

enum class KernelKind : std::uint8_t {
    Bf16,
    Fp8,
    Fp8Block,
    Fp4,
    Experts,
    Attention,
    Decode,
    InNode,
    AcrossNodes,
    Dispatch
};

constexpr auto namesOf(KernelKind)
{
    return std::to_array<EnumName>({{"bf16", {}},
                                    {"fp8", {}},
                                    {"fp8 block", {}},
                                    {"fp4", {}},
                                    {"experts", {}},
                                    {"attention", {}},
                                    {"decode", {}},
                                    {"in a node", {}},
                                    {"across nodes", {}},
                                    {"DeepEP", {}}});
}

/// One measured call, as the work that the engine would price for it.
struct Timing {
    KernelKind kind;
    std::vector<Work> kernels;
    double seconds;
    bool isSustained = false; ///< it was timed for so long that the clock had dropped
};

/// By the name of the device's preset.
std::map<std::string, std::vector<Timing>> readKernelTimings(const std::filesystem::path& folder);

} // namespace shardscope::fit
