// NeMo's YAML, as of NeMo-Framework-Launcher 26e42fa9, and Megatron Bridge's, as of 067f987d. Both end in Megatron's
// arguments.

#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/presets/presets.h"
#include "core/syntax/unsimulated.h"
#include "core/trainers/lora_targets.h"
#include "core/trainers/megatron/arguments.h"
#include "core/trainers/readers.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

using Renaming = std::pair<std::string_view, std::string_view>; ///< a path in the file, and Megatron's name

constexpr auto nemoRenamings = std::to_array<Renaming>({
    {"model.encoder_seq_length", "seq_length"},
    {"model.data.train_ds.max_seq_length", "seq_length"},
    {"model.bias", "add_bias_linear"},
    {"model.qkv_bias", "add_qkv_bias"},
    {"model.override_vocab_size", "vocab_size"},
    {"model.tokenizer.type", "tokenizer_type"},
    {"model.tokenizer.type", "tokenizer_model"},
    {"model.activations_checkpoint_granularity", "recompute_granularity"},
    {"model.activations_checkpoint_method", "recompute_method"},
    {"model.activations_checkpoint_num_layers", "recompute_num_layers"},
    {"model.ub_tp_comm_overlap", "tp_comm_overlap"},
    {"model.fsdp", "use_torch_fsdp2"},
    {"model.optim.overlap_grad_sync", "overlap_grad_reduce"},
    {"model.optim.overlap_param_sync", "overlap_param_gather"},
});

constexpr auto bridgeRenamings = std::to_array<Renaming>({
    {"model.hf_model_id", "model"},
    {"dataset.sequence_length", "seq_length"},
    {"dataset.seq_length", "seq_length"},
    {"model.seq_length", "seq_length"},
    {"train.micro_batch_size", {}},
    {"train.global_batch_size", {}},
    {"tokenizer.tokenizer_type", {}},
    {"tokenizer.tokenizer_model", {}},
    {"tokenizer.vocab_size", {}},
    {"model.vocab_size", {}},
    {"ddp.use_distributed_optimizer", {}},
    {"ddp.overlap_grad_reduce", {}},
    {"ddp.overlap_param_gather", {}},
    {"ddp.data_parallel_sharding_strategy", {}},
    {"ddp.grad_reduce_in_fp32", "accumulate_allreduce_grads_in_fp32"},
    {"dist.use_megatron_fsdp", {}},
    {"dist.use_torch_fsdp2", {}},
    {"optimizer.optimizer", {}},
    {"optimizer.use_distributed_optimizer", {}},
    {"optimizer.exp_avg_dtype", {}},
    {"optimizer.exp_avg_sq_dtype", {}},
    {"optimizer.optimizer_cpu_offload", {}},
    {"optimizer.optimizer_offload_fraction", {}},
});

constexpr auto unsimulatedInNemo = std::to_array<Unsimulated>({
    {"model.encoder.num_layers", "an encoder with a decoder"},
    {"model.mm_cfg", "a vision tower"},
    {"model.vision", "a vision tower"},
    {"model.unet_config", "a diffusion model"},
    {"model.teacher", "distillation"},
    {"model.peft.peft_scheme", "another kind of tuning", "lora"},
    {"model.mcore_customization_config.parallel_attention", "attention beside the MLP"},
});

/// Of a layout as lists of words, a stage to each.
std::string layoutPatternOf(const JsonNode& layout)
{
    const auto lettersOf = [](const JsonNode& stage) {
        std::string letters;
        for (const JsonNode& part : stage.items())
            letters += part.text() == "decoder" ? 't' : part.text() == "mtp" ? 'm' : 'E';
        return letters;
    };
    return joined(mapped(layout.items(), lettersOf), "|");
}

/// "bf16-mixed", "16", or Bridge's "bf16_with_fp8_current_scaling_mixed".
void takePrecisionNamed(const std::string& name, JobArguments& arguments)
{
    if (contains(name, "16"))
        arguments.set(contains(name, "bf16") ? "bf16" : "fp16", "true");
    if (contains(name, "fp4"))
        arguments.set("fp4", "e2m1");
    if (!contains(name, "fp8"))
        return;
    arguments.set("fp8", "hybrid");
    arguments.set("fp8_recipe", contains(name, "mxfp8")        ? "mxfp8"
                                : contains(name, "subchannel") ? "blockwise"
                                                               : "tensorwise");
}

