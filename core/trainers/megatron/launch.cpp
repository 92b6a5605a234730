#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/trainers/script_builder.h"
#include "core/trainers/trainer_info.h"

namespace shardscope {
namespace {

void addDegrees(ScriptBuilder& builder)
{
    const Strategy& strategy = builder.strategy;
    builder.flag("--tensor-model-parallel-size", strategy.tp);
    builder.flag("--pipeline-model-parallel-size", strategy.pp);
    builder.flag("--context-parallel-size", strategy.cp);
    if (strategy.cp > 1)
        builder.flag("--cp-comm-type", strategy.contextMethod == ContextMethod::Ring       ? "p2p"
                                       : strategy.contextMethod == ContextMethod::AllToAll ? "a2a"
                                                                                           : "all_gather");
    builder.flagIf(!hasUsualAxisOrder(strategy), "--use-tp-pp-dp-mapping");
    if (expertsOf(builder.scenario.model)) {
        builder.flag("--expert-model-parallel-size", strategy.ep);
        builder.flag("--expert-tensor-parallel-size", expertTp(builder.scenario));
    }
    builder.flagIf(strategy.sequenceParallel && strategy.tp > 1, "--sequence-parallel");
    // A hybrid's pattern has its stages in it.
    if (isMegatronHybrid(builder.scenario.model))
        return;
    if (std::ranges::min(builder.split) != std::ranges::max(builder.split)) {
        std::vector<std::string> chunks =
            mapped(builder.split, [&](const int layers) { return layers > 0 ? fmt::format("t*{}", layers) : ""; });
        builder.flag("--pipeline-model-parallel-layout",
                     fmt::format("E{}{}L", joined(chunks, "|"), std::string(mtpLayersOf(builder.scenario), 'm')));
    } else if (builder.plan.schedule == Schedule::Interleaved) {
        builder.flag("--num-layers-per-virtual-pipeline-stage", builder.split.front());
    }
}

void addMemoryOptions(ScriptBuilder& builder)
{
    const Strategy& strategy = builder.strategy;
    const Plan& plan = builder.plan;
    builder.flagIf(strategy.zero != Zero::Off, "--use-distributed-optimizer");
    if (const int replicas = strategy.dp * strategy.cp;
        strategy.zero != Zero::Off && strategy.shardGroup > 0 && strategy.shardGroup < replicas)
        builder.flag("--num-distributed-optimizer-instances", replicas / strategy.shardGroup);
    if (shardsGradients(strategy.zero)) {
        builder.flag("--use-megatron-fsdp");
        builder.flag("--data-parallel-sharding-strategy",
                     strategy.zero == Zero::Weights ? "optim_grads_params" : "optim_grads");
        builder.flag("--ckpt-format", "fsdp_dtensor");
        if (builder.scenario.stack.fp32Gradients)
            builder.flag("--megatron-fsdp-main-grads-dtype", "fp32");
    }
    if (const bool isAll = plan.recompute == Recompute::Full; isAll || plan.fullyRecomputed > 0) {
        builder.flag("--recompute-granularity", "full");
        builder.flag("--recompute-method", isAll ? "uniform" : "block");
        builder.flag("--recompute-num-layers", isAll ? 1 : plan.fullyRecomputed);
    }
}

void addWorkload(ScriptBuilder& builder)
{
    const Workload& workload = builder.scenario.workload;
    const bool isBf16 = widePrecisionOf(workload.precision) == Precision::Bf16;
    builder.flag("--micro-batch-size", builder.strategy.microBatch);
    builder.flag("--global-batch-size", workload.globalBatch);
    builder.flag("--seq-length", workload.sequence);

    builder.flagIf(isBf16, "--bf16");
    builder.flagIf(workload.precision == Precision::Fp16, "--fp16");

    builder.flagIf(isBf16 && !builder.scenario.stack.fp32Gradients, "--grad-reduce-in-bf16");
    builder.flagIf(workload.precision == Precision::Fp16 && builder.scenario.stack.fp32Gradients,
                   "--accumulate-allreduce-grads-in-fp32");
}

/// As far as the stack has them, and Megatron's rules allow.
void addSwitches(ScriptBuilder& builder)
{
    const Stack& stack = builder.scenario.stack;
    const Strategy& strategy = builder.strategy;
    const bool overlapsGradients = stack.overlapsReduction(strategy.zero == Zero::Weights);
    builder.flagIf(overlapsGradients, "--overlap-grad-reduce");
    builder.flagIf(overlapsGradients && stack.overlapWeightGather && strategy.zero != Zero::Off,
                   "--overlap-param-gather");
    builder.flagIf(stack.pipelineTensorTraffic && strategy.sequenceParallel && strategy.tp > 1, "--tp-comm-overlap");
    builder.flagIf(!stack.overlapsSends(true) && builder.plan.schedule == Schedule::Interleaved && strategy.pp > 2,
                   "--no-overlap-p2p-communication");
    builder.flagIf(builder.execution.loss == Loss::Fused, "--cross-entropy-loss-fusion");
    if (!stack.flashAttention)
        builder.flag("--attention-backend", "unfused");
}

LaunchSettings megatronSettings(ScriptBuilder builder)
{

    addDegrees(builder);
    addWorkload(builder);
    addMemoryOptions(builder);
    addMegatronOptions(builder);
    addSwitches(builder);
    addMegatronModel(builder);
    const Strategy& strategy = builder.strategy;
    const bool isBlackwell = std::ranges::all_of(builder.scenario.cluster.groups,
                                                 [](const NodeGroup& nodes) { return nodes.device.fp4FlopsPerS > 0; });
    const char* prelude = "";
    if (shardsGradients(strategy.zero))
        prelude = "unset CUDA_DEVICE_MAX_CONNECTIONS\n";
    else if (strategy.tp * strategy.cp > 1 && !isBlackwell)
        prelude = "export CUDA_DEVICE_MAX_CONNECTIONS=1\n";
    return builder.script(isMegatronHybrid(builder.scenario.model) ? "pretrain_hybrid.py" : "pretrain_gpt.py", prelude);
}

} // namespace

const TrainerInfo megatronTrainer{
    .version = "d98e8a64 of August 2026",
    .stackName = "megatron",
    .schedules = {Schedule::OneForwardOneBackward, Schedule::Interleaved},
    .precisions = {Precision::Fp32, Precision::Fp16, Precision::Bf16, Precision::Fp8, Precision::Fp8Blockwise,
                   Precision::Mxfp8, Precision::Nvfp4},
    .optimizers = {Optimizer::Adam, Optimizer::AdamBf16Moments, Optimizer::Muon, Optimizer::Sgd},
    .features = Features{Feature::GatedDelta, Feature::Mamba2, Feature::Indexer, Feature::OutputGate, Feature::Sinks,
                         Feature::LatentExperts, Feature::SharedExpertGate},
    .predictsMoreTokens = true,
    .options = {SettingId::AxisOrder, SettingId::ExpertTp, SettingId::Dispatcher, SettingId::DispatcherSms,
                SettingId::OverlapExperts, SettingId::RecomputeModules, SettingId::Loss, SettingId::OffloadModules,
                SettingId::OffloadLayers, SettingId::OffloadFraction, SettingId::CudaGraphs, SettingId::Fp8ParamGather},
    .check = checkMegatron,
    .write = megatronSettings};

} // namespace shardscope
