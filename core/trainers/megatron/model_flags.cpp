#include "core/base/text.h"
#include "core/presets/presets.h"
#include "core/trainers/script_builder.h"
#include "core/trainers/trainer_info.h"

namespace shardscope {
namespace {

int windowOf(const Block& block)
{
    const auto* attention = std::get_if<Attention>(&block);
    return attention != nullptr ? attention->slidingWindow : 0;
}

/// Returns whether the matrices have biases.
bool addAttention(ScriptBuilder& builder)
{
    const Model& model = builder.scenario.model;
    if (const auto* latent = findBlock<LatentAttention>(model)) {
        builder.flag("--num-attention-heads", latent->heads);
        builder.flag("--multi-latent-attention");
        if (latent->queryRank > 0)
            builder.flag("--q-lora-rank", latent->queryRank);
        builder.flag("--kv-lora-rank", latent->keyValueRank);
        builder.flag("--qk-head-dim", latent->keySize);
        builder.flag("--qk-pos-emb-head-dim", latent->rotarySize);
        builder.flag("--v-head-dim", latent->valueSize);
        builder.flag("--qk-layernorm");
        return latent->bias;
    }

    // It asks for heads even where no layer attends.
    const auto* first = findBlock<Attention>(model);
    const Attention attention = first != nullptr ? *first : Attention{mixerOf(model).heads, mixerOf(model).heads};
    builder.flag("--num-attention-heads", attention.heads);
    builder.flag("--kv-channels", attention.headSize);
    if (attention.kvHeads != attention.heads) {
        builder.flag("--group-query-attention");
        builder.flag("--num-query-groups", attention.kvHeads);
    }
    builder.flagIf(attention.queryKeyNorm, "--qk-layernorm");
    builder.flagIf(attention.gate == OutputGate::Element, "--attention-output-gate");
    if (attention.sinks)
        builder.flag("--softmax-type", "learnable");
    builder.flagIf(!attention.outputBias && attention.qkvBias, "--add-qkv-bias");

    int window = 0;
    forEachBlock(model, [&](const Block& block, int) { window = std::max(window, windowOf(block)); });
    if (window > 0) {
        builder.flag("--window-size", fmt::format("{},0", window - 1));
        if (const std::string pattern =
                megatronPatternOf(model, [](const Block& block) { return windowOf(block) > 0; });
            !pattern.empty())
            builder.flag("--window-attn-skip-freq", pattern);
    }
    return attention.outputBias;
}

void addRouter(ScriptBuilder& builder, const Experts& experts, const Numerics& numerics)
{
    builder.flag("--moe-router-score-function", keyOf(numerics.routerScore));
    // Its softmax is over the chosen experts unless it comes first, and a softmax of one score has no gradient.
    const bool isSoftmax = numerics.routerScore == RouterScore::Softmax;
    builder.flagIf(isSoftmax && (!numerics.routerNormalizes || experts.perToken == 1), "--moe-router-pre-softmax");
    if (!isSoftmax && !numerics.routerNormalizes)
        builder.note("Megatron-LM normalises the sigmoid scores of a token's experts, and the model does not");
    if (numerics.routerGroups > 1) {
        builder.flag("--moe-router-num-groups", numerics.routerGroups);
        builder.flag("--moe-router-group-topk", numerics.routerTopGroups);
    }
    if (numerics.routerScale != 1)
        builder.flag("--moe-router-topk-scaling-factor", numerics.routerScale);
    builder.flagIf(numerics.routerBias, "--moe-router-enable-expert-bias");
    builder.flag("--moe-router-load-balancing-type", numerics.auxLoss == 0         ? "none"
                                                     : numerics.auxLossPerSequence ? "seq_aux_loss"
                                                                                   : "aux_loss");
    if (numerics.auxLoss > 0)
        builder.flag("--moe-aux-loss-coeff", numerics.auxLoss);
}

void addMlps(ScriptBuilder& builder, const std::optional<Numerics>& numerics, bool hasBias)
{
    const Model& model = builder.scenario.model;
    const auto* mlp = findBlock<FeedForward>(model);
    const auto* experts = findBlock<Experts>(model);
    if (mlp != nullptr || experts != nullptr) {
        builder.flag("--ffn-hidden-size", mlp != nullptr ? mlp->inner : experts->inner);
        if (mlp != nullptr ? mlp->gated : experts->gated)
            builder.flag(numerics && numerics->activation == Activation::QuickGelu ? "--quick-geglu" : "--swiglu");
        else
            builder.flagIf(numerics && numerics->activation == Activation::SquaredRelu, "--squared-relu");
    }
    if (numerics && numerics->activationLimit > 0)
        builder.flag("--activation-func-clamp-value", numerics->activationLimit);
    if (numerics && numerics->linearOffset > 0)
        builder.flag("--glu-linear-offset", numerics->linearOffset);
    if (experts == nullptr)
        return;
    builder.flag("--num-experts", experts->count);
    builder.flag("--moe-router-topk", experts->perToken);
    builder.flag("--moe-ffn-hidden-size", experts->inner);
    if (experts->sharedInner > 0)
        builder.flag("--moe-shared-expert-intermediate-size", experts->sharedInner);
    builder.flagIf(experts->sharedGate, "--moe-shared-expert-gate");
    if (experts->latent > 0)
        builder.flag("--moe-latent-size", experts->latent);
    if (const std::string pattern =
            megatronPatternOf(model, [](const Block& block) { return std::holds_alternative<Experts>(block); });
        !pattern.empty() && !isMegatronHybrid(model))
        builder.flag("--moe-layer-freq", pattern);
    addRouter(builder, *experts, numerics.value_or(Numerics()));
    // Grouped GEMMs came with Ampere, as bf16 did.
    builder.flagIf(defaultPrecision(builder.scenario.cluster) == Precision::Bf16, "--moe-grouped-gemm");
    builder.flagIf(hasBias, "--no-bias-dropout-fusion");
}

void addYarn(ScriptBuilder& builder, const Numerics& numerics, bool isLatent)
{
    builder.flag("--rotary-scaling-factor", numerics.ropeFactor);
    builder.flag("--mscale", numerics.yarnMscale);
    builder.flag("--mscale-all-dim", numerics.yarnMscaleAllDim);
    if (!isLatent) {
        builder.flag("--yarn-original-max-position-embeddings", numerics.ropeOriginalSequence);
        builder.flag("--yarn-beta-fast", numerics.yarnBetaFast);
        builder.flag("--yarn-beta-slow", numerics.yarnBetaSlow);
        builder.flagIf(!numerics.yarnTruncates, "--no-yarn-correction-range-round-to-int");
    } else if (numerics.ropeOriginalSequence != 4096 || numerics.yarnBetaFast != 32 || numerics.yarnBetaSlow != 1) {
        builder.note(fmt::format("no flag gives latent attention this YaRN: set original_max_position_embeddings={}, "
                                 "beta_fast={} and beta_slow={} in MLATransformerConfig",
                                 numerics.ropeOriginalSequence, numerics.yarnBetaFast, numerics.yarnBetaSlow));
    }
}

void addRope(ScriptBuilder& builder, const Numerics& numerics)
{
    const bool isLatent = findBlock<LatentAttention>(builder.scenario.model) != nullptr;
    const RopeScaling scaling = numerics.ropeScaling;
    builder.flag("--position-embedding-type", scaling == RopeScaling::Yarn && !isLatent ? "yarn" : "rope");
    if (isLatent)
        builder.flag("--rope-type", scaling == RopeScaling::Yarn ? "yarn" : "rope");
    builder.flag("--rotary-base", std::llround(numerics.ropeBase));
    if (numerics.ropeShare != 1 && !isLatent)
        builder.flag("--rotary-percent", numerics.ropeShare);

    if (scaling == RopeScaling::Yarn) {
        addYarn(builder, numerics, isLatent);
    } else if (scaling == RopeScaling::Llama3 && !isLatent && numerics.ropeOriginalSequence == 8192) {
        builder.flag("--use-rope-scaling");
        builder.flag("--rope-scaling-factor", numerics.ropeFactor);
        if (numerics.ropeFactor != 8)
            builder.note("at this commit pretrain_gpt.py drops --rope-scaling-factor and takes 8; pass it on in "
                         "gpt_config_from_args");
    } else if (scaling == RopeScaling::Linear && !isLatent && numerics.ropeFactor == std::round(numerics.ropeFactor)) {
        builder.flag("--rotary-seq-len-interpolation-factor", std::llround(numerics.ropeFactor));
    } else if (scaling != RopeScaling::None) {
        builder.note("Megatron-LM lacks the model's way of scaling rotary positions, so they are not scaled");
    }
}

bool isRotary(const Block& block)
{
    const auto* attention = std::get_if<Attention>(&block);
    return attention != nullptr ? attention->rotary : std::holds_alternative<LatentAttention>(block);
}

void addPositions(ScriptBuilder& builder, const Numerics& numerics)
{
    const Model& model = builder.scenario.model;
    bool rotates = false;
    forEachBlock(model, [&](const Block& block, int) { rotates = rotates || isRotary(block); });
    if (!rotates) {
        builder.flag("--position-embedding-type", "none");
        return;
    }
    addRope(builder, numerics);
    const std::string plain = megatronPatternOf(
        model, [](const Block& block) { return std::holds_alternative<Attention>(block) && !isRotary(block); });
    if (contains(plain, "[1]"))
        builder.flag("--no-rope-freq", plain);
}

/// A scenario that was saved before models had them holds a preset without.
std::optional<Numerics> numericsOf(const Model& model)
{
    if (model.numerics || !findPreset(OwnFormat::Model, model.name))
        return model.numerics;
    const Model preset = modelPreset(model.name);
    return preset.layers == model.layers ? preset.numerics : std::nullopt;
}

} // namespace

void addMegatronModel(ScriptBuilder& builder)
{
    const Model& model = builder.scenario.model;
    const std::optional<Numerics> numerics = numericsOf(model);
    const auto* embedding = findBlock<Embedding>(model);
    const auto* head = findBlock<Head>(model);
    const int positions = embedding != nullptr ? embedding->learnedPositions : 0;

    if (!isMegatronHybrid(model))
        builder.flag("--num-layers", layerCount(model));
    if (const int depths = mtpLayersOf(builder.scenario); depths > 0)
        builder.flag("--mtp-num-layers", depths);
    builder.flag("--hidden-size", model.hidden);
    const bool hasBias = addAttention(builder);
    addMegatronMixers(builder);
    builder.flagIf(!hasBias, "--disable-bias-linear");
    addMlps(builder, numerics, hasBias);
    builder.flag("--normalization", labelOf(model.norm));
    builder.flag("--norm-epsilon", numerics.value_or(Numerics()).normEpsilon);
    if (positions > 0)
        builder.flag("--position-embedding-type", "learned_absolute");
    else
        addPositions(builder, numerics.value_or(Numerics()));
    if (const int sequence = builder.scenario.workload.sequence; positions > 0 && sequence > positions)
        builder.note(fmt::format("the position table grows from {} to {} rows, which the prediction leaves out",
                                 positions, sequence));
    builder.flag("--max-position-embeddings",
                 std::max(builder.scenario.workload.sequence, positions > 0 ? positions : model.maxSequence));
    builder.flag("--vocab-size", model.vocabulary);
    builder.flagIf(head != nullptr && !head->tied, "--untie-embeddings-and-output-weights");
    if (!model.dropout) {
        builder.flag("--attention-dropout", 0);
        builder.flag("--hidden-dropout", 0);
    }
    if (!numerics && (positions == 0 || expertsOf(model)))
        builder.note("the model states no rotary base, norm epsilon or router, so those are Megatron-LM's defaults");
}

} // namespace shardscope