void takeNemo(const JsonNode& root, JobArguments& arguments)
{
    if (nodeAt(root, "model.bert_binary_head") || nodeAt(root, "model.img_h"))
        refuseOtherThanGpt(root.file(), "model");
    for (const auto& [path, key] : nemoRenamings)
        arguments.take(root, path, key);
    // These two name fp8's format whether or not it is on, and older Megatron-LM meant full recompute by the third.
    for (const std::string_view key : {"fp8_hybrid", "fp8_e4m3", "activations_checkpoint_method"})
        arguments.erase(key);
    takePrecisionNamed(lowercase(textAt(root, "trainer.precision")), arguments);
    const std::string optimizer = textAt(root, "model.optim.name");
    arguments.set("optimizer", optimizer.empty() || contains(optimizer, "adam") || contains(optimizer, "distributed")
                                   ? "adam"
                                   : optimizer);
    arguments.set("use_distributed_optimizer", contains(optimizer, "distributed") ? "true" : "false");
    if (textAt(root, "model.optim.grad_sync_dtype") == "bf16")
        arguments.set("grad_reduce_in_bf16", "true");
    const double gpus = parseNumber(textAt(root, "trainer.devices")).value_or(0) *
                        parseNumber(textAt(root, "trainer.num_nodes")).value_or(1);
    if (gpus > 0)
        arguments.set("world_size", fmt::format("{}", gpus));
}

void takeBridge(const JsonNode& root, JobArguments& arguments, Warnings& warnings)
{
    for (const auto& [path, key] : bridgeRenamings)
        arguments.take(root, path, key);
    arguments.takeAll(root, "comm_overlap");
    if (const std::optional<JsonNode> precision = root.find("mixed_precision"); precision && precision->isText())
        takePrecisionNamed(precision->text(), arguments);
    else
        arguments.takeAll(root, "mixed_precision");
    if (arguments.has("hidden_size"))
        return;
    // As in the recipes that come with it.
    arguments.setDefaults(
        "bf16=true use_distributed_optimizer=true overlap_grad_reduce=true overlap_param_gather=true");
    warnings.push_back(root.note("only overrides a recipe in Python, so a degree that it leaves out is taken as 1"));
}

} // namespace

bool isNemoConfig(const JsonNode& root)
{
    return (root.mentions("trainer") && nodeAt(root, "model.micro_batch_size")) ||
           nodeAt(root, "model.tensor_model_parallel_size") || nodeAt(root, "train.global_batch_size");
}

RunConfig readNemoConfig(const JsonNode& root, const JobContext& context, Warnings& warnings)
{
    refuseUnsimulated(root, unsimulatedInNemo);
    const bool isBridge = !root.mentions("trainer") && !nodeAt(root, "model.encoder_seq_length");
    JobArguments arguments(root.file(), context);
    arguments.takeAll(root, "model");
    if (const auto layout = nodeAt(root, "model.pipeline_model_parallel_layout"); layout && layout->isList())
        arguments.set("pipeline_model_parallel_layout", layoutPatternOf(*layout));
    if (isBridge)
        takeBridge(root, arguments, warnings);
    else
        takeNemo(root, arguments);
    takeTransformerConfig(arguments);
    arguments.set(megatronStackKey, isBridge ? "megatron-bridge" : "nemo");

    RunConfig config = configOfMegatronJob(std::move(arguments), {}, warnings);
    config.software = isBridge ? "Megatron Bridge" : "NeMo";
    const bool adapts = textAt(root, "model.peft.peft_scheme") == "lora";
    if (const auto rank = nodeAt(root, adapts ? "model.peft.lora_tuning.adapter_dim" : "peft.dim")) {
        config.tuning = {rank->count(1, maxLoraRank),
                         adapts ? loraTargetsAt(root, "model.peft.lora_tuning.target_modules", "attention_qkv")
                                : loraTargetsAt(root, "peft.target_modules")};
    }
    return config;
}

} // namespace shardscope
