#pragma once

#include "core/open/row_scenarios.h"

#include <set>

namespace shardscope {

/// The keys of a job or a figure, over those that the study gives for all. It notes which were asked for, since a
/// misspelt key would otherwise change a result unseen.
class StudyKeys {
public:
    StudyKeys(JsonNode own, std::optional<JsonNode> shared) : m_own(std::move(own)), m_shared(std::move(shared)) {}

    /// A plural, such as "models", stands for the key too.
    std::optional<JsonNode> find(std::string_view key);
    JsonNode at(std::string_view key);

    bool hasOwn(std::string_view key) const { return m_own.mentions(key); }

    /// A list, or one value. Empty without the key.
    std::vector<JsonNode> items(std::string_view key);
    std::vector<std::string> texts(std::string_view key);

    /// Its items with commas between, as a flag would have them.
    std::optional<std::string> list(std::string_view key, std::string_view separator = ",");

    template <class Enum>
    std::optional<Enum> choice(std::string_view key, std::span<const Enum> offered = allOf<Enum>())
    {
        const std::optional<JsonNode> value = find(key);
        return value ? std::optional(value->choice<Enum>(offered)) : std::nullopt;
    }

    /// Reads the scenario, its parts but for the model, and the settings, but for the keys already asked for and those
    /// that it is to go `without`.
    Request request(Warnings& warnings, SettingSet without = {});
    std::vector<Model> models(Warnings& warnings);

    /// Throws InputError for a key of its own that nothing has asked for.
    void requireAllUsed() const;

    std::string written() const;

private:
    std::filesystem::path folder() const { return std::filesystem::path(m_own.file()).parent_path(); }

    JsonNode m_own;
    std::optional<JsonNode> m_shared;
    std::set<std::string, std::less<>> m_asked;
};

} // namespace shardscope
