#include "core/io/deepspeed_config.h"
#include "core/io/json_writing.h"
#include "core/launch/draft.h"
#include "core/scenario/text.h"

namespace shardscope {
namespace {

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

/// The same for ourselves, so that the file reads back whole. DeepSpeed passes over keys that it does not know.
JsonValue restOf(const LaunchDraft& draft)
{
    const Strategy& strategy = draft.strategy;
    JsonValue rest{{"sequence", draft.scenario.workload.sequence},
                   {"optimizer", keyOf(draft.scenario.workload.optimizer)}};
    if (strategy.pp > 1)
        rest.update({{"tp", strategy.tp}, {"pp", strategy.pp}, {"layers_per_stage", draft.split}});
    if (strategy.ep > 1)
        rest.update({{"ep", strategy.ep}, {"expert_tp", expertTp(draft.scenario)}});
    return rest;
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

    noteWhatPythonSets(draft);
    const Strategy& strategy = draft.strategy;
    const Workload& workload = draft.scenario.workload;
    JsonValue config{{"_comment", draft.heading()},
                     {deepSpeedRestKey, restOf(draft)},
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
    return draft.config(jsonText(config), R"("$@" --deepspeed --deepspeed_config "$config")");
}

} // namespace shardscope
