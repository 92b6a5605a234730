// Megatron-LM's arguments as people give them: as a script's flags, as YAML, or through ms-swift or Primus.

#include "core/base/text.h"
#include "core/syntax/text_file.h"
#include "core/syntax/unsimulated.h"
#include "core/trainers/launch_origin.h"
#include "core/trainers/lora_targets.h"
#include "core/trainers/megatron/arguments.h"
#include "core/trainers/readers.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

/// Their values in swift/megatron/arguments/megatron_args.py at 3602360a, where those are not Megatron-LM's.
constexpr std::string_view swiftDefaults =
    "micro_batch_size=1 global_batch_size=16 recompute_granularity=selective cross_entropy_loss_fusion=true "
    "use_distributed_optimizer=true expert_tensor_parallel_size=1 bf16=true lora_rank=8 target_modules=all-linear";
/// From primus/configs/modules/megatron at fd1eeabb.
constexpr std::string_view primusDefaults = "micro_batch_size=2 global_batch_size=16 seq_length=1024 bf16=true "
                                            "use_distributed_optimizer=true sequence_parallel=true";

void turnSwitchesOff(JobArguments& arguments)
{
    for (const auto& [flag, key] : {std::pair("disable_bias_linear", "add_bias_linear"),
                                    {"no_overlap_p2p_communication", "overlap_p2p_comm"},
                                    {"no_position_embedding", "add_position_embedding"},
                                    {"no_yarn_correction_range_round_to_int", "yarn_correction_range_round_to_int"}}) {
        if (arguments.has(flag) && lowercase(arguments.textOf(flag)) != "false")
            arguments.set(key, "false");
    }
    for (const std::string_view format : {"fp8", "fp8_format", "fp4", "fp4_format"}) {
        if (const std::string value = lowercase(arguments.textOf(format)); value == "false" || value == "none")
            arguments.erase(format);
    }
}

/// A tokenizer that has a model's name has that model's words.
void settleVocabulary(JobArguments& arguments, Warnings& warnings)
{
    const JobContext& context = arguments.context();
    if (const auto given = context.values.find("vocab_size"); given != context.values.end())
        arguments.set("vocab_size", given->second);
    // GPT-2's kind of tokenizer may have a vocabulary of the user's own.
    const std::string words = arguments.has("vocab_size") ? "" : arguments.textOf("vocab_file");
    if (const auto path = words.ends_with(".json") ? fileNamedBy(arguments.node().file(), words) : std::nullopt)
        arguments.set("vocab_size", std::to_string(JsonNode::parse(readText(*path), path->string()).keys().size()));
    if (statesVocabulary(arguments.node()) || !context.findModel)
        return;
    for (const std::string_view key : {"tokenizer_model", "tokenizer_name_or_path"}) {
        const std::string name = arguments.textOf(key);
        if (const std::optional<Model> model = name.empty() ? std::nullopt : context.findModel(name, warnings))
            arguments.set("vocab_size", std::to_string(model->vocabulary));
    }
}

/// Of the result, only the model and what it lacks count.
RunConfig modelOfJob(const JsonNode& arguments, const JobContext& context, Warnings& warnings)
{
    RunConfig found{arguments.file()};
    if (!arguments.mentions("hidden_size")) {
        takeModelNamed(arguments.textOr("model", ""), context, found, warnings);
        if (found.model &&
            arguments.countOr("num_layers", layerCount(*found.model), 1, maxLayers) != layerCount(*found.model))
            arguments.at("num_layers")
                .fail("it changes the depth of a model that is only named",
                      "Leave it out of a copy, and give such a model with --model");
    } else if (statesVocabulary(arguments)) {
        found.model = modelOfMegatronArguments(arguments);
    } else {
        found.lacks.push_back({"its vocabulary is not stated, and only the tokenizer knows it", "vocab_size"});
    }
    return found;
}

/// Megatron-DeepSpeed leaves ZeRO and offload to DeepSpeed's own config.
void followDeepSpeedConfig(const JsonNode& arguments, RunConfig& config, Warnings& warnings)
{
    const std::optional<JsonNode> named = arguments.find("deepspeed_config");
    if (!named)
        return;
    // Its scripts often write that file themselves, and pass the stage as a flag too.
    if (!arguments.mentions("zero_stage"))
        followDeepSpeed(*named, config, warnings);
    else if (!followDeepSpeedFile(*named, config))
        warnings.push_back(named->note("is not found, so any offload that it asks for is left out"));
}

void requireGpt(const ShellScript& script)
{
    for (const ScriptFlag& flag : script.flags()) {
        for (const std::string& word : flag.values) {
            for (const std::string_view other : {"bert", "t5", "ict", "retro", "vision", "vlm"}) {
                if (contains(word, fmt::format("pretrain_{}", other)) && word.ends_with(".py"))
                    refuseOtherThanGpt(script.file(), word);
            }
        }
    }
}

RunConfig configOfSwiftJob(JobArguments arguments, Warnings& warnings)
{
    constexpr auto unsimulated = std::to_array<Unsimulated>(
        {{"rlhf_type", "training on preferences or rewards"}, {"tuner_type", "another kind of tuning", "full lora"}});
    arguments.setDefaults(swiftDefaults);
    arguments.rename("max_length", "seq_length");
    arguments.rename("train_type", "tuner_type");
    const JsonNode stated = arguments.node();
    refuseUnsimulated(stated, unsimulated);
    RunConfig config = configOfMegatronJob(std::move(arguments), {}, warnings);
    config.software = "ms-swift";
    if (stated.textOr("tuner_type", "") == "lora")
        config.tuning = {stated.at("lora_rank").count(1, maxLoraRank), loraTargetsAt(stated, "target_modules")};
    return config;
}

