#include "core/base/text.h"
#include "core/presets/presets.h"
#include "core/syntax/unsimulated.h"
#include "core/trainers/launch_origin.h"
#include "core/trainers/readers.h"
#include "core/trainers/torchtune/terms.h"
#include "core/trainers/trainer_info.h"

#include <shardscope/presets.h>

namespace shardscope {

namespace {

constexpr auto unsimulatedInTune = std::to_array<Unsimulated>({
    {"dtype", "another precision than bf16", "bf16"},
    {"enable_fp8_training", "fp8"},
    {"tensor_parallel_dim", "tp", "1"},
    {"context_parallel_dim", "cp", "1"},
    {"model_use_dora", "DoRA"},
    {"model_apply_lora_to_output", "an adapter on the head"},
});

/// Those of the form key=value, with "_" for each dot of a key.
JsonNode overridesIn(std::span<const ScriptFlag> flags, const std::string& file)
{
    nlohmann::json values = nlohmann::json::object();
    for (const ScriptFlag& flag : flags) {
        for (const std::string& word : flag.values) {
            const std::size_t equals = word.find('=');
            if (equals == std::string::npos)
                continue;
            std::string key = word.substr(0, equals);
            std::ranges::replace(key, '.', '_');
            values[key] = word.substr(equals + 1);
        }
    }
    return JsonNode::of(std::move(values), file);
}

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
    std::erase_if(keys, [&](std::string key) {
        std::ranges::replace(key, '.', '_');
        return overrides.mentions(key);
    });
    if (!keys.empty())
        overrides.fail("leaves settings to a config of torchtune's, which is not read",
                       "State them in a copy of the script, as key=value: " + joined(keys, ", "));
}

Tuning adaptersOf(const JsonNode& overrides)
{
    Tuning tuning{.loraRank = overrides.at("model_lora_rank").count(1, maxLoraRank),
                  .weightFormat = overrides.at("model_quantize_base").flag() ? NumberFormat::Nf4 : NumberFormat::Auto};
    const std::string modules = overrides.at("model_lora_attn_modules").text();
    for (const auto& [target, name] : tuneAttentionModules) {
        if (contains(modules, name))
            tuning.loraTargets.insert(target);
    }
    if (overrides.at("model_apply_lora_to_mlp").flag())
        tuning.loraTargets.insert({LoraTarget::Gate, LoraTarget::Up, LoraTarget::Down});
    if (tuning.loraTargets.empty())
        overrides.at("model_lora_attn_modules").fail("no matrix has an adapter", "Name one, such as q_proj");
    return tuning;
}

RunConfig configOfOverrides(const JsonNode& overrides, std::string_view script, const std::optional<JsonNode>& origin,
                            Warnings& warnings)
{
    const bool adapts = contains(script, "lora_finetune");
    refuseUnsimulated(overrides, unsimulatedInTune);
    requireOverridden(overrides, adapts);
    RunConfig config{overrides.file(), Trainer::Torchtune, stackPreset(infoOf(Trainer::Torchtune).stackName)};
    if (origin)
        readOrigin(*origin, config, warnings);
    config.microBatch = overrides.at("batch_size").count(1, maxGlobalBatch);
    config.microBatches = overrides.at("gradient_accumulation_steps").count(1, maxGlobalBatch);
    config.sequence = overrides.at("tokenizer_max_seq_len").count(1, maxSequenceLength);
    config.precision = Precision::Bf16;
    config.tuning = adapts ? adaptersOf(overrides) : Tuning();
    if (const bool compiles = overrides.at("compile").flag(); compiles != config.stack.fusedElementwise)
        config.stack.fusedNorms = config.stack.fusedElementwise = compiles;

    const JsonNode optimizer = overrides.at("optimizer__component_");
    const auto* known =
        firstWhere(tuneOptimizers, [name = optimizer.text()](const auto& own) { return own.second == name; });
    if (known == nullptr)
        refuseUnsimulated(optimizer, "another optimizer");
    config.optimizer = known->first;

    Strategy& strategy = config.strategy;
    strategy.recompute = overrides.at("enable_activation_checkpointing").flag() ? Recompute::Full : Recompute::None;
    strategy.offload.activations = overrides.flagOr("enable_activation_offloading", false);
    strategy.stepsInBackward = overrides.flagOr("optimizer_in_bwd", false);
    if (contains(script, "finetune_single_device")) {
        config.gpus = 1;
        return config;
    }
    strategy.zero = overrides.flagOr("fsdp_reshard_after_forward", true) ? Zero::Weights : Zero::Gradients;
    strategy.offload.optimizer = strategy.offload.weights = overrides.flagOr("fsdp_cpu_offload", false);
    config.shardingGroups = overrides.countOr("data_parallel_replicate_dim", 1, 1, maxDevices);
    return config;
}

} // namespace

bool isTorchtuneScript(std::string_view text)
{
    return contains(text, "tune run") &&
           (contains(text, "_finetune_single_device") || contains(text, "_finetune_distributed"));
}

RunConfig readTorchtuneScript(std::string_view text, const std::string& file, Warnings& warnings)
{
    const ShellScript script(text, file);
    const std::optional<JsonNode> origin = originIn(text, file);
    const auto read = [&](std::span<const ScriptFlag> flags, Warnings& notes) {
        RunConfig config = configOfOverrides(overridesIn(flags, file), text, origin, notes);
        config.gpus = config.gpus ? config.gpus : script.gpus(flags);
        return config;
    };
    return configOfScript(script, read, warnings);
}

} // namespace shardscope
