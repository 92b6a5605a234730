#include "core/launch/draft.h"
#include "core/scenario/text.h"

namespace shardscope {
namespace {

void addAttention(LaunchDraft& draft)
{
    const Model& model = draft.scenario.model;
    if (const auto* latent = findBlock<LatentAttention>(model)) {
        draft.flag("--num-attention-heads", latent->heads);
        draft.flag("--multi-latent-attention");
        if (latent->queryRank > 0)
            draft.flag("--q-lora-rank", latent->queryRank);
        draft.flag("--kv-lora-rank", latent->keyValueRank);
        draft.flag("--qk-head-dim", latent->keySize);
        draft.flag("--qk-pos-emb-head-dim", latent->rotarySize);
        draft.flag("--v-head-dim", latent->valueSize);
        draft.flag("--qk-layernorm");
        draft.flagIf(!latent->bias, "--disable-bias-linear");
    }
    const auto* attention = findBlock<Attention>(model);
    if (attention == nullptr)
        return;
    draft.flag("--num-attention-heads", attention->heads);
    draft.flag("--kv-channels", attention->headSize);
    if (attention->kvHeads != attention->heads) {
        draft.flag("--group-query-attention");
        draft.flag("--num-query-groups", attention->kvHeads);
    }
    draft.flagIf(attention->queryKeyNorm, "--qk-layernorm");
    draft.flagIf(!attention->outputBias, "--disable-bias-linear");
    draft.flagIf(!attention->outputBias && attention->qkvBias, "--add-qkv-bias");
    bool isPlain = true;
    forEachBlock(model, [&](const Block& block, int) {
        const auto* other = std::get_if<Attention>(&block);
        const auto* mlp = std::get_if<FeedForward>(&block);
        isPlain = isPlain && (other == nullptr || (*other == *attention && other->norms == 1)) &&
                  (mlp == nullptr || mlp->norms == 1);
    });
    if (!isPlain)
        draft.note("the model's norms or windows are not those of its plain layer, and the flags leave that out");
    else if (attention->slidingWindow > 0)
        draft.flag("--window-size", fmt::format("{},0", attention->slidingWindow - 1));
}

/// "([0]*3+[1]*58)"; empty if every layer has experts.
std::string expertPatternOf(const Model& model)
{
    std::vector<std::string> runs;
    bool hasDense = false;
    for (const LayerGroup& group : model.layers) {
        const bool hasExperts = std::ranges::any_of(
            group.blocks, [](const Block& block) { return std::holds_alternative<Experts>(block); });
        hasDense = hasDense || !hasExperts;
        runs.push_back(fmt::format("[{}]*{}", hasExperts ? 1 : 0, group.repeat));
    }
    return hasDense ? fmt::format("({})", joined(runs, "+")) : "";
}

void addMlps(LaunchDraft& draft)
{
    const Model& model = draft.scenario.model;
    const auto* mlp = findBlock<FeedForward>(model);
    const auto* experts = findBlock<Experts>(model);
    if (mlp != nullptr || experts != nullptr) {
        draft.flag("--ffn-hidden-size", mlp != nullptr ? mlp->inner : experts->inner);
        draft.flagIf(mlp != nullptr ? mlp->gated : experts->gated, "--swiglu");
    }
    if (experts == nullptr)
        return;
    draft.flag("--num-experts", experts->count);
    draft.flag("--moe-router-topk", experts->perToken);
    draft.flag("--moe-ffn-hidden-size", experts->inner);
    if (experts->sharedInner > 0)
        draft.flag("--moe-shared-expert-intermediate-size", experts->sharedInner);
    if (const std::string pattern = expertPatternOf(model); !pattern.empty())
        draft.flag("--moe-layer-freq", pattern);
    draft.flag("--moe-grouped-gemm");
    draft.flag("--moe-token-dispatcher-type", "alltoall");
}

void addModel(LaunchDraft& draft)
{
    const Model& model = draft.scenario.model;
    const auto* embedding = findBlock<Embedding>(model);
    const auto* head = findBlock<Head>(model);
    const int positions = embedding != nullptr ? embedding->learnedPositions : 0;
    draft.flag("--num-layers", layerCount(model));
    draft.flag("--hidden-size", model.hidden);
    addAttention(draft);
    addMlps(draft);
    draft.flag("--normalization", labelOf(model.norm));
    draft.flag("--position-embedding-type", positions > 0 ? "learned_absolute" : "rope");
    draft.flag("--max-position-embeddings",
               std::max(draft.scenario.workload.sequence, positions > 0 ? positions : model.maxSequence));
    draft.flag("--vocab-size", model.vocabulary);
    draft.flagIf(head != nullptr && !head->tied, "--untie-embeddings-and-output-weights");
    if (!model.dropout) {
        draft.flag("--attention-dropout", 0);
        draft.flag("--hidden-dropout", 0);
    }
}

void addDegrees(LaunchDraft& draft)
{
    const Strategy& strategy = draft.strategy;
    draft.flag("--tensor-model-parallel-size", strategy.tp);
    draft.flag("--pipeline-model-parallel-size", strategy.pp);
    draft.flag("--context-parallel-size", strategy.cp);
    if (strategy.cp > 1)
        draft.flag("--cp-comm-type", strategy.contextMethod == ContextMethod::Ring ? "p2p" : "a2a");
    if (expertsOf(draft.scenario.model)) {
        draft.flag("--expert-model-parallel-size", strategy.ep);
        draft.flag("--expert-tensor-parallel-size", expertTp(draft.scenario));
    }
    draft.flagIf(strategy.sequenceParallel && strategy.tp > 1, "--sequence-parallel");
    if (std::ranges::min(draft.split) != std::ranges::max(draft.split)) {
        std::vector<std::string> chunks;
        chunks.reserve(draft.split.size());
        for (const int layers : draft.split)
            chunks.push_back(layers > 0 ? fmt::format("t*{}", layers) : "");
        draft.flag("--pipeline-model-parallel-layout", fmt::format("E{}L", joined(chunks, "|")));
    } else if (draft.plan.schedule == Schedule::Interleaved) {
        draft.flag("--num-layers-per-virtual-pipeline-stage", draft.split.front());
    }
}

void addSavers(LaunchDraft& draft)
{
    const Strategy& strategy = draft.strategy;
    const Plan& plan = draft.plan;
    draft.flagIf(strategy.zero != Zero::Off, "--use-distributed-optimizer");
    if (const int replicas = strategy.dp * strategy.cp;
        strategy.zero != Zero::Off && strategy.shardGroup > 0 && strategy.shardGroup < replicas)
        draft.flag("--num-distributed-optimizer-instances", replicas / strategy.shardGroup);
    if (strategy.zero >= Zero::Gradients) {
        draft.flag("--use-megatron-fsdp");
        draft.flag("--data-parallel-sharding-strategy",
                   strategy.zero == Zero::Weights ? "optim_grads_params" : "optim_grads");
        draft.flag("--ckpt-format", "fsdp_dtensor");
    }
    if (const bool isAll = plan.recompute == Recompute::Full; isAll || plan.fullyRecomputed > 0) {
        draft.flag("--recompute-granularity", "full");
        draft.flag("--recompute-method", isAll ? "uniform" : "block");
        draft.flag("--recompute-num-layers", isAll ? 1 : plan.fullyRecomputed);
    } else if (plan.recompute == Recompute::Selective) {
        draft.flag("--recompute-granularity", "selective");
    }
    draft.flagIf(strategy.offload.optimizer, "--optimizer-cpu-offload");
    draft.flagIf(strategy.offload.optimizer, "--use-precision-aware-optimizer");
    if (strategy.offload.activations)
        draft.flag("--cpu-offloading-num-layers", layerCount(draft.scenario.model) - 1);
}

void addWorkload(LaunchDraft& draft)
{
    const Workload& workload = draft.scenario.workload;
    const bool isBf16 = workload.precision == Precision::Bf16 || workload.precision == Precision::Fp8;
    draft.flag("--micro-batch-size", draft.strategy.microBatch);
    draft.flag("--global-batch-size", workload.globalBatch);
    draft.flag("--seq-length", workload.sequence);
    draft.flag("--optimizer", keyOf(workload.optimizer));
    draft.flagIf(isBf16, "--bf16");
    draft.flagIf(workload.precision == Precision::Fp16, "--fp16");
    if (workload.precision == Precision::Fp8)
        draft.flag("--fp8-format", "hybrid");
    draft.flagIf(isBf16 && !draft.scenario.stack.fp32Gradients, "--grad-reduce-in-bf16");
}

/// As far as the stack has them, and Megatron's rules allow.
void addOverlaps(LaunchDraft& draft)
{
    const Stack& stack = draft.scenario.stack;
    const Strategy& strategy = draft.strategy;
    const bool overlapsGradients = stack.overlapGradientReduction && strategy.dp * strategy.cp > 1;
    draft.flagIf(overlapsGradients, "--overlap-grad-reduce");
    draft.flagIf(overlapsGradients && stack.overlapWeightGather && strategy.zero != Zero::Off,
                 "--overlap-param-gather");
    draft.flagIf(stack.pipelineTensorTraffic && strategy.sequenceParallel && strategy.tp > 1, "--tp-comm-overlap");
    draft.flagIf(!stack.overlapSends && draft.plan.schedule == Schedule::Interleaved && strategy.pp > 2,
                 "--no-overlap-p2p-communication");
}

} // namespace

LaunchSettings megatronSettings(LaunchDraft draft)
{

    addDegrees(draft);
    addWorkload(draft);
    addSavers(draft);
    addOverlaps(draft);
    addModel(draft);
    const Strategy& strategy = draft.strategy;
    const bool isBlackwell =
        lowercase(draft.scenario.cluster.groups.front().device.name).find("b200") != std::string::npos;
    const char* prelude = "";
    if (strategy.zero >= Zero::Gradients)
        prelude = "unset CUDA_DEVICE_MAX_CONNECTIONS\n";
    else if (strategy.tp * strategy.cp > 1 && !isBlackwell)
        prelude = "export CUDA_DEVICE_MAX_CONNECTIONS=1\n";
    return draft.script("pretrain_gpt.py", prelude);
}

} // namespace shardscope
