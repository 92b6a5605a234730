#include "core/base/text.h"
#include "core/trainers/megatron/arguments.h"

namespace shardscope {
namespace {

constexpr double largest = 1e9;

Activation activationOf(const JsonNode& arguments)
{
    if (isOn(arguments, "swiglu"))
        return Activation::Silu;
    if (isOn(arguments, "quick_geglu"))
        return Activation::QuickGelu;
    return isOn(arguments, "squared_relu") ? Activation::SquaredRelu : Activation::Gelu;
}

void readRope(const JsonNode& arguments, Numerics& numerics)
{
    numerics.ropeBase = arguments.numberOr("rotary_base", numerics.ropeBase, 0, 1e15);
    numerics.ropeShare = arguments.numberOr("rotary_percent", 1, 0, 1);
    const bool isLatent = isOn(arguments, "multi_latent_attention");
    if (isLatent ? wordOf(arguments, "rope_type") != "rope" : wordOf(arguments, "position_embedding_type") == "yarn") {
        numerics.ropeScaling = RopeScaling::Yarn;
        numerics.ropeFactor = arguments.numberOr("rotary_scaling_factor", 1, 0, largest);
        numerics.ropeOriginalSequence =
            arguments.countOr("yarn_original_max_position_embeddings", 4096, 1, maxSequenceLength);
        numerics.yarnBetaFast = arguments.numberOr("yarn_beta_fast", numerics.yarnBetaFast, 0, largest);
        numerics.yarnBetaSlow = arguments.numberOr("yarn_beta_slow", numerics.yarnBetaSlow, 0, largest);
        numerics.yarnMscale = arguments.numberOr("mscale", 1, 0, largest);
        numerics.yarnMscaleAllDim = arguments.numberOr("mscale_all_dim", 0, 0, largest);
        numerics.yarnTruncates = arguments.flagOr("yarn_correction_range_round_to_int", true);
    } else if (isOn(arguments, "use_rope_scaling")) {
        numerics.ropeScaling = RopeScaling::Llama3;
        numerics.ropeFactor = arguments.numberOr("rope_scaling_factor", 8, 0, largest);
        numerics.ropeOriginalSequence = 8192;
    } else if (const std::optional<JsonNode> factor = arguments.find("rotary_seq_len_interpolation_factor")) {
        numerics.ropeScaling = RopeScaling::Linear;
        numerics.ropeFactor = factor->number(0, largest);
    }
}

void readRouter(const JsonNode& arguments, Numerics& numerics)
{
    if (wordOf(arguments, "moe_router_score_function") == "sigmoid")
        numerics.routerScore = RouterScore::Sigmoid;
    else
        numerics.routerNormalizes = !isOn(arguments, "moe_router_pre_softmax");
    numerics.routerGroups = arguments.countOr("moe_router_num_groups", 1, 1, maxExperts);
    numerics.routerTopGroups = arguments.countOr("moe_router_group_topk", 1, 1, maxExperts);
    numerics.routerScale = arguments.numberOr("moe_router_topk_scaling_factor", 1, 0, largest);
    numerics.routerBias = isOn(arguments, "moe_router_enable_expert_bias");
    // These two may be lists, with an entry for each kind of loss.
    const std::string weights = wordOf(arguments, "moe_aux_loss_coeff");
    if (const std::vector<std::string_view> each = wordsOf(weights, "[], "); !each.empty())
        numerics.auxLoss = std::clamp(parseNumber(each.front()).value_or(0), 0.0, largest);
    numerics.auxLossPerSequence = contains(wordOf(arguments, "moe_router_load_balancing_type"), "seq_aux_loss");
}

} // namespace

Numerics numericsOfMegatronArguments(const JsonNode& arguments)
{
    Numerics numerics;
    numerics.normEpsilon =
        arguments.numberOr("norm_epsilon", arguments.numberOr("layernorm_epsilon", numerics.normEpsilon, 0, 1), 0, 1);
    numerics.activation = activationOf(arguments);
    numerics.activationLimit = arguments.numberOr("activation_func_clamp_value", 0, 0, largest);
    numerics.linearOffset = arguments.numberOr("glu_linear_offset", 0, 0, largest);
    readRope(arguments, numerics);
    readRouter(arguments, numerics);
    return numerics;
}

} // namespace shardscope
