#include "core/study/study_keys.h"

#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/open/input.h"
#include "core/settings/settings.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

std::vector<std::string_view> spellingsOf(std::string_view key)
{
    const Setting* setting = settingNamed(key);
    std::vector<std::string_view> spellings = wordsOf(setting != nullptr ? setting->spellings.study : "");
    for (const auto& [usual, other] : {std::pair("model", "models"), {"methods", "method"}, {"by", "against"}}) {
        if (usual == key)
            spellings.emplace_back(other);
    }
    spellings.insert(spellings.begin(), key);
    return spellings;
}

} // namespace

std::optional<JsonNode> StudyKeys::find(std::string_view key)
{
    const std::vector<std::string_view> spellings = spellingsOf(key);
    for (const std::string_view spelling : spellings)
        m_asked.emplace(spelling);
    const auto findIn = [&](const JsonNode& object) {
        const auto given =
            std::ranges::find_if(spellings, [&](std::string_view one) { return object.find(one).has_value(); });
        return given == spellings.end() ? std::nullopt : object.find(*given);
    };
    if (std::optional<JsonNode> own = findIn(m_own))
        return own;
    return m_shared ? findIn(*m_shared) : std::nullopt;
}

JsonNode StudyKeys::at(std::string_view key)
{
    const std::optional<JsonNode> value = find(key);
    return value ? *value : m_own.at(key);
}

std::vector<JsonNode> StudyKeys::items(std::string_view key)
{
    const std::optional<JsonNode> value = find(key);
    return !value ? std::vector<JsonNode>() : value->isList() ? value->items() : std::vector{*value};
}

std::vector<std::string> StudyKeys::texts(std::string_view key)
{
    return mapped(items(key), [](const JsonNode& item) { return item.spelled(); });
}

std::optional<std::string> StudyKeys::list(std::string_view key, std::string_view separator)
{
    return find(key) ? std::optional(joined(texts(key), separator)) : std::nullopt;
}

Request StudyKeys::request(Warnings& warnings, SettingSet without)
{
    std::vector<Input> parts;
    for (const OwnFormat format : {OwnFormat::Scenario, OwnFormat::Cluster, OwnFormat::Stack}) {
        if (const std::optional<JsonNode> name = find(labelOf(format)))
            parts.push_back(partNamed(format, *name, folder()));
    }
    if (const std::optional<JsonNode> name = find("task"))
        parts.push_back(taskNamed(*name, folder()));
    Request request;
    takeInputs(request, std::move(parts), warnings);

    const std::optional<JsonNode> mode = find(settingOf(SettingId::Mode).key);
    if (mode)
        request.state(SettingId::Mode, *mode);
    for (const Setting& setting : allSettings()) {
        const bool isTaken =
            m_asked.contains(setting.key) || without.contains(setting.id) || setting.id == SettingId::StagePlans;
        const std::optional<JsonNode> value = isTaken ? std::nullopt : find(setting.key);
        // A list or a range that the study gives for all its jobs is a limit for its grids.
        if (!value || (setting.has(Use::Derived) && !hasOwn(setting.key) &&
                       (value->isList() || value->spelled().find_first_of("/.") != std::string::npos)))
            continue;
        if (!setting.isText())
            value->valueIn(setting.domain);
        // What the study gives for all its jobs does not contradict a job of another mode.
        if (hasOwn(setting.key) || !setting.mode || !mode ||
            mode->choice(enumNames<Mode>) == static_cast<std::size_t>(*setting.mode))
            request.state(setting.id, *value);
    }
    return request;
}

std::vector<Model> StudyKeys::models(Warnings& warnings)
{
    std::vector<Model> models;
    for (const JsonNode& item : items("model")) {
        Input input = partNamed(OwnFormat::Model, item, folder());
        append(warnings, input.warnings);
        models.push_back(std::get<Model>(std::move(input.contents)));
    }
    return models;
}

void StudyKeys::requireAllUsed() const
{
    for (const std::string& key : m_own.keys()) {
        if (!m_asked.contains(key))
            m_own.fail(fmt::format("the key \"{}\" means nothing here", key),
                       didYouMean(key, std::vector(m_asked.begin(), m_asked.end()), "Remove it"));
    }
}

std::string StudyKeys::written() const
{
    return m_own.written() + (m_shared ? m_shared->written() : "");
}

} // namespace shardscope
