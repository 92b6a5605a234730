#include "core/base/text.h"
#include "core/formats/huggingface/hf_parts.h"

namespace shardscope {
namespace {

constexpr double largest = 1e9;

std::optional<JsonNode> firstOf(const JsonNode& config, std::initializer_list<std::string_view> keys)
{
    for (const std::string_view key : keys) {
        if (std::optional<JsonNode> node = config.find(key))
            return node;
    }
    return std::nullopt;
}

void readNumber(double& value, const JsonNode& config, std::initializer_list<std::string_view> keys, double maximum)
{
    if (const std::optional<JsonNode> node = firstOf(config, keys))
        value = node->number(0, maximum);
}

std::string wordOf(const JsonNode& config, std::initializer_list<std::string_view> keys)
{
    const std::optional<JsonNode> node = firstOf(config, keys);
    return node && node->isText() ? lowercase(trimmed(node->text())) : "";
}

Activation activationCalled(std::string_view name)
{
    if (name == "swish" || name == "swiglu")
        return Activation::Silu;
    return fromKey<Activation>(name).value_or(name.starts_with("gelu") ? Activation::Gelu : Activation::Other);
}

/// Version 5 has all of it under one key; before, the base stood beside the scaling.
void readRope(const JsonNode& config, int maxSequence, Numerics& numerics)
{
    readNumber(numerics.ropeBase, config, {"rope_theta", "rotary_emb_base"}, 1e15);
    readNumber(numerics.ropeShare, config, {"partial_rotary_factor", "rotary_pct"}, 1);
    const std::optional<JsonNode> stated = firstOf(config, {"rope_parameters", "rope_scaling"});
    if (!stated || !stated->isObject())
        return;
    const JsonNode rope = stated->find("full_attention").value_or(*stated);
    readNumber(numerics.ropeBase, rope, {"rope_theta"}, 1e15);
    readNumber(numerics.ropeShare, rope, {"partial_rotary_factor"}, 1);
    const std::string type = wordOf(rope, {"rope_type", "type"});
    const bool isPlain = type.empty() || type == "default" || type == "mrope";
    numerics.ropeScaling = isPlain ? RopeScaling::None : fromKey<RopeScaling>(type).value_or(RopeScaling::Other);
    if (isPlain)
        return;
    if (rope.numberOr("low_freq_factor", 1, 0, largest) != 1 || rope.numberOr("high_freq_factor", 4, 0, largest) != 4)
        numerics.ropeScaling = RopeScaling::Other;
    readNumber(numerics.ropeFactor, rope, {"factor"}, largest);
    numerics.ropeOriginalSequence =
        rope.countOr("original_max_position_embeddings", type == "linear" ? 0 : maxSequence, 1, maxSequenceLength);
    readNumber(numerics.yarnBetaFast, rope, {"beta_fast"}, largest);
    readNumber(numerics.yarnBetaSlow, rope, {"beta_slow"}, largest);
    readNumber(numerics.yarnMscale, rope, {"mscale"}, largest);
    readNumber(numerics.yarnMscaleAllDim, rope, {"mscale_all_dim"}, largest);
    numerics.yarnTruncates = rope.flagOr("truncate", true);
}

void readRouter(const JsonNode& config, Numerics& numerics)
{
    numerics.routerScore =
        fromKey<RouterScore>(wordOf(config, {"scoring_func", "score_function"})).value_or(numerics.routerScore);
    numerics.routerNormalizes = config.flagOr("norm_topk_prob", numerics.routerNormalizes);
    numerics.routerGroups = std::max(1, config.countOr("n_group", numerics.routerGroups, 0, maxExperts));
    numerics.routerTopGroups = std::max(1, config.countOr("topk_group", numerics.routerTopGroups, 0, maxExperts));
    readNumber(numerics.routerScale, config, {"routed_scaling_factor"}, largest);
    if (const std::string method = wordOf(config, {"topk_method"}); !method.empty())
        numerics.routerBias = method == "noaux_tc";
    readNumber(numerics.auxLoss, config, {"router_aux_loss_coef", "aux_loss_alpha"}, largest);
    numerics.auxLossPerSequence = config.flagOr("seq_aux", false);
}

} // namespace

void readNumerics(const JsonNode& config, Model& model)
{
    Numerics& numerics = model.numerics ? *model.numerics : model.numerics.emplace();
    readNumber(
        numerics.normEpsilon, config,
        {"rms_norm_eps", "layer_norm_eps", "layer_norm_epsilon", "norm_eps", "norm_epsilon", "layernorm_epsilon"}, 1);
    // gpt-oss states an activation that its code does not use.
    if (const std::string name =
            wordOf(config, {"hidden_activation", "hidden_act", "mlp_hidden_act", "activation_function"});
        !name.empty() && numerics.linearOffset == 0)
        numerics.activation = activationCalled(name);
    readNumber(numerics.activationLimit, config, {"swiglu_limit"}, largest);
    readRope(config, model.maxSequence, numerics);
    if (expertsOf(model))
        readRouter(config, numerics);
}

} // namespace shardscope