bool hasSwiftCommand(std::string_view text)
{
    return contains(text, "megatron sft") || contains(text, "megatron pt") || contains(text, "megatron rlhf");
}

} // namespace

void refuseOtherThanGpt(const std::string& file, std::string_view sign)
{
    throw InputError(file, sign,
                     "trains something other than a GPT, and only that is read from Megatron-LM's arguments",
                     "For an encoder, give its Hugging Face config.json and the degrees as flags");
}

RunConfig configOfMegatronJob(JobArguments arguments, const std::optional<JsonNode>& origin, Warnings& warnings)
{
    turnSwitchesOff(arguments);
    // A job file is taken to be for the version of today, with its defaults.
    arguments.setDefaults("overlap_grad_reduce=false megatron_fsdp_main_grads_dtype=auto");
    arguments.needSequenceAs("seq_length");
    settleVocabulary(arguments, warnings);
    return arguments.read(
        [&](const JsonNode& values, Warnings& notes) {
            RunConfig found = modelOfJob(values, arguments.context(), notes);
            RunConfig config = configOfMegatronArguments(values, found.model, origin, notes);
            config.lacks = std::move(found.lacks);
            followDeepSpeedConfig(values, config, notes);
            return config;
        },
        warnings);
}

bool isMegatronScript(std::string_view text)
{
    const auto hasFlag = [&](std::string flag) {
        const bool hasHyphens = contains(text, flag);
        std::replace(flag.begin() + 2, flag.end(), '-', '_');
        return hasHyphens || contains(text, flag);
    };
    return ((hasFlag("--num-layers") || hasFlag("--hybrid-")) && hasFlag("--hidden-size")) ||
           hasFlag("--tensor-model-parallel-size") || hasSwiftCommand(text);
}

RunConfig readMegatronScript(std::string_view text, const std::string& file, const JobContext& context,
                             Warnings& warnings)
{
    const ShellScript script(text, file, context.values);
    requireGpt(script);
    const std::optional<JsonNode> origin = originIn(text, file);
    const bool isSwift = hasSwiftCommand(text);
    const auto read = [&](std::span<const ScriptFlag> flags, Warnings& notes) {
        JobArguments arguments(file, context);
        arguments.takeFlags(flags,
                            [](std::string_view name) { return name.ends_with("_modules") || name == "cp_comm_type"; });
        if (const std::optional<int> gpus = script.gpus(flags))
            arguments.set("world_size", std::to_string(*gpus));
        return isSwift ? configOfSwiftJob(std::move(arguments), notes)
                       : configOfMegatronJob(std::move(arguments), origin, notes);
    };
    return configOfScript(script, read, warnings);
}

bool isMegatronYaml(const JsonNode& root)
{
    const auto hasArguments = [](const JsonNode& section) {
        return std::ranges::any_of(wordsOf("__hidden_size __num_layers __tensor_model_parallel_size num_layers "
                                           "tensor_model_parallel_size expert_model_parallel_size"),
                                   [&](std::string_view key) { return section.mentions(key); }) &&
               !section.mentions("model_type");
    };
    return root.mentions("MODEL_ARGS") || nodeAt(root, "language_model.hidden_size") ||
           textAt(root, "modules.pre_trainer.framework") == "megatron" ||
           (hasArguments(root) && (root.mentions("micro_batch_size") || root.mentions("num_attention_heads") ||
                                   !root.mentions("num_layers")));
}

RunConfig readMegatronYaml(const JsonNode& root, const JobContext& context, Warnings& warnings)
{
    JobArguments arguments(root.file(), context);
    for (const std::string_view section :
         {"", "MODEL_ARGS", "model_parallel", "language_model", "modules.pre_trainer.overrides"})
        arguments.takeAll(root, section);
    for (const std::string& key : arguments.node().keys()) {
        // The dashes of a flag have become underscores.
        if (key.starts_with("__"))
            arguments.rename(key, key.substr(2));
    }
    if (root.mentions("language_model"))
        takeTransformerConfig(arguments);
    if (arguments.has("model") && arguments.has("max_length"))
        return configOfSwiftJob(std::move(arguments), warnings);
    const bool isPrimus = root.mentions("modules");
    if (isPrimus) {
        arguments.set("model", std::filesystem::path(textAt(root, "modules.pre_trainer.model")).stem().string());
        arguments.setDefaults(primusDefaults);
    }
    RunConfig config = configOfMegatronJob(std::move(arguments), {}, warnings);
    config.software = isPrimus ? "Primus" : "";
    return config;
}

void takeTransformerConfig(JobArguments& arguments)
{
    arguments.rename("num_moe_experts", "num_experts");
    arguments.rename("gated_linear_unit", "swiglu");
    if (contains(lowercase(arguments.textOf("activation_func") + arguments.textOf("activation")), "glu"))
        arguments.set("swiglu", "true");
    if (arguments.has("num_query_groups"))
        arguments.set("group_query_attention", "true");
    if (!arguments.node().flagOr("share_embeddings_and_output_weights", true))
        arguments.set("untie_embeddings_and_output_weights", "true");
}

} // namespace shardscope
