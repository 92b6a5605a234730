#include "core/base/text.h"
#include "core/trainers/launch_origin.h"
#include "core/trainers/readers.h"
#include "core/trainers/run_config.h"
#include "core/trainers/torchtitan/terms.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

constexpr std::string_view recomputeWord = "activation-checkpoint:";

/// What a function of a model's config_registry.py sets, at the commit that our scripts follow.
struct NamedConfig {
    std::string_view name;
    std::string_view module;
    std::string_view flavor;
    int sequence;
    int microBatch;
    Recompute recompute;
    int tp = 1;
    int ep = 1;
    Precision precision = Precision::Bf16;
    bool hasAsyncTp = false;
};

constexpr auto namedConfigs = std::to_array<NamedConfig>({
    {"llama3_8b", "llama3", "8B", 8192, 1, Recompute::Selective},
    {"llama3_70b", "llama3", "70B", 8192, 8, Recompute::Full, 8},
    {"llama3_405b", "llama3", "405B", 8192, 2, Recompute::Full, 8, 1, Precision::Fp8Rowwise, true},
    {"llama3_8b_mxfp8", "llama3", "8B", 8192, 1, Recompute::Selective, 1, 1, Precision::Mxfp8},
    {"deepseek_v3_16b", "deepseek_v3", "16B", 4096, 4, Recompute::Selective, 1, 8},
    {"deepseek_v3_671b", "deepseek_v3", "671B", 4096, 4, Recompute::Selective, 1, 2},
    {"deepseek_v3_671b_float8", "deepseek_v3", "671B", 4096, 4, Recompute::Selective, 1, 2, Precision::Fp8Rowwise},
    {"qwen3_0_6b", "qwen3", "0.6B", 4096, 4, Recompute::Selective},
    {"qwen3_1_7b", "qwen3", "1.7B", 4096, 4, Recompute::Selective},
    {"qwen3_14b", "qwen3", "14B", 4096, 4, Recompute::Full},
    {"qwen3_32b", "qwen3", "32B", 4096, 2, Recompute::Full},
    {"qwen3_30b_a3b", "qwen3", "30B-A3B", 4096, 2, Recompute::Full},
});

/// A recipe of ours is the config that its name begins with, in the precision that it ends with.
std::optional<NamedConfig> configCalled(std::string_view name, bool isOurRecipe)
{
    const auto* known =
        std::ranges::find(namedConfigs, isOurRecipe ? name.substr(0, name.rfind('_')) : name, &NamedConfig::name);
    if (known == namedConfigs.end())
        return std::nullopt;
    NamedConfig config = *known;
    if (isOurRecipe) {
        const TitanFormat* format =
            firstWhere(titanFormats, [name](const TitanFormat& own) { return name.ends_with(own.suffix); });
        config.precision = format != nullptr ? format->precision : Precision::Bf16;
    }
    return config;
}

nlohmann::json settingsOf(const NamedConfig& config)
{
    nlohmann::json root{{"model", {{"name", config.module}, {"flavor", config.flavor}}},
                        {"training",
                         {{"max_context_length", config.sequence},
                          {"num_tokens_per_microbatch_per_dp_rank", config.sequence * config.microBatch}}},
                        {"parallelism", {{"tensor_parallel_degree", config.tp}, {"expert_parallel_degree", config.ep}}},
                        {"activation_checkpoint", {{"mode", keyOf(config.recompute)}}},
                        {"compile", {{"enable_async_tensor_parallel", config.hasAsyncTp}}}};
    if (config.precision != Precision::Bf16)
        root["model"]["converters"] = keyOf(config.precision);
    if (config.module == "deepseek_v3")
        root["parallelism"]["pipeline_parallel_schedule"] = "Interleaved1F1B";
    return root;
}

nlohmann::json overridesIn(std::span<const ScriptFlag> flags)
{
    nlohmann::json root = nlohmann::json::object();
    for (const ScriptFlag& flag : flags) {
        std::optional<std::string> value;
        for (const std::string& word : flag.values) {
            if (const std::optional<std::string_view> mode = after(word, recomputeWord))
                root["activation_checkpoint"]["mode"] = *mode;
            else if (!value)
                value = word;
        }
        const std::vector<std::string_view> parts = split(flag.name, '.');
        if (const bool isOff = parts.size() == 2 && parts.back().starts_with("no_"); parts.size() == 2)
            root[std::string(parts[0])][std::string(parts[1].substr(isOff ? 3 : 0))] =
                isOff ? "false" : value.value_or("true");
    }
    return root;
}

/// By the flag, or else by the variable that run_train.sh passes on.
std::string choiceOf(const ShellScript& script, std::span<const ScriptFlag> flags, std::string_view name,
                     std::string_view variable)
{
    std::string choice = script.valueOf(variable).value_or("");
    for (const ScriptFlag& flag : flags)
        choice = flag.name == name && !flag.values.empty() ? flag.values.front() : choice;
    return choice;
}

/// Of a config that we do not know, nothing that decides time or memory can be left to it.
void requireOverridden(const nlohmann::json& overrides, const std::string& config, const std::string& file)
{
    std::vector<std::string> open;
    for (const auto& [section, key] : {std::pair("training", "max_context_length"),
                                       {"training", "num_tokens_per_microbatch_per_dp_rank"},
                                       {"parallelism", "tensor_parallel_degree"}}) {
        if (!overrides.contains(section) || !overrides[section].contains(key))
            open.push_back(fmt::format("--{}.{}", section, key));
    }
    if (!overrides.contains("activation_checkpoint"))
        open.push_back(fmt::format("{}MODE", recomputeWord));
    if (!open.empty())
        throw InputError(file, config, "is a config in Python whose settings are not known",
                         "State them in a copy of the script: " + joined(open, ", "));
}

} // namespace

bool isTorchtitanScript(std::string_view text)
{
    return contains(text, "--parallelism.") || contains(text, "torchtitan.train") ||
           (contains(text, "run_train.sh") && contains(text, "CONFIG="));
}

RunConfig readTorchtitanScript(std::string_view text, const std::string& file, const JobContext& context,
                               Warnings& warnings)
{
    const ShellScript script(text, file, context.values);
    const std::optional<JsonNode> origin = originIn(text, file);
    const auto read = [&](std::span<const ScriptFlag> flags, Warnings& notes) {
        const std::string toml = choiceOf(script, flags, "job.config_file", "CONFIG_FILE");
        if (!toml.empty())
            throw InputError(file, toml, "holds the settings that this script only overrides",
                             "Open that file, and give the overrides as flags");
        const std::string name = choiceOf(script, flags, "config", "CONFIG");
        const std::optional<NamedConfig> named =
            configCalled(name, choiceOf(script, flags, "module", "MODULE").starts_with(titanRecipePrefix));
        const nlohmann::json overrides = overridesIn(flags);
        if (!named && !name.empty())
            requireOverridden(overrides, name, file);

        nlohmann::json root = named ? settingsOf(*named) : nlohmann::json::object();
        root.merge_patch(overrides);
        for (const TitanFormat& format : titanFormats) {
            if (!named && contains(text, format.note()))
                root["model"]["converters"] = keyOf(format.precision);
        }
        RunConfig config = configOfTorchtitan(JsonNode::of(std::move(root), file), Trainer::Torchtitan, origin, notes);
        if (!config.gpus)
            config.gpus = script.gpus(flags);
        return config;
    };
    return configOfScript(script, read, warnings);
}

} // namespace shardscope
