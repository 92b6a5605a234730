#include "core/io/json_writing.h"
#include "core/launch/draft.h"
#include "core/scenario/text.h"

namespace shardscope {
namespace {

void requireDeepSpeedsRules(LaunchDraft& draft)
{
    const Strategy& strategy = draft.strategy;
    const Plan& plan = draft.plan;
    const Precision precision = draft.scenario.workload.precision;
    draft.require(strategy.pp == 1 || strategy.zero <= Zero::Optimizer, "a pipeline allows only ZeRO 0 or 1",
                  "Lower --zero, or use --pp 1");
    draft.require(strategy.pp == 1 || plan.schedule == Schedule::OneForwardOneBackward,
                  fmt::format("it has no {} schedule", labelOf(plan.schedule)), "Use --schedule 1f1b");
    draft.require(!expertsOf(draft.scenario.model) || strategy.ep == 1 || strategy.zero != Zero::Weights,
                  "its expert layer excludes ZeRO 3", "Lower --zero");
    draft.require(strategy.cp == 1 || strategy.contextMethod == ContextMethod::AllToAll,
                  "it splits a sequence only by all-to-all", "Use --cp-method all-to-all");
    draft.require(strategy.tp == 1 || !strategy.sequenceParallel, "its tp has no sequence parallelism",
                  "Use --no-sequence-parallel");
    draft.require(precision <= Precision::Bf16, fmt::format("it does not train in {}", keyOf(precision)),
                  "Use --precision bf16");
    draft.require(plan.recompute != Recompute::Selective && plan.fullyRecomputed == 0,
                  "it recomputes whole layers, and all of them", "Use --recompute full or none");
    draft.require(!strategy.offload.optimizer || strategy.zero != Zero::Off, "offloading the optimizer needs ZeRO",
                  "Add --zero 1");
    draft.require(!strategy.offload.weights || strategy.zero == Zero::Weights, "offloading weights needs ZeRO 3",
                  "Add --zero 3");
    draft.require(!strategy.offload.activations || plan.recompute == Recompute::Full,
                  "it offloads only the checkpoints of full recompute", "Add --recompute full");
    draft.require(strategy.shardGroup == 0 || strategy.zero == Zero::Off || strategy.zero == Zero::Weights,
                  "only ZeRO 3 can shard within groups", "Use --shard-group 0");
}

void noteWhatPythonSets(LaunchDraft& draft)
{
    const Strategy& strategy = draft.strategy;
    draft.note(fmt::format("start {} processes, on sequences of {}", devicesNeeded(strategy),
                           draft.scenario.workload.sequence));
    if (strategy.pp > 1)
        draft.note(fmt::format("give PipelineModule num_stages={}, with {} layers on the stages", strategy.pp,
                               formatCounts(draft.split)));
    if (strategy.pp > 1 && strategy.tp > 1)
        draft.note(fmt::format("in a pipeline the model itself must be split over a tp of {}, as by Megatron-DeepSpeed",
                               strategy.tp));
    if (strategy.ep > 1)
        draft.note(fmt::format("give each MoE layer ep_size={}", strategy.ep));
    if (draft.plan.recompute == Recompute::Full && strategy.pp == 1)
        draft.note("run each layer through deepspeed.checkpointing.checkpoint");
}

JsonValue zeroOf(const LaunchDraft& draft)
{
    const Strategy& strategy = draft.strategy;
    JsonValue zero{{"stage", static_cast<int>(strategy.zero)}};
    if (strategy.zero != Zero::Off)
        zero["overlap_comm"] = strategy.zero == Zero::Weights || draft.scenario.stack.overlapGradientReduction;
    if (strategy.zero == Zero::Weights && strategy.shardGroup > 0)
        zero["mics_shard_size"] = strategy.shardGroup;
    if (strategy.offload.optimizer)
        zero["offload_optimizer"] = {{"device", "cpu"}};
    if (strategy.offload.weights)
        zero["offload_param"] = {{"device", "cpu"}};
    return zero;
}

} // namespace

LaunchSettings deepSpeedSettings(LaunchDraft draft)
{
    requireDeepSpeedsRules(draft);
    noteWhatPythonSets(draft);
    const Strategy& strategy = draft.strategy;
    const Workload& workload = draft.scenario.workload;
    JsonValue config{{"_comment", draft.heading()},
                     {"train_batch_size", workload.globalBatch},
                     {"train_micro_batch_size_per_gpu", strategy.microBatch},
                     {"gradient_accumulation_steps", draft.plan.microBatches},
                     {"zero_optimization", zeroOf(draft)}};
    if (workload.precision != Precision::Fp32)
        config[std::string(keyOf(workload.precision))] = {{"enabled", true}};
    if (strategy.tp > 1 && strategy.pp == 1)
        config["tensor_parallel"] = {{"autotp_size", strategy.tp}};
    if (strategy.cp > 1)
        config["sequence_parallel_size"] = strategy.cp;
    if (draft.plan.recompute == Recompute::Full) {
        config["activation_checkpointing"] = {{"partition_activations", strategy.offload.activations},
                                              {"cpu_checkpointing", strategy.offload.activations}};
        if (strategy.pp > 1)
            config["pipeline"] = {{"activation_checkpoint_interval", 1}};
    }
    return std::move(draft).finish(jsonText(config));
}

} // namespace shardscope
