#include "core/trainers/script_builder.h"
#include "core/trainers/trainer_info.h"
#include "core/trainers/trl/terms.h"

namespace shardscope {

namespace {

/// The stack says which of the two shards the state.
bool usesDeepSpeed(const Scenario& scenario)
{
    return scenario.stack.name.starts_with(trlDeepSpeedStack) && scenario.strategy.zero != Zero::Off;
}

void checkTrl(TrainerCheck& check)
{
    checkFineTuning(check);
    const Strategy& strategy = check.strategy;
    const Workload& workload = check.scenario.workload;
    const Offload& offload = strategy.offload;
    check.require(strategy.execution.loss != Loss::Fused, {SettingId::Loss}, "its loss is plain or chunked",
                  "Use --loss chunked");
    check.require(strategy.zero == Zero::Off || strategy.shardGroup == 0, {SettingId::ShardGroup},
                  "its launch shards over all GPUs", "Use --shard-group 0");
    check.require(strategy.zero == Zero::Off || traitsOf(workload.optimizer).momentBytes >= 2, {SettingId::Zero},
                  "its 8-bit optimizers cannot be sharded", "Use --zero 0");
    if (usesDeepSpeed(check.scenario)) {
        check.require(!offload.weights || strategy.zero == Zero::Weights, {SettingId::Offload, SettingId::Zero},
                      "offloading weights needs ZeRO 3", "Add --zero 3");
        check.require(workload.optimizer == Optimizer::Adam, {SettingId::Zero},
                      "under DeepSpeed its launch has only Adam", "Use --optimizer adam");
        return;
    }
    check.require(strategy.zero != Zero::Optimizer, {SettingId::Zero}, "FSDP shards the gradients with the optimizer",
                  "Use --zero 0, 2 or 3, or --stack hf-deepspeed");
    check.require(offload.optimizer == offload.weights && (!offload.weights || strategy.zero != Zero::Off),
                  {SettingId::Offload}, "FSDP offloads the weights together with the optimizer",
                  "Use --offload optimizer,weights with --zero 3, or --stack hf-deepspeed");
}

void addAdapters(ScriptBuilder& builder)
{
    const Workload& workload = builder.scenario.workload;
    builder.flag("--use_peft");
    builder.flag("--lora_r", workload.loraRank);
    std::string modules = workload.loraTargets.empty() ? " all-linear" : "";
    for (const LoraTarget target : allOf<LoraTarget>())
        modules += workload.loraTargets.contains(target) ? fmt::format(" {}_proj", keyOf(target)) : "";
    builder.flag("--lora_target_modules" + modules);
    // Dropout would store a copy of each adapter's input.
    builder.flag("--lora_dropout", 0);
    if (traitsOf(workload.weightFormat).bits != 4)
        return;
    builder.flag("--load_in_4bit");
    builder.flag("--use_bnb_nested_quant");
    // Only a floating type can be sharded.
    if (builder.strategy.zero != Zero::Off)
        builder.flag("--bnb_4bit_quant_storage", workload.precision == Precision::Fp16 ? "float16" : "bfloat16");
}

void addSharding(ScriptBuilder& builder)
{
    const Strategy& strategy = builder.strategy;
    const bool recomputes = builder.plan.recompute == Recompute::Full;
    const bool usesFsdp = strategy.zero != Zero::Off && !usesDeepSpeed(builder.scenario);
    // Under FSDP, the Trainer's own checkpointing would gather the weights once more.
    builder.flag("--gradient_checkpointing", recomputes && !usesFsdp);
    builder.flagIf(strategy.offload.activations, "--activation_offloading");
    if (usesFsdp) {
        builder.flag("--fsdp");
        builder.flag("--fsdp_config", JsonValue{{"reshard_after_forward", strategy.zero == Zero::Weights},
                                                {"cpu_offload", strategy.offload.weights},
                                                {"activation_checkpointing", recomputes}}
                                          .dump());
    } else if (strategy.zero != Zero::Off) {
        builder.flag("--deepspeed", JsonValue{{"train_micro_batch_size_per_gpu", "auto"},
                                              {"gradient_accumulation_steps", "auto"},
                                              {keyOf(builder.scenario.workload.precision), {{"enabled", "auto"}}},
                                              {"zero_optimization", deepSpeedZeroOf(builder)}}
                                        .dump());
    }
}

LaunchSettings trlSettings(ScriptBuilder builder)
{
    const Workload& workload = builder.scenario.workload;
    const bool isFp16 = workload.precision == Precision::Fp16;
    const bool mixes = traitsOf(workload.optimizer).allowsMasterWeights;
    // Mixed precision updates the weights as they were loaded, so for an fp32 copy they must be loaded so.
    const bool loadsFp32 = mixes && workload.loraRank == 0 && !usesDeepSpeed(builder.scenario);
    builder.flag("--dtype", loadsFp32 ? "float32" : isFp16 ? "float16" : "bfloat16");
    builder.flag("--bf16", mixes && !isFp16);
    builder.flagIf(mixes && isFp16, "--fp16");
    builder.flag("--optim", std::ranges::find(trlOptimizers, workload.optimizer, &TrlOptimizer::optimizer)->name);
    builder.flag("--max_length", workload.sequence);
    builder.flag("--packing");
    builder.flag("--attn_implementation", "flash_attention_2");
    builder.flag("--per_device_train_batch_size", builder.strategy.microBatch);
    builder.flag("--gradient_accumulation_steps", builder.plan.microBatches);
    builder.flag("--loss_type", builder.execution.loss == Loss::Chunked ? "chunked_nll" : "nll");
    if (workload.loraRank > 0)
        addAdapters(builder);
    addSharding(builder);
    return builder.script(R"(-m trl.scripts.sft --model_name_or_path "${MODEL:?name the checkpoint}")", {});
}

} // namespace

const TrainerInfo trlTrainer{.version = "f2cd5771 of July 2026",
                             .stackName = "hf",
                             .schedules = {Schedule::OneForwardOneBackward},
                             .precisions = {Precision::Fp16, Precision::Bf16},
                             .optimizers = {Optimizer::Adam, Optimizer::AdamPureBf16, Optimizer::Adam8Bit,
                                            Optimizer::Adam8BitPaged, Optimizer::Sgd},
                             .mode = Mode::Finetune,
                             .options = {SettingId::Loss},
                             .check = checkTrl,
                             .write = trlSettings};

} // namespace shardscope
