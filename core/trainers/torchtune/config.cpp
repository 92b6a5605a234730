// A recipe's YAML, as of bd2a0fc7, and the overrides of a script, which have the same keys.

#include "core/base/text.h"
#include "core/presets/presets.h"
#include "core/syntax/text_file.h"
#include "core/syntax/unsimulated.h"
#include "core/trainers/job_file.h"
#include "core/trainers/launch_origin.h"
#include "core/trainers/readers.h"
#include "core/trainers/torchtune/terms.h"
#include "core/trainers/trainer_info.h"

namespace shardscope {
namespace {

constexpr auto unsimulatedInTune = std::to_array<Unsimulated>({
    {"dtype", "another precision than bf16", "bf16"},
    {"enable_fp8_training", "fp8"},
    {"use_dora", "DoRA"},
    {"apply_lora_to_output", "an adapter on the head"},
    {"quantizer", "quantization-aware training"},
    {"teacher_model", "distillation"},
    {"encoder_trainable", "a vision tower"},
});

/// Which of its recipes runs.
struct TuneRecipe {
    bool adapts = false;
    bool isOnOneDevice = false;
};

/// The config itself is not read, so nothing that decides time or memory can be left to it.
void requireOverridden(const JsonNode& overrides, bool adapts)
{
    std::vector<std::string> keys{"batch_size",
                                  "gradient_accumulation_steps",
                                  "tokenizer.max_seq_len",
                                  "optimizer._component_",
                                  "enable_activation_checkpointing",
                                  "compile"};
    if (adapts)
        keys.insert(keys.end(),
                    {"model.lora_rank", "model.lora_attn_modules", "model.apply_lora_to_mlp", "model.quantize_base"});
    else
        keys.emplace_back("optimizer_in_bwd");
    std::erase_if(keys, [&](const std::string& key) { return nodeAt(overrides, key).has_value(); });
    if (!keys.empty())
        overrides.fail("leaves settings to a config of torchtune's",
                       "Open that config, or state them in a copy of the script, as key=value: " + joined(keys, ", "));
}

Tuning adaptersOf(const JsonNode& values)
{
    Tuning tuning{.loraRank = values.countOr("lora_rank", 8, 1, maxLoraRank),
                  .weightFormat = values.flagOr("quantize_base", false) ? NumberFormat::Nf4 : NumberFormat::Auto};
    const std::string modules = values.at("lora_attn_modules").text();
    for (const auto& [target, name] : tuneAttentionModules) {
        if (contains(modules, name))
            tuning.loraTargets.insert(target);
    }
    if (values.flagOr("apply_lora_to_mlp", false))
        tuning.loraTargets.insert({LoraTarget::Gate, LoraTarget::Up, LoraTarget::Down});
    if (tuning.loraTargets.empty())
        values.at("lora_attn_modules").fail("no matrix has an adapter", "Name one, such as q_proj");
    return tuning;
}

void readTuneStrategy(const JsonNode& values, TuneRecipe recipe, RunConfig& config)
{
    Strategy& strategy = config.strategy;
    strategy.recompute = values.flagOr("enable_activation_checkpointing", false) ? Recompute::Full : Recompute::None;
    strategy.offload.activations = values.flagOr("enable_activation_offloading", false);
    strategy.stepsInBackward = values.flagOr("optimizer_in_bwd", false);
    if (recipe.isOnOneDevice) {
        config.gpus = 1;
        return;
    }
    strategy.tp = values.countOr("tensor_parallel_dim", 1, 1, maxDevices);
    strategy.cp = values.countOr("context_parallel_dim", 1, 1, maxDevices);
    strategy.sequenceParallel = strategy.tp > 1;
    strategy.contextMethod = strategy.cp > 1 ? ContextMethod::AllGather : strategy.contextMethod;
    strategy.zero = values.flagOr("fsdp_reshard_after_forward", true) ? Zero::Weights : Zero::Gradients;
    strategy.offload.optimizer = strategy.offload.weights = values.flagOr("fsdp_cpu_offload", false);
    config.shardingGroups = values.countOr("data_parallel_replicate_dim", 1, 1, maxDevices);
}

RunConfig configOfRecipe(const JsonNode& root, TuneRecipe recipe, const std::optional<JsonNode>& origin,
                         const JobContext& context, Warnings& warnings)
{
    JobArguments arguments(root.file(), context);
    arguments.takeAll(root);
    arguments.takeAll(root, "model");
    arguments.take(root, "tokenizer.max_seq_len");
    arguments.take(root, "compile.model", "compile");
    for (const std::string part : {"optimizer", "quantizer", "teacher_model"})
        arguments.take(root, part + "._component_", part);
    arguments.needSequenceAs("max_seq_len");
    // "torchtune.models.llama3_1.qlora_llama3_1_8b"
    std::string builder = textAt(root, "model._component_");
    builder.erase(0, builder.rfind('.') + 1);
    arguments.setDefaults(builder.starts_with("qlora_") ? "quantize_base=true" : "");

    const auto read = [&](const JsonNode& values, Warnings& notes) {
        refuseUnsimulated(values, unsimulatedInTune);
        RunConfig config{root.file(), Trainer::Torchtune, stackPreset(infoOf(Trainer::Torchtune).stackName)};
        if (origin)
            readOrigin(*origin, config, notes);
        takeModelNamed(std::string(after(builder, "lora_").value_or(builder)), context, config, notes);
        config.microBatch = values.at("batch_size").count(1, maxGlobalBatch);
        config.microBatches = values.countOr("gradient_accumulation_steps", 1, 1, maxGlobalBatch);
        if (const std::optional<JsonNode> sequence = values.find("max_seq_len"))
            config.sequence = sequence->count(1, maxSequenceLength);
        config.precision = Precision::Bf16;
        config.tuning = recipe.adapts ? adaptersOf(values) : Tuning();
        if (const bool compiles = values.flagOr("compile", false); compiles != config.stack.fusedElementwise)
            config.stack.fusedNorms = config.stack.fusedElementwise = compiles;
        const JsonNode optimizer = values.at("optimizer");
        const auto* known =
            firstWhere(tuneOptimizers, [name = optimizer.text()](const auto& own) { return own.second == name; });
        if (known == nullptr)
            refuseUnsimulated(optimizer, "another optimizer");
        config.optimizer = known->first;
        readTuneStrategy(values, recipe, config);
        return config;
    };
    return arguments.read(read, warnings);
}

/// Those of the form section.key=value.
JsonNode overridesIn(std::span<const ScriptFlag> flags, const std::string& file)
{
    nlohmann::json root = nlohmann::json::object();
    for (const ScriptFlag& flag : flags) {
        for (const std::string& word : flag.values) {
            const std::string key = word.substr(0, word.find('='));
            const std::size_t dot = key.find('.');
            if (key == word)
                continue;
            const nlohmann::json value = word.substr(key.size() + 1);
            root.merge_patch(dot == std::string::npos
                                 ? nlohmann::json{{key, value}}
                                 : nlohmann::json{{key.substr(0, dot), {{key.substr(dot + 1), value}}}});
        }
    }
    return JsonNode::of(std::move(root), file);
}

} // namespace

bool isTorchtuneScript(std::string_view text)
{
    return contains(text, "tune run") &&
           (contains(text, "_finetune_single_device") || contains(text, "_finetune_distributed"));
}

RunConfig readTorchtuneScript(std::string_view text, const std::string& file, const JobContext& context,
                              Warnings& warnings)
{
    const ShellScript script(text, file, context.values);
    const std::optional<JsonNode> origin = originIn(text, file);
    const TuneRecipe recipe{contains(text, "lora_finetune"), contains(text, "finetune_single_device")};
    const auto read = [&](std::span<const ScriptFlag> flags, Warnings& notes) {
        const JsonNode overrides = overridesIn(flags, file);
        requireOverridden(overrides, recipe.adapts);
        RunConfig config = configOfRecipe(overrides, recipe, origin, context, notes);
        config.gpus = config.gpus ? config.gpus : script.gpus(flags);
        return config;
    };
    return configOfScript(script, read, warnings);
}

bool isTorchtuneConfig(const JsonNode& root)
{
    return nodeAt(root, "model._component_") || nodeAt(root, "checkpointer._component_");
}

RunConfig readTorchtuneConfig(const JsonNode& root, const JobContext& context, Warnings& warnings)
{
    if (!root.mentions("optimizer") || contains(textAt(root, "loss._component_"), "rlhf") || !root.mentions("model"))
        root.fail("is a config of torchtune's, but not of supervised fine-tuning", "Open one that is");
    // The recipe is named on the command line. Its configs have their own name say which they are for.
    const std::string name = lastNameOf(root.file());
    const TuneRecipe recipe{nodeAt(root, "model.lora_attn_modules").has_value(),
                            contains(name, "single_device") || contains(name, "low_memory")};
    return configOfRecipe(root, recipe, {}, context, warnings);
}

} // namespace shardscope
