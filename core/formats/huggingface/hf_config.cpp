#include "core/formats/huggingface/hf_config.h"

#include "core/base/text.h"
#include "core/formats/huggingface/hf_families.h"
#include "core/syntax/json_writing.h"
#include "core/syntax/unsimulated.h"

#include <fmt/core.h>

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

std::string typeOf(const JsonNode& config)
{
    const std::optional<JsonNode> type = config.find("model_type");
    return type ? lowercase(trimmed(type->text())) : "unnamed";
}

/// A family that we do not know is read as a plain decoder, so a key that shows it to be something else is refused.
void requirePlainDecoder(const JsonNode& config)
{
    constexpr auto signs = std::to_array<std::pair<std::string_view, std::string_view>>(
        {{"mamba", "state-space layers"},
         {"ssm_", "state-space layers"},
         {"lru_", "recurrent layers"},
         {"conv_", "convolutions"},
         {"linear_num", "linear attention"},
         {"index_topk", "sparse attention"},
         {"attention_chunk", "chunked attention"},
         {"_per_layer", "sizes that differ by layer"},
         {"per_layer_config", "sizes that differ by layer"},
         {"block_configs", "sizes that differ by layer"},
         {"hybrid_layer", "layers of several kinds"},
         {"_cycles", "layers that run several times"},
         {"moe_num_experts", "another layout of experts"},
         {"moe_topk", "another layout of experts"},
         {"ffn_config", "another layout of experts"},
         {"enable_moe_block", "another layout of experts"},
         {"kv_channels", "another layout of heads"},
         {"dim_head", "another layout of heads"}});
    const std::vector<std::string> keys = config.keys();
    for (const std::string& key : keys) {
        for (const auto& [part, feature] : signs) {
            if (contains(key, part))
                refuseUnsimulated(config, std::array{Unsimulated{key, feature}});
        }
    }
    refuseUnsimulated(config, std::array{Unsimulated{"layer_types", "layers other than full or sliding attention",
                                                     "full_attention sliding_attention attention"}});
}

/// Of a model that also reads images or sound, only the text model is taken.
std::pair<JsonNode, std::string> textModelOf(const JsonNode& root, Warnings& warnings)
{
    const std::optional<JsonNode> nested = root.find("text_config");
    if (!nested)
        return {root, typeOf(root)};
    warnings.push_back(nested->note("only this text model is read; any other tower is left out"));
    return {*nested, typeOf(nested->find("model_type") ? *nested : root)};
}

} // namespace

bool isHfConfig(const JsonNode& root)
{
    return std::ranges::any_of(std::array{"model_type", "architectures", "num_hidden_layers", "n_layer"},
                               [&](const char* key) { return root.mentions(key); });
}

Model readHfConfig(const JsonNode& root, Warnings& warnings)
{
    const auto [config, type] = textModelOf(root, warnings);
    HfKeys keys(config);
    std::optional<Model> model = readFamily(type, keys);
    if (!model && !hasUsualKeys(keys)) {
        root.at("model_type")
            .fail(fmt::format("the \"{}\" family is not known, and the usual sizes are not all there", type),
                  "Give hidden_size, num_hidden_layers, num_attention_heads and vocab_size, or use one of " +
                      joined(familyNames(), ", "));
    }
    if (!model) {
        requirePlainDecoder(config);
        std::vector<std::string> assumptions;
        model = readUnknownFamily(keys, assumptions);
        warnings.push_back(
            config.note(fmt::format("the \"{}\" family is not known, so the parameter count may be off; assuming {}",
                                    type, joined(assumptions, "; "))));
    }
    if (auto* head = std::get_if<Head>(&model->output.front());
        head != nullptr && !config.mentions("tie_word_embeddings"))
        head->tied = root.flagOr("tie_word_embeddings", head->tied);
    if (std::vector<std::string> defaults = keys.defaultsUsed(); !defaults.empty()) {
        if (const auto* head = findBlock<Head>(*model);
            head != nullptr && !config.mentions("tie_word_embeddings") && !root.mentions("tie_word_embeddings"))
            defaults.push_back(fmt::format("tie_word_embeddings {}", head->tied));
        warnings.push_back(config.note("absent keys take the family's defaults: " + joined(defaults, ", ")));
    }
    if (const std::optional<JsonNode> format = root.find("quantization_config"))
        warnings.push_back(format->note("is not applied: the weights are in the workload's precision, as in training"));
    model->numerics = numericsOfHfConfig(config, type, *model);
    model->name = nameFromPath(root.file());
    model->source = fmt::format("A Hugging Face {} config", type);
    return std::move(*model);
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
