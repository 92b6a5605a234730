#include "core/base/text.h"
#include "core/syntax/json_writing.h"
#include "core/trainers/launch_origin.h"
#include "core/trainers/readers.h"
#include "core/trainers/script_builder.h"
#include "core/trainers/trainer_info.h"

namespace shardscope {
namespace {

bool usesAutoTp(const Strategy& strategy)
{
    return strategy.tp > 1 && strategy.pp == 1;
}

void noteWhatPythonSets(ScriptBuilder& builder)
{
    const Strategy& strategy = builder.strategy;
    builder.note(fmt::format("start {} processes, on sequences of {}", devicesNeeded(strategy),
                             builder.scenario.workload.sequence));
    if (strategy.pp > 1)
        builder.note(
            fmt::format("give PipelineModule num_stages={}, and partition_method='type:' with the class of your "
                        "layers, for {} on each stage",
                        strategy.pp, builder.split.front()));
    if (strategy.pp > 1 && strategy.tp > 1)
        builder.note(fmt::format(
            "in a pipeline the model itself must be split over a tp of {}, as by Megatron-DeepSpeed", strategy.tp));
    if (strategy.ep > 1)
        builder.note(fmt::format("give each MoE layer ep_size={}", strategy.ep));
    if (strategy.cp > 1)
        builder.note("wrap the attention and the data loader for Ulysses, as deepspeed.runtime.sequence_parallel does");
    if (strategy.offload.optimizer || builder.scenario.workload.optimizer == Optimizer::Muon)
        builder.note("pass no optimizer to deepspeed.initialize, and add the learning rate to the one here");
    if (strategy.offload.activations)
        builder.note("call deepspeed.checkpointing.configure with this config, or nothing is offloaded");
    if (builder.plan.recompute == Recompute::Full && strategy.pp == 1)
        builder.note("run each layer through deepspeed.checkpointing.checkpoint");
}

/// The same for ourselves, so that the file reads back whole. DeepSpeed passes over keys that it does not know.
JsonValue restOf(const ScriptBuilder& builder)
{
    const Strategy& strategy = builder.strategy;
    JsonValue rest{{"sequence", builder.scenario.workload.sequence},
                   {"optimizer", keyOf(builder.scenario.workload.optimizer)}};
    rest.update(originJson(builder.scenario, Trainer::DeepSpeed));
    if (usesAutoTp(strategy))
        rest["global_batch"] = builder.scenario.workload.globalBatch;
    if (strategy.pp > 1)
        rest.update({{"tp", strategy.tp}, {"pp", strategy.pp}, {"layers_per_stage", builder.split}});
    if (strategy.ep > 1)
        rest.update({{"ep", strategy.ep}, {"expert_tp", expertTp(builder.scenario)}});
    return rest;
}

} // namespace

JsonValue deepSpeedZeroOf(const ScriptBuilder& builder)
{
    const Strategy& strategy = builder.strategy;
    JsonValue zero{{"stage", stageOf(strategy.zero)}};
    if (strategy.zero != Zero::Off)
        zero["overlap_comm"] = builder.scenario.stack.overlapsReduction(strategy.zero == Zero::Weights);
    if (strategy.zero == Zero::Weights && strategy.shardGroup > 0)
        zero["mics_shard_size"] = strategy.shardGroup;
    if (strategy.offload.optimizer)
        zero["offload_optimizer"] = {{"device", "cpu"}};
    if (strategy.offload.optimizer && strategy.optimizerOffloadShare < 1)
        zero["offload_optimizer"]["ratio"] = strategy.optimizerOffloadShare;
    if (strategy.offload.weights)
        zero["offload_param"] = {{"device", "cpu"}};
    return zero;
}

namespace {

LaunchSettings deepSpeedSettings(ScriptBuilder builder)
{

    noteWhatPythonSets(builder);
    const Strategy& strategy = builder.strategy;
    const Workload& workload = builder.scenario.workload;
    JsonValue config{{"_comment", builder.heading()},
                     {deepSpeedRestKey, restOf(builder)},
                     {"train_batch_size", workload.globalBatch},
                     {"train_micro_batch_size_per_gpu", strategy.microBatch},
                     {"gradient_accumulation_steps", builder.plan.microBatches},
                     {"zero_optimization", deepSpeedZeroOf(builder)}};
    if (workload.precision != Precision::Fp32)
        config[std::string(keyOf(workload.precision))] = {{"enabled", true}};
    if (workload.optimizer == Optimizer::AdamPureBf16)
        config["bf16"].update({{"bf16_master_weights_and_grads", true}, {"bf16_optimizer_states", true}});
    if (usesAutoTp(strategy)) {
        config["tensor_parallel"] = {{"autotp_size", strategy.tp}};
        // It would check the batch against all the GPUs, not against the replicas.
        config.erase("train_batch_size");
    }
    if (strategy.cp > 1)
        config.update({{"data_parallel_size", strategy.dp}, {"sequence_parallel_size", strategy.cp}});
    const bool isSgd = workload.optimizer == Optimizer::Sgd;
    if (const bool isMuon = workload.optimizer == Optimizer::Muon; strategy.offload.optimizer || isMuon)
        config["optimizer"] = {{"type", isMuon ? "Muon" : isSgd ? "SGD" : "AdamW"}, {"params", JsonValue::object()}};
    if (isSgd && strategy.zero != Zero::Off)
        config["zero_allow_untested_optimizer"] = true;
    if (builder.plan.recompute == Recompute::Full) {
        // Partitioning would make the copies to the host blocking.
        config["activation_checkpointing"] = {{"partition_activations", false},
                                              {"cpu_checkpointing", strategy.offload.activations}};
        if (strategy.pp > 1)
            config["pipeline"] = {{"activation_checkpoint_interval", 1}};
    }
    return builder.config(jsonText(config), R"("$@" --deepspeed --deepspeed_config "$config")");
}

} // namespace

const TrainerInfo deepSpeedTrainer{
    .version = "edaa7221 of August 2026",
    .stackName = "deepspeed",
    .schedules = {Schedule::OneForwardOneBackward},
    .precisions = {Precision::Fp32, Precision::Fp16, Precision::Bf16},
    .optimizers = {Optimizer::Adam, Optimizer::AdamPureBf16, Optimizer::Muon, Optimizer::Sgd},
    .options = {SettingId::OffloadFraction},
    .usualContextMethod = ContextMethod::AllToAll,
    .check = checkDeepSpeed,
    .write = deepSpeedSettings,
    .configExtension = "json",
    .jobArguments = "your training script and its flags"};

} // namespace shardscope
