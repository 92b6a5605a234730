#include "core/study/study_keys.h"

#include "core/base/text.h"
#include "core/open/input.h"
#include "core/presets/presets.h"

#include <fmt/core.h>

namespace shardscope {
namespace {

constexpr auto otherSpellings =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"model", "models"},
                                                                  {"global_batch", "batch"},
                                                                  {"global_batch", "batches"},
                                                                  {"sequence", "seq"},
                                                                  {"methods", "method"},
                                                                  {"by", "against"}});

Fields settingFieldsOf(Scenario& scenario)
{
    Fields fields = fieldsOf(scenario.workload);
    std::ranges::move(fieldsOf(scenario.strategy), std::back_inserter(fields));
    return fields;
}

} // namespace

std::optional<JsonNode> StudyKeys::find(std::string_view key)
{
    std::vector spellings{key};
    for (const auto& [usual, other] : otherSpellings) {
        if (usual == key)
            spellings.push_back(other);
    }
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
    std::vector<std::string> texts;
    for (const JsonNode& item : items(key))
        texts.push_back(item.isText() ? item.text() : item.written());
    return texts;
}

std::optional<std::string> StudyKeys::list(std::string_view key, std::string_view separator)
{
    return find(key) ? std::optional(joined(texts(key), separator)) : std::nullopt;
}

/// A preset, a description in place, or a file beside the study.
template <class Part>
Part StudyKeys::partAt(const JsonNode& node, OwnFormat format, Part (*read)(const JsonNode&, Warnings&),
                       Warnings& warnings) const
{
    if (!node.isText() || (format != OwnFormat::Scenario && findPreset(format, node.text())))
        return read(node, warnings);
    const std::filesystem::path path = std::filesystem::path(node.file()).parent_path() / node.text();
    if (std::error_code error; format != OwnFormat::Scenario && !std::filesystem::exists(path, error))
        return read(node, warnings);
    Input input = readInput(path);
    if (!holds<Part>(input))
        node.fail(fmt::format("{} holds {}", input.path, describeKind(input.contents)),
                  fmt::format("Give a {}", labelOf(format)));
    warnings.insert(warnings.end(), input.warnings.begin(), input.warnings.end());
    return std::get<Part>(std::move(input.contents));
}

Setting StudyKeys::setting(Warnings& warnings, std::initializer_list<std::string_view> without)
{
    Setting setting;
    if (const std::optional<JsonNode> scenario = find("scenario"))
        setting = settingOf(partAt(*scenario, OwnFormat::Scenario, readScenario, warnings));
    if (const std::optional<JsonNode> cluster = find("cluster"))
        setting.cluster = partAt(*cluster, OwnFormat::Cluster, readCluster, warnings);
    if (const std::optional<JsonNode> stack = find("stack"))
        setting.stack = partAt(*stack, OwnFormat::Stack, readStack, warnings);
    Scenario trial;
    for (const Field& field : settingFieldsOf(trial)) {
        const std::optional<JsonNode> value =
            m_asked.contains(field.key) || std::ranges::count(without, field.key) > 0 ? std::nullopt : find(field.key);
        if (!value)
            continue;
        value->assignTo(field);
        setting.changes.emplace_back([node = *value, key = field.key](Scenario& scenario) {
            node.assignTo(fieldNamed(settingFieldsOf(scenario), key));
        });
    }
    return setting;
}

std::vector<Model> StudyKeys::models(Warnings& warnings)
{
    std::vector<Model> models;
    for (const JsonNode& item : items("model"))
        models.push_back(partAt(item, OwnFormat::Model, readModel, warnings));
    return models;
}

void StudyKeys::requireAllUsed() const
{
    for (const std::string& key : m_own.keys()) {
        if (m_asked.contains(key))
            continue;
        const std::optional<std::string> meant = nearestWord(key, std::vector(m_asked.begin(), m_asked.end()));
        m_own.fail(fmt::format("the key \"{}\" means nothing here", key),
                   meant ? fmt::format("Did you mean {}?", *meant) : "Remove it");
    }
}

std::string StudyKeys::written() const
{
    return m_own.written() + (m_shared ? m_shared->written() : "");
}

} // namespace shardscope
