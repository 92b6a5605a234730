#include "core/open/hub_models.h"

#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/formats/huggingface/hf_config.h"
#include "core/presets/presets.h"
#include "core/syntax/text_file.h"
#include "core/trainers/job_file.h"

#include <fmt/format.h>

#include <cstdlib>

namespace shardscope {
namespace {

/// They tell a checkpoint from another of the same shape.
constexpr std::string_view checkpointWords = "meta nvidia instruct base chat it pt hf thinking bf16 2507 2501";

/// Other names of a preset's shape, squeezed. Mistral's earlier versions have another vocabulary.
constexpr auto sameShapes = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"llama38b", "llama-3.1-8b"},
    {"llama370b", "llama-3.1-70b"},
    {"llama3370b", "llama-3.1-70b"},
    {"llama4scout17b16e", "llama-4-scout"},
    {"llama4maverick17b128e", "llama-4-maverick"},
    {"deepseekr1", "deepseek-v3"},
    {"deepseekr10528", "deepseek-v3"},
    {"deepseekv30324", "deepseek-v3"},
    {"deepseekv31", "deepseek-v3"},
    {"deepseekv32exp", "deepseek-v3.2"},
    {"mistral7bv03", "mistral-7b"},
    {"mixtral8x7bv01", "mixtral-8x7b"},
    {"mixtral8x22bv01", "mixtral-8x22b"},
    {"glm46", "glm-4.5"},
});

/// "Meta-Llama-3.1-8B-Instruct" and "llama3_1_8b" both become "llama318b".
std::string squeezed(std::string_view name)
{
    const std::string words = lowercase(name);
    std::string letters;
    for (const std::string_view word : wordsOf(words, "-_. "))
        letters += hasItem(wordsOf(checkpointWords), word) ? "" : word;
    return letters;
}

std::filesystem::path hubCacheFolder()
{
    for (const auto& [variable, below] : {std::pair("HF_HUB_CACHE", ""),
                                          {"HUGGINGFACE_HUB_CACHE", ""},
                                          {"HF_HOME", "hub"},
                                          {"XDG_CACHE_HOME", "huggingface/hub"},
                                          {"HOME", ".cache/huggingface/hub"}}) {
        if (const char* folder = std::getenv(variable); folder != nullptr && *folder != '\0')
            return std::filesystem::path(folder) / below;
    }
    return {};
}

} // namespace

std::optional<std::string> presetOfHubName(std::string_view name)
{
    const std::string wanted = squeezed(lastNameOf(name));
    if (const auto* alias = firstWhere(sameShapes, [&](const auto& row) { return row.first == wanted; }))
        return std::string(alias->second);
    const std::vector<std::string> presets = presetNames(OwnFormat::Model);
    const std::string* preset = firstWhere(presets, [&](const std::string& own) { return squeezed(own) == wanted; });
    return preset != nullptr ? std::optional(*preset) : std::nullopt;
}

std::optional<std::filesystem::path> cachedConfigOf(std::string_view name)
{
    const std::vector<std::string> parts =
        mapped(split(name, '/'), [](std::string_view part) { return std::string(part); });
    const std::filesystem::path repository = hubCacheFolder() / ("models--" + joined(parts, "--"));
    std::error_code error;
    std::vector<std::filesystem::path> snapshots;
    for (const auto& entry : std::filesystem::directory_iterator(repository / "snapshots", error))
        snapshots.push_back(entry.path());
    std::ranges::sort(snapshots);
    if (std::filesystem::is_regular_file(repository / "refs/main", error))
        snapshots.insert(snapshots.begin(), repository / "snapshots" / trimmed(readText(repository / "refs/main")));
    for (const std::filesystem::path& snapshot : snapshots) {
        if (std::filesystem::is_regular_file(snapshot / "config.json", error))
            return snapshot / "config.json";
    }
    return std::nullopt;
}

std::optional<Model> findModelNamed(const std::string& name, const std::string& jobFile, std::string_view readAs,
                                    Warnings& warnings)
{
    std::optional<std::filesystem::path> path = fileNamedBy(jobFile, name + "/config.json");
    if (const std::optional<std::string> preset = path ? std::nullopt : presetOfHubName(name))
        return modelPreset(*preset);
    path = path ? path : cachedConfigOf(name);
    if (!path)
        return std::nullopt;
    try {
        Model model =
            readHfConfig(JsonNode::parse(withFiniteNumbers(readText(*path)), path->string()), warnings, readAs);
        model.name = lowercase(lastNameOf(name));
        return model;
    } catch (const InputError& error) {
        warnings.emplace_back(error.what());
        return std::nullopt;
    }
}

} // namespace shardscope
