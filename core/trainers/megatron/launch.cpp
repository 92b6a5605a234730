#include "core/base/text.h"
#include "core/trainers/draft.h"

namespace shardscope {
namespace {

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
        if (draft.scenario.stack.fp32Gradients)
            draft.flag("--megatron-fsdp-main-grads-dtype", "fp32");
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
    draft.flagIf(workload.precision == Precision::Fp16 && draft.scenario.stack.fp32Gradients,
                 "--accumulate-allreduce-grads-in-fp32");
}

/// As far as the stack has them, and Megatron's rules allow.
void addSwitches(LaunchDraft& draft)
{
    const Stack& stack = draft.scenario.stack;
    const Strategy& strategy = draft.strategy;
    const bool overlapsGradients = stack.overlapsReduction(strategy.zero == Zero::Weights);
    draft.flagIf(overlapsGradients, "--overlap-grad-reduce");
    draft.flagIf(overlapsGradients && stack.overlapWeightGather && strategy.zero != Zero::Off,
                 "--overlap-param-gather");
    draft.flagIf(stack.pipelineTensorTraffic && strategy.sequenceParallel && strategy.tp > 1, "--tp-comm-overlap");
    draft.flagIf(!stack.overlapsSends(true) && draft.plan.schedule == Schedule::Interleaved && strategy.pp > 2,
                 "--no-overlap-p2p-communication");
    draft.flagIf(stack.fusedLoss, "--cross-entropy-loss-fusion");
    if (!stack.flashAttention)
        draft.flag("--attention-backend", "unfused");
}

} // namespace

LaunchSettings megatronSettings(LaunchDraft draft)
{

    addDegrees(draft);
    addWorkload(draft);
    addSavers(draft);
    addSwitches(draft);
    addMegatronModel(draft);
    const Strategy& strategy = draft.strategy;
    const bool isBlackwell = std::ranges::all_of(draft.scenario.cluster.groups, [](const NodeGroup& nodes) {
        return contains(lowercase(nodes.device.name), "b200");
    });
    const char* prelude = "";
    if (strategy.zero >= Zero::Gradients)
        prelude = "unset CUDA_DEVICE_MAX_CONNECTIONS\n";
    else if (strategy.tp * strategy.cp > 1 && !isBlackwell)
        prelude = "export CUDA_DEVICE_MAX_CONNECTIONS=1\n";
    return draft.script("pretrain_gpt.py", prelude);
}

} // namespace shardscope
