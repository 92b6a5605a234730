#include "core/formats/huggingface/hf_config.h"

#include "core/base/text.h"
#include "core/formats/huggingface/hf_parts.h"
#include "core/syntax/expression.h"
#include "core/syntax/json_writing.h"

#include <fmt/format.h>

#include <filesystem>
#include <shardscope/version.h>

namespace shardscope {
namespace {

/// "llama-3.1-8b.config.json" and "llama-3.1-8b/config.json" are both "llama-3.1-8b".
std::string nameFromPath(const std::filesystem::path& file)
{
    std::string name = file.stem().string();
    if (name == "config")
        return std::filesystem::absolute(file).lexically_normal().parent_path().filename().string();
    for (const std::string_view suffix : {".config", "_config", "-config"}) {
        if (name.ends_with(suffix))
            return name.substr(0, name.size() - suffix.size());
    }
    return name;
}

/// The towers that a config describes beside its text model, such as "vision".
std::vector<std::string> towersOf(const JsonNode& root)
{
    constexpr auto signs = std::to_array<std::pair<std::string_view, std::string_view>>(
        {{"vis", "vision"}, {"img_processor", "vision"}, {"audio", "audio"}, {"speech", "audio"}, {"sound", "audio"}});
    std::vector<std::string> towers;
    for (const std::string& key : root.keys()) {
        const std::optional<JsonNode> value = root.find(key);
        for (const auto& [sign, tower] : signs) {
            if (value && (value->isObject() || key.ends_with("_tower")) && contains(key, sign) &&
                !hasItem(towers, tower))
                towers.emplace_back(tower);
        }
    }
    return towers;
}

/// The family whose row is most likely to serve for a config that has none.
std::string nearestFamily(const JsonNode& config, std::string_view type)
{
    if (const std::optional<std::string> meant = nearestWord(type, familyNames()))
        return *meant;
    if (config.find("kv_lora_rank"))
        return "deepseek_v3";
    const bool hasExperts =
        std::ranges::any_of(config.keys(), [](const std::string& key) { return contains(key, "experts"); });
    return !hasExperts ? "llama" : config.find("moe_intermediate_size") ? "glm4_moe" : "mixtral";
}

ModelFamily familyOf(const JsonNode& root, const JsonNode& config, std::string_view readAs)
{
    const JsonNode type =
        readAs.empty()
            ? config.find("model_type")
                  .value_or(root.find("model_type")
                                .value_or(root.find("_class_name").value_or(JsonNode::ofFlag("model_type", {}))))
            : JsonNode::ofFlag("--read-as", readAs);
    // A model with towers has the name of its text model, without the ending.
    std::optional<ModelFamily> family = findFamily(type.text());
    family = family ? family : findFamily(type.text() + "_text");
    if (family && !family->row.find("refused"))
        return std::move(*family);
    std::string cause = family ? fmt::format("the {} family has {}, which cannot be simulated", type.text(),
                                             family->row.textOr("refused"))
                        : type.text().empty() ? "the key is missing, so the family is not known"
                                              : fmt::format("the \"{}\" family is not known", type.text());
    if (!readAs.empty())
        type.fail(cause, didYouMean(readAs, familyNames(), "`shardscope list families` shows those that can be read"));
    const std::string nearest = nearestFamily(config, type.text());
    const std::optional<ModelFamily> stand = family ? std::nullopt : findFamily(nearest);
    if (const std::vector<Misfit> misfits = stand ? foreignKeys(*stand, config) : std::vector<Misfit>();
        !misfits.empty())
        cause += fmt::format(", and {} {}", misfits.front().at.place(), misfits.front().cause);
    throw UnknownFamily(JsonNode::of({}, root.file(), type.place()), cause, nearest);
}

/// Either part of a nested config may state it.
std::optional<bool> statedTie(const JsonNode& root, const JsonNode& config)
{
    constexpr std::string_view key = "tie_word_embeddings";
    return root.find(key) || config.find(key) ? std::optional(root.flagOr(key, false) || config.flagOr(key, false))
                                              : std::nullopt;
}

bool hasMtpLayers(const JsonNode& config)
{
    return std::ranges::any_of(std::array{"num_nextn_predict_layers", "mtp_num_hidden_layers", "num_mtp_modules"},
                               [&](const char* key) { return config.find(key) && isTrue(config.at(key)); });
}

} // namespace

bool isHfConfig(const JsonNode& root)
{
    return std::ranges::any_of(std::array{"model_type", "architectures", "num_hidden_layers", "n_layer", "_class_name"},
                               [&](const char* key) { return root.mentions(key); });
}

std::string withFiniteNumbers(std::string config)
{
    constexpr std::string_view infinity = "Infinity";
    for (std::size_t at = config.find(infinity); at != std::string::npos; at = config.find(infinity, at + 1)) {
        if (at > 0 && config[at - 1] != '"')
            config.replace(at, infinity.size(), "1.0e+308");
    }
    return config;
}

Model readHfConfig(const JsonNode& root, Warnings& warnings, std::string_view readAs)
{
    const JsonNode config =
        root.find("text_config")
            .value_or(root.find("llm_config").value_or(root.find("language_config").value_or(root)));
    const ModelFamily family = familyOf(root, config, readAs);
    const bool isForeign = !readAs.empty() && config.textOr("model_type") != family.name;
    if (isForeign)
        warnings.push_back(
            config.note(fmt::format("is read as {}, so what its own family does otherwise is left out", family.name)));
    auto [model, defaults] = readAsFamily(family, config, [&](const Misfit& misfit) {
        if (readAs.empty())
            throw UnknownFamily(misfit.at, misfit.cause, family.name);
        warnings.push_back(misfit.at.note(misfit.cause + "; it is left out"));
    });

    const std::optional<bool> tie = statedTie(root, config);
    for (Block& block : model.output) {
        if (auto* head = std::get_if<Head>(&block); head != nullptr && tie)
            head->tied = *tie;
        else if (head != nullptr && !defaults.empty())
            defaults.push_back(fmt::format("tie_word_embeddings {}", head->tied));
    }

    readNumerics(config, model);
    readQuantization(root, config, model, warnings);

    model.name = nameFromPath(root.file());
    model.source =
        fmt::format("A Hugging Face {}", isForeign ? "config, read as " + family.name : family.name + " config");
    if (const std::vector<std::string> towers = towersOf(root); !towers.empty() || !config.place().empty()) {
        const std::string left = towers.empty() ? "any vision or audio tower"
                                                : fmt::format("the {} tower", joined(towers, " tower and the "));
        warnings.push_back(root.note("only the text model is read, without " + left));
        model.source += ", without " + left;
    }
    if (!defaults.empty())
        warnings.push_back(config.note("absent keys take the family's defaults: " + joined(defaults, ", ")));
    if (hasMtpLayers(config))
        model.source += ". Its multi-token prediction counts only where the workload asks for it";
    return std::move(model);
}

std::string llamaConfigText(const Model& model)
{
    const auto& attention = std::get<Attention>(model.layers.at(0).blocks.at(0));
    const auto& mlp = std::get<FeedForward>(model.layers.at(0).blocks.at(1));
    return jsonText({
        {"written_by", fmt::format("{}, from the model {}", programName(), model.name)},
        {"model_type", "llama"},
        {"num_hidden_layers", layerCount(model)},
        {"hidden_size", model.hidden},
        {"intermediate_size", mlp.inner},
        {"num_attention_heads", attention.heads},
        {"num_key_value_heads", attention.kvHeads},
        {"head_dim", attention.headSize},
        {"vocab_size", model.vocabulary},
        {"max_position_embeddings", model.maxSequence},
        {"rms_norm_eps", model.numerics.value_or(Numerics()).normEpsilon},
        {"rope_theta", model.numerics.value_or(Numerics()).ropeBase},
        {"tie_word_embeddings", std::get<Head>(model.output.at(0)).tied},
    });
}

} // namespace shardscope
