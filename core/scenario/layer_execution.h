#pragma once

#include "core/base/enums.h"

#include <cstdint>

namespace shardscope {

/// How tokens get to their experts and back.
enum class Dispatcher : std::uint8_t { Auto, AllToAll, DeepEp, HybridEp };

struct DispatcherTraits {
    EnumName name;
    /// The multiprocessors that its kernels usually take. Such kernels send a token once to each node that needs it.
    /// 0 for a plain all-to-all, which sends a copy for each expert.
    int multiprocessors = 0;
};

constexpr auto traitTableOf(Dispatcher)
{
    return std::to_array<DispatcherTraits>({{{"auto", "Automatic"}},
                                            {{"alltoall", "All-to-all"}},
                                            {{"deepep", "DeepEP"}, 20},
                                            {{"hybridep", "HybridEP"}, 16}});
}

/// What the GPU replays without the host issuing each kernel.
enum class CudaGraphs : std::uint8_t {
    None,
    Partial, ///< all of a layer but its routed experts, whose shapes change
    Full,
};

constexpr auto namesOf(CudaGraphs)
{
    return std::to_array<EnumName>({{"none", "None"}, {"partial", "Layers"}, {"full", "The whole step"}});
}

enum class Loss : std::uint8_t { Auto, Plain, Fused, Chunked };

constexpr auto namesOf(Loss)
{
    return std::to_array<EnumName>(
        {{"auto", "As the stack"}, {"plain", "Plain"}, {"fused", "Fused"}, {"chunked", "Chunked"}});
}

/// What selective recompute can redo, under Megatron-LM's names.
enum class RecomputeModule : std::uint8_t { CoreAttn, Layernorm, MlaUpProj, Mlp, MoeAct, Moe, SharedExperts };

constexpr auto namesOf(RecomputeModule)
{
    return std::to_array<EnumName>({{"core_attn", "Attention core"},
                                    {"layernorm", "Norms"},
                                    {"mla_up_proj", "Latent attention's expansion"},
                                    {"mlp", "Dense MLP"},
                                    {"moe_act", "Experts' activation"},
                                    {"moe", "Whole block of experts"},
                                    {"shared_experts", "Shared experts"}});
}

/// Whose stored input can go to the host, under Megatron-LM's names.
enum class OffloadModule : std::uint8_t { AttnNorm, QkvLinear, CoreAttn, AttnProj, MlpNorm, ExpertFc1, MoeAct };

constexpr auto namesOf(OffloadModule)
{
    return std::to_array<EnumName>({{"attn_norm", "Attention's norm"},
                                    {"qkv_linear", "QKV projection"},
                                    {"core_attn", "Attention core"},
                                    {"attn_proj", "Attention's output projection"},
                                    {"mlp_norm", "MLP's norm"},
                                    {"expert_fc1", "Experts' first GEMM"},
                                    {"moe_act", "Experts' activation"}});
}

/// The options that change how one layer is run, whatever the degrees. settings.cpp says what each means.
struct LayerExecution {
    Dispatcher dispatcher = Dispatcher::Auto;
    int dispatcherSms = 0; ///< 0: the dispatcher's usual number
    bool fp8Dispatch = false;
    bool fp8ParamGather = false;
    CudaGraphs cudaGraphs = CudaGraphs::None;
    Loss loss = Loss::Auto;
    EnumSet<RecomputeModule> recomputeModules{}; ///< none: what the stack calls selective
    EnumSet<OffloadModule> offloadModules{};     ///< none: all that a layer stores

    bool operator==(const LayerExecution&) const = default;
};

} // namespace shardscope
