// The programs that are built on Transformers' Trainer: TRL, LLaMA-Factory as of ff6d4d12, and axolotl as of 067b021c.

#include "core/base/text.h"
#include "core/syntax/text_file.h"
#include "core/syntax/unsimulated.h"
#include "core/trainers/launch_origin.h"
#include "core/trainers/readers.h"
#include "core/trainers/trl/arguments.h"

namespace shardscope {
namespace {

constexpr std::string_view preferences = "training on preferences or rewards";

constexpr auto unsimulatedInFactory = std::to_array<Unsimulated>({
    {"stage", preferences, "sft pt"},
    {"finetuning_type", "another kind of tuning", "lora full"},
    {"quantization_bit", "weights of another width than 4 bits", "4"},
    {"additional_target", "modules that are trained beside the adapters"},
    {"use_galore", "GaLore"},
    {"use_apollo", "APOLLO"},
    {"use_badam", "BAdam"},
    {"use_adam_mini", "Adam-mini"},
    {"use_llama_pro", "LLaMA Pro"},
    {"use_kt", "experts on the CPU"},
    {"mixture_of_depths", "a mixture of depths"},
    {"tensor_model_parallel_size", "its adapter to Megatron", "1"},
    {"pipeline_model_parallel_size", "its adapter to Megatron", "1"},
});

constexpr auto unsimulatedInAxolotl = std::to_array<Unsimulated>({
    {"rl", preferences},
    {"reward_model", preferences},
    {"adapter", "another kind of tuning", "lora qlora"},
    {"peft_use_dora", "DoRA"},
    {"unfrozen_parameters", "frozen parameters that are listed by name"},
    {"overrides_of_model_config", "changes to the model's config"},
    {"qat", "quantization-aware training"},
    {"gradient_checkpointing", "checkpoints on a disk", "true offload"},
});

/// In YAML it is a section, and on a command line JSON or the name of a file.
void takeFsdpConfig(JobArguments& arguments, const std::string& file)
{
    const std::string text = arguments.textOf("fsdp_config");
    if (text.empty())
        return;
    const std::optional<std::filesystem::path> path = fileNamedBy(file, text);
    if (!text.starts_with('{') && !path)
        arguments.node().at("fsdp_config").fail("that file is not beside this one", "Put a copy of it there");
    const JsonNode options = JsonNode::parse(path ? readText(*path) : text, path ? path->string() : file);
    takeFsdpOptions(JsonNode::of({{"fsdp_config", options.value()}}, file), "fsdp_config", arguments);
}

JobArguments trainerArgumentsOf(const JsonNode& root, const JobContext& context)
{
    JobArguments arguments(root.file(), context);
    arguments.takeAll(root);
    takeFsdpConfig(arguments, root.file());
    takeFsdpOptions(root, "fsdp_config", arguments);
    if (const std::optional<JsonNode> inPlace = root.find("deepspeed"); inPlace && inPlace->isObject())
        arguments.set("deepspeed", inPlace->written());
    return arguments;
}

RunConfig configOfFactoryJob(JobArguments arguments, Warnings& warnings)
{
    const JsonNode stated = arguments.node();
    refuseUnsimulated(stated, unsimulatedInFactory);
    if (!stated.flagOr("do_train", stated.mentions("per_device_train_batch_size")))
        stated.fail("is a config of LLaMA-Factory's that trains nothing", "Open one with do_train");
    for (const auto& [own, key] : {std::pair("cutoff_len", "max_length"),
                                   {"lora_rank", "lora_r"},
                                   {"lora_target", "lora_target_modules"},
                                   {"enable_liger_kernel", "use_liger_kernel"}})
        arguments.rename(own, key);
    const auto setIf = [&](bool holds, std::string_view pairs) { arguments.setDefaults(holds ? pairs : ""); };
    setIf(stated.textOr("finetuning_type", "lora") == "lora", "use_peft=true");
    setIf(stated.mentions("quantization_bit"), "load_in_4bit=true");
    setIf(stated.flagOr("pure_bf16", false), "dtype=bfloat16");
    setIf(stated.flagOr("use_muon", false), "optim=muon");
    setIf(stated.textOr("stage", "") == "pt" || stated.flagOr("neat_packing", false), "packing=true");
    arguments.set("gradient_checkpointing", stated.flagOr("disable_gradient_checkpointing", false) ? "false" : "true");
    arguments.setDefaults("max_length=2048 lora_r=8 lora_target_modules=all bf16=false loss_type=nll");
    RunConfig config = configOfTrainerJob(std::move(arguments), {}, warnings);
    config.software = "LLaMA-Factory";
    return config;
}

/// The configs of its next generation have sections, and other names.
void takeFactoryV1(const JsonNode& root, JobArguments& arguments)
{
    for (const auto& [path, key] : {std::pair("model", "model_name_or_path"),
                                    {"micro_batch_size", "per_device_train_batch_size"},
                                    {"peft_config.name", "finetuning_type"},
                                    {"peft_config.r", "lora_rank"},
                                    {"peft_config.target_modules", "lora_target"},
                                    {"quant_config.quantization_bit", "quantization_bit"},
                                    {"dist_config.config_file", "deepspeed"},
                                    {"dist_config.ep_size", "ep_size"},
                                    {"optim_config.name", "optim"}})
        arguments.take(root, path, key);
    if (textAt(root, "dist_config.name").starts_with("fsdp"))
        arguments.set("fsdp", "true");
    if (!isOnAt(root, "enable_activation_checkpointing", true))
        arguments.set("disable_gradient_checkpointing", "true");
    arguments.setDefaults("finetuning_type=full bf16=true");
}

bool hasFactoryCommand(std::string_view text)
{
    return contains(text, "--model_name_or_path") &&
           (contains(text, "llamafactory-cli") || contains(text, "--finetuning_type"));
}

} // namespace

bool isTrlScript(std::string_view text)
{
    return contains(text, "trl.scripts.sft") || contains(text, "trl/scripts/sft.py") || contains(text, "trl sft ") ||
           hasFactoryCommand(text);
}

RunConfig readTrlScript(std::string_view text, const std::string& file, const JobContext& context, Warnings& warnings)
{
    const ShellScript script(text, file, context.values);
    const std::optional<JsonNode> origin = originIn(text, file);
    const bool isFactory = hasFactoryCommand(text);
    const auto read = [&](std::span<const ScriptFlag> flags, Warnings& notes) {
        JobArguments arguments(file, context);
        arguments.takeFlags(flags, [](std::string_view name) { return name.starts_with("lora_") || name == "fsdp"; });
        if (arguments.has("config"))
            arguments.node().at("config").fail("the settings are in that file",
                                               "Open it, and give any overrides as flags");
        takeFsdpConfig(arguments, file);
        RunConfig config = isFactory ? configOfFactoryJob(std::move(arguments), notes)
                                     : configOfTrainerJob(std::move(arguments), origin, notes);
        config.gpus = script.gpus(flags);
        return config;
    };
    return configOfScript(script, read, warnings);
}

bool isTrlConfig(const JsonNode& root)
{
    return root.mentions("model_name_or_path") && root.mentions("per_device_train_batch_size");
}

RunConfig readTrlConfig(const JsonNode& root, const JobContext& context, Warnings& warnings)
{
    constexpr auto otherTrainers =
        std::to_array<Unsimulated>({{"beta", preferences}, {"num_generations", preferences}});
    refuseUnsimulated(root, otherTrainers);
    JobArguments arguments = trainerArgumentsOf(root, context);
    arguments.rename("max_seq_length", "max_length");
    arguments.rename("torch_dtype", "dtype");
    return configOfTrainerJob(std::move(arguments), {}, warnings);
}

bool isLlamaFactoryConfig(const JsonNode& root)
{
    return (root.mentions("model_name_or_path") || (root.mentions("model") && root.mentions("cutoff_len"))) &&
           std::ranges::any_of(wordsOf("stage finetuning_type cutoff_len template"),
                               [&](std::string_view key) { return root.mentions(key); });
}

RunConfig readLlamaFactoryConfig(const JsonNode& root, const JobContext& context, Warnings& warnings)
{
    JobArguments arguments = trainerArgumentsOf(root, context);
    if (!root.mentions("model_name_or_path"))
        takeFactoryV1(root, arguments);
    RunConfig config = configOfFactoryJob(std::move(arguments), warnings);
    if (const std::optional<JsonNode> batch = root.find("global_batch_size"))
        config.globalBatch = batch->count(1, maxGlobalBatch);
    return config;
}

bool isAxolotlConfig(const JsonNode& root)
{
    return root.mentions("base_model") && (root.mentions("sequence_len") || root.mentions("micro_batch_size"));
}

RunConfig readAxolotlConfig(const JsonNode& root, const JobContext& context, Warnings& warnings)
{
    refuseUnsimulated(root, unsimulatedInAxolotl);
    JobArguments arguments = trainerArgumentsOf(root, context);
    for (const auto& [own, key] : {std::pair("base_model", "model_name_or_path"),
                                   {"sequence_len", "max_length"},
                                   {"micro_batch_size", "per_device_train_batch_size"},
                                   {"optimizer", "optim"},
                                   {"sample_packing", "packing"},
                                   {"liger_glu_activation", "use_liger_kernel"},
                                   {"tensor_parallel_size", "tp_size"},
                                   {"sequence_parallel_degree", "cp_size"},
                                   {"context_parallel_size", "cp_size"},
                                   {"expert_parallel_size", "ep_size"}})
        arguments.rename(own, key);
    const auto setIf = [&](bool holds, std::string_view key, std::string_view value) {
        if (holds)
            arguments.set(key, value);
    };
    setIf(root.find("adapter").has_value(), "use_peft", "true");
    setIf(isOnAt(root, "lora_target_linear"), "lora_target_modules", "all-linear");
    setIf(isOnAt(root, "pad_to_sequence_len"), "packing", "true");
    setIf(root.find("fsdp_config") && !arguments.has("fsdp"), "fsdp", "true");
    setIf(textAt(root, "bf16") == "auto", "bf16", "true");
    setIf(textAt(root, "gradient_checkpointing") == "offload" || textAt(root, "activation_offloading") == "legacy",
          "activation_offloading", "true");
    setIf(textAt(root, "gradient_checkpointing") == "offload", "gradient_checkpointing", "true");
    setIf(isOnAt(root, "cut_cross_entropy", contains(textAt(root, "plugins"), "cut_cross_entropy")), "loss_type",
          "chunked_nll");
    // Its batch_size is that of one GPU, over all the steps that it accumulates.
    if (const std::optional<JsonNode> batch = root.find("batch_size");
        batch && !arguments.has("gradient_accumulation_steps"))
        arguments.set(
            "gradient_accumulation_steps",
            std::to_string(batch->count(1, maxGlobalBatch) / root.countOr("micro_batch_size", 1, 1, maxGlobalBatch)));
    arguments.setDefaults("max_length=512 per_device_train_batch_size=1 gradient_checkpointing=false dtype=bfloat16 "
                          "loss_type=nll liger_fused_linear_cross_entropy=false");
    RunConfig config = configOfTrainerJob(std::move(arguments), {}, warnings);
    config.software = "axolotl";
    return config;
}

} // namespace shardscope
