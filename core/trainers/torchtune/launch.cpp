#include "core/base/text.h"
#include "core/trainers/script_builder.h"
#include "core/trainers/torchtune/terms.h"
#include "core/trainers/trainer_info.h"

namespace shardscope {

namespace {

void checkTorchtune(TrainerCheck& check)
{
    checkFineTuning(check);
    const Strategy& strategy = check.strategy;
    const Workload& workload = check.scenario.workload;
    const Offload& offload = strategy.offload;
    const bool adaptsMlp = workload.adapts(LoraTarget::Up);
    check.require(workload.loraRank == 0 || (workload.adapts(LoraTarget::Gate) == adaptsMlp &&
                                             workload.adapts(LoraTarget::Down) == adaptsMlp),
                  {}, "it adapts all three matrices of the MLP, or none", "Change --lora-targets");
    check.require(strategy.dp == 1 || shardsGradients(strategy.zero), {SettingId::Zero}, "on several GPUs it runs FSDP",
                  "Use --zero 2 or 3");
    check.require(strategy.dp == 1 || workload.optimizer == Optimizer::AdamPureBf16, {SettingId::Dp},
                  "its 8-bit optimizers are for one GPU", "Use --optimizer adam-pure-bf16");
    check.require(offload.optimizer == offload.weights && (!offload.weights || strategy.dp > 1), {SettingId::Offload},
                  "it offloads the weights together with the optimizer, and only under FSDP",
                  "Use --offload optimizer,weights on several GPUs, or neither");
    check.require(!offload.activations || check.recompute == Recompute::Full,
                  {SettingId::Offload, SettingId::Recompute}, "it offloads only the checkpoints of full recompute",
                  "Add --recompute full");
    check.require(!strategy.stepsInBackward || workload.loraRank == 0, {SettingId::StepInBackward},
                  "its LoRA recipes have no step in the backward pass", "Switch it off");
}

LaunchSettings torchtuneSettings(ScriptBuilder builder)
{
    const Strategy& strategy = builder.strategy;
    const Workload& workload = builder.scenario.workload;
    const auto set = [&](std::string_view key, const auto& value) { builder.word(fmt::format("{}={}", key, value)); };
    set("batch_size", strategy.microBatch);
    set("gradient_accumulation_steps", builder.plan.microBatches);
    set("tokenizer.max_seq_len", workload.sequence);
    set("dataset.packed", true);
    set("dtype", "bf16");
    set("compile", builder.scenario.stack.fusedElementwise);
    set("optimizer._component_",
        firstWhere(tuneOptimizers, [&](const auto& known) { return known.first == workload.optimizer; })->second);
    if (workload.optimizer != Optimizer::AdamPureBf16)
        builder.note(
            "if the config has optimizer.fused, add ~optimizer.fused, since bitsandbytes takes no such argument");
    set("enable_activation_checkpointing", builder.plan.recompute == Recompute::Full);
    set("enable_activation_offloading", strategy.offload.activations);
    if (workload.loraRank > 0) {
        std::vector<std::string> modules;
        for (const auto& [target, name] : tuneAttentionModules) {
            if (workload.adapts(target))
                modules.emplace_back(name);
        }
        set("model.lora_rank", workload.loraRank);
        set("model.lora_attn_modules", fmt::format("[{}]", joined(modules, ",")));
        set("model.apply_lora_to_mlp", workload.adapts(LoraTarget::Up));
        set("model.quantize_base", traitsOf(workload.weightFormat).bits == 4);
    } else {
        set("optimizer_in_bwd", strategy.stepsInBackward);
    }
    if (strategy.dp > 1) {
        set("data_parallel_replicate_dim", strategy.shardGroup > 0 ? strategy.dp / strategy.shardGroup : 1);
        set("fsdp_reshard_after_forward", strategy.zero == Zero::Weights);
        set("fsdp_cpu_offload", strategy.offload.weights);
    }

    const std::string_view kind = workload.loraRank > 0 ? "lora" : "full";
    builder.launchWith("tune run", strategy.dp > 1);
    return builder.script(
        fmt::format(
            R"({0}_finetune_{1} --config "${{CONFIG:?name the config of your model, such as llama3_1/8B_{0}{2}}}")",
            kind, strategy.dp > 1 ? "distributed" : "single_device", strategy.dp > 1 ? "" : "_single_device"),
        {});
}

} // namespace

const TrainerInfo torchtuneTrainer{
    .version = "bd2a0fc7 of April 2026",
    .stackName = "torchtune",
    .schedules = {Schedule::OneForwardOneBackward},
    .precisions = {Precision::Bf16},
    .optimizers = {Optimizer::AdamPureBf16, Optimizer::Adam8Bit, Optimizer::Adam8BitPaged},
    .features = Features{Feature::ChunkedAttention},
    .mode = Mode::Finetune,
    .options = {SettingId::StepInBackward},
    .usualOptimizer = Optimizer::AdamPureBf16,
    .check = checkTorchtune,
    .write = torchtuneSettings};

} // namespace shardscope
