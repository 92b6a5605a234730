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
    {"optimizer", "an optimizer other than Adam, Muon or SGD", "adam adamw sgd muon dist_muon"},
    {"exp_avg_dtype", "Adam moments in 8 bits", "fp32 torch.float32 bf16 torch.bfloat16 fp16 torch.float16"},
    {"exp_avg_sq_dtype", "Adam moments in 8 bits", "fp32 torch.float32 bf16 torch.bfloat16 fp16 torch.float16"},
    {"main_params_dtype", "master weights narrower than fp32", fp32},
    {"megatron_fsdp_main_params_dtype", "master weights narrower than fp32", fp32},
    {"fp32_residual_connection", "a residual stream in fp32"},
    // Memory savers

    {"distribute_saved_activations", "checkpoints that are split over tp"},
    // Traffic

    {"moe_pad_expert_input_to_capacity", "experts padded to a capacity"},
    {"hybrid_context_parallel", "cp that varies with the sample"},
});

constexpr auto slight = std::to_array<Unsimulated>({
    {"moe_shared_expert_overlap", "the overlap of the shared experts"},
    {"moe_expert_capacity_factor", "dropped tokens"},
    {"moe_expert_rank_capacity_factor", "dropped tokens", "1.5"},
    {"delay_wgrad_compute", "the weight gradients that are put off"},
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

    refuseIf(wordOf(arguments, "recompute_granularity") == "selective" || isOn(arguments, "recompute_activations"),
             {"recompute_modules", "recompute of another module",
              "core_attn layernorm mla_up_proj mlp moe_act moe shared_experts"});
    refuseIf(wordOf(arguments, "recompute_granularity") == "full" && wordOf(arguments, "recompute_method") == "uniform",
             {"recompute_num_layers", "checkpoints that span several layers", "1"});
    refuseIf(tp > 1 && isOn(arguments, "deepspeed_activation_checkpointing"),
             {"partition_activations", "checkpoints that are split over tp"});
    refuseIf(isOn(arguments, "fine_grained_activation_offloading"),
             {"offload_modules", "offload of another module",
              "attn_norm qkv_linear core_attn attn_proj mlp_norm expert_fc1 moe_act"});
    refuseIf(wordOf(arguments, "moe_token_dispatcher_type") == "flex",
             {"moe_flex_dispatcher_backend", "a dispatcher other than DeepEP or HybridEP", "deepep hybridep"});
    refuseIf(arguments.mentions("fp8") || arguments.mentions("fp8_format"),
             {"fp8_recipe", "a recipe of your own", "delayed tensorwise blockwise mxfp8"});
    refuseIf(arguments.mentions("fp4") || arguments.mentions("fp4_format"),
             {"fp4_recipe", "a recipe of your own", "nvfp4"});
    refuseIf(wordOf(arguments, "optimizer").ends_with("muon"),
             {"muon_tp_mode", "Muon on parts of a matrix", tp > 1 ? "duplicated" : "duplicated blockwise distributed"});
    refuseIf(count("context_parallel_size", 1) > 1, {"cp_comm_type", "two-level cp", "p2p a2a all_gather allgather"});
    refuseIf(count("tensor_parallel_num_weight_shards", tp) != tp,
             {"tensor_parallel_num_weight_shards", "weights in more shards than tp"});
    refuseIf(!hybridPatternOf(arguments), {"is_hybrid_model", "a hybrid that has no pattern"});
    refuseIf(wordOf(arguments, "experimental_attention_variant") == "dsa",
             {"dsa_indexer_topk_freq", "layers that share an indexer", "1"});
}

} // namespace shardscope
