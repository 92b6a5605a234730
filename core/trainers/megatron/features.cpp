#include "core/syntax/unsimulated.h"
#include "core/trainers/megatron/arguments.h"

namespace shardscope {
namespace {

constexpr std::string_view fp32 = "fp32 torch.float32";

constexpr auto refused = std::to_array<Unsimulated>({
    // Layers
    {"hybrid_attention_ratio", "a hybrid that is given by ratios and not by a pattern"},
    {"hybrid_mlp_ratio", "a hybrid that is given by ratios and not by a pattern"},
    {"experimental_attention_variant", "another kind of attention", "gdn gated_delta_net dsa"},
    {"linear_attention_type", "another kind of linear attention", "gated_delta_net"},
    {"mtp_use_repeated_layer", "multi-token prediction whose depths share a layer"},
    {"decoder_num_layers", "an encoder with a decoder"},
    {"heterogeneous_layers_config_path", "layers of different sizes"},
    // Number formats and the optimizer
    {"optimizer", "an optimizer other than Adam or SGD", "adam adamw sgd"},
    {"fp4", "fp4"},
    {"fp4_format", "fp4"},
    {"fp8_param_gather", "weights kept in fp8"},
    {"exp_avg_dtype", "Adam moments narrower than fp32", fp32},
    {"exp_avg_sq_dtype", "Adam moments narrower than fp32", fp32},
    {"main_params_dtype", "master weights narrower than fp32", fp32},
    {"megatron_fsdp_main_params_dtype", "master weights narrower than fp32", fp32},
    {"fp32_residual_connection", "a residual stream in fp32"},
    // Memory savers
    {"fine_grained_activation_offloading", "offload by module"},
    {"moe_layer_recompute", "recompute of the experts alone"},
    {"distribute_saved_activations", "checkpoints that are split over tp"},
    // Traffic
    {"overlap_moe_expert_parallel_comm", "expert traffic overlapped between micro-batches"},
    {"moe_token_dispatcher_type", "DeepEP or HybridEP", "alltoall allgather alltoall_seq"},
    {"moe_enable_deepep", "DeepEP"},
    {"moe_pad_expert_input_to_capacity", "experts padded to a capacity"},
    {"hybrid_context_parallel", "cp that varies with the sample"},
});

constexpr auto slight = std::to_array<Unsimulated>({
    {"moe_shared_expert_overlap", "the overlap of the shared experts"},
    {"moe_expert_capacity_factor", "dropped tokens"},
    {"first_last_layers_bf16", "the layers that stay in bf16"},
});

} // namespace

void checkMegatronFeatures(const JsonNode& arguments, Warnings& warnings)
{
    refuseUnsimulated(arguments, refused);
    warnOfUnsimulated(arguments, slight, warnings);

    // A log has these whether or not they are in effect.
    const auto refuseIf = [&](bool applies, const Unsimulated& feature) {
        if (applies)
            refuseUnsimulated(arguments, {&feature, 1});
    };
    const auto count = [&](std::string_view key, int fallback) {
        return arguments.countOr(key, fallback, 0, maxDevices);
    };
    const int tp = count("tensor_model_parallel_size", 1);
    const int offloaded = count("cpu_offloading_num_layers", 0);
    refuseIf(wordOf(arguments, "recompute_granularity") == "selective" || isOn(arguments, "recompute_activations"),
             {"recompute_modules", "recompute by module", "core_attn"});
    refuseIf(count("context_parallel_size", 1) > 1, {"cp_comm_type", "gathered or two-level cp", "p2p a2a"});
    refuseIf(count("tensor_parallel_num_weight_shards", tp) != tp,
             {"tensor_parallel_num_weight_shards", "weights in more shards than tp"});
    refuseIf(!hybridPatternOf(arguments), {"is_hybrid_model", "a hybrid that has no pattern"});
    refuseIf(wordOf(arguments, "experimental_attention_variant") == "dsa",
             {"dsa_indexer_topk_freq", "layers that share an indexer", "1"});
    refuseIf(isOn(arguments, "optimizer_cpu_offload"),
             {"optimizer_offload_fraction", "offload of a part of the optimizer", "1 1.0"});
    // All but the last is the most that Megatron-LM allows.
    refuseIf(offloaded + 1 < count("num_layers", 0), {"cpu_offloading_num_layers", "offload of only some layers"});
}

} // namespace shardscope
