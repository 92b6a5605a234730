#include "core/trainers/job_file.h"

#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/syntax/json_writing.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

/// The arguments that a flag of ours can stand in for.
constexpr auto argumentSettings = std::to_array<std::pair<std::string_view, SettingId>>({
    {"tensor_model_parallel_size", SettingId::Tp},
    {"pipeline_model_parallel_size", SettingId::Pp},
    {"context_parallel_size", SettingId::Cp},
    {"expert_model_parallel_size", SettingId::Ep},
    {"micro_batch_size", SettingId::MicroBatch},
    {"per_device_train_batch_size", SettingId::MicroBatch},
    {"global_batch_size", SettingId::GlobalBatch},
    {"seq_length", SettingId::Sequence},
    {"max_position_embeddings", SettingId::Sequence},
    {"max_length", SettingId::Sequence},
});

std::string spelledOut(const nlohmann::json& value)
{
    const auto scalar = [](const nlohmann::json& item) {
        return item.is_string() ? item.get<std::string>() : jsonLine(item);
    };
    if (value.is_object())
        return value.contains("_target_") ? scalar(value.at("_target_")) : "";
    return value.is_array() ? joined(mapped(value, scalar), " ") : scalar(value);
}

} // namespace

std::string textAt(const JsonNode& root, std::string_view path)
{
    const std::optional<JsonNode> node = nodeAt(root, path);
    return node ? spelledOut(node->value()) : "";
}

bool isOnAt(const JsonNode& root, std::string_view path, bool usually)
{
    const std::optional<JsonNode> node = nodeAt(root, path);
    return node ? node->flag() : usually;
}

std::optional<std::filesystem::path> fileNamedBy(const std::string& jobFile, const std::string& name)
{
    std::error_code error;
    for (std::filesystem::path folder = std::filesystem::absolute(jobFile, error); folder.has_relative_path();) {
        folder = folder.parent_path();
        if (std::filesystem::is_regular_file(folder / name, error))
            return (folder / name).lexically_normal();
    }
    return std::nullopt;
}

void takeModelNamed(const std::string& name, const JobContext& context, RunConfig& config, Warnings& warnings)
{
    if (name.empty() || config.model)
        return;
    config.model = context.findModel ? context.findModel(name, warnings) : std::nullopt;
    if (!config.model)
        config.lacks.push_back(
            {.cause = fmt::format("its model, {}, is neither a preset nor in the Hugging Face cache", name),
             .name = unknownIn(name)});
}

void JobArguments::set(std::string_view key, std::string_view value)
{
    m_values[std::string(key)] = value;
}

void JobArguments::setDefaults(std::string_view pairs)
{
    for (const std::string_view pair : wordsOf(pairs)) {
        if (const std::string_view key = pair.substr(0, pair.find('=')); !has(key))
            set(key, pair.substr(key.size() + 1));
    }
}

void JobArguments::take(const JsonNode& root, std::string_view path, std::string_view key)
{
    if (const std::string text = textAt(root, path); !text.empty()) {
        const std::string name(key.empty() ? path.substr(path.rfind('.') + 1) : key);
        set(name, text);
        m_ownNames[name] = path;
    }
}

void JobArguments::takeAll(const JsonNode& root, std::string_view section)
{
    const std::optional<JsonNode> node = nodeAt(root, section);
    for (const std::string& key : node && node->isObject() ? node->keys() : std::vector<std::string>())
        take(root, section.empty() ? key : fmt::format("{}.{}", section, key));
}

void JobArguments::takeFlags(std::span<const ScriptFlag> flags, const std::function<bool(std::string_view)>& isList)
{
    for (const ScriptFlag& flag : flags)
        set(flag.name, flag.values.empty() ? "true"
                       : isList(flag.name) ? joined(flag.values, " ")
                                           : flag.values.front());
}

void JobArguments::rename(std::string_view key, std::string_view other)
{
    if (!has(key))
        return;
    set(other, textOf(key));
    erase(key);
    const auto own = m_ownNames.find(key);
    m_ownNames[std::string(other)] = own != m_ownNames.end() ? own->second : std::string(key);
}

void JobArguments::needSequenceAs(std::string_view key)
{
    if (has(key))
        return;
    if (const auto given = m_context.values.find(key); given != m_context.values.end())
        set(key, given->second);
    else if (const auto flag = m_context.settings.find(SettingId::Sequence); flag != m_context.settings.end())
        set(key, flag->second);
    else
        m_lackedSequence = key;
}

std::string JobArguments::withOwnNames(std::string message) const
{
    const std::size_t start = m_file.size() + 2;
    const std::size_t end = message.find(": ", start);
    if (!message.starts_with(m_file) || end == std::string::npos)
        return message;
    const auto own = m_ownNames.find(std::string_view(message).substr(start, end - start));
    return own != m_ownNames.end() ? message.replace(start, end - start, own->second) : message;
}

RunConfig JobArguments::read(const Reader& reader, Warnings& warnings)
{
    for (const auto& [key, id] : argumentSettings) {
        if (const auto flag = m_context.settings.find(id);
            flag != m_context.settings.end() && contains(textOf(key), "$"))
            set(key, flag->second);
    }
    try {
        Warnings own;
        RunConfig config = reader(node(), own);
        for (std::string& warning : own)
            warnings.push_back(withOwnNames(std::move(warning)));
        if (!m_lackedSequence.empty())
            config.lacks.push_back({"it does not say how long a sequence is", m_lackedSequence, SettingId::Sequence});
        return config;
    } catch (const MissingValue&) {
        throw;
    } catch (const InputError& error) {
        const std::string message = withOwnNames(error.what());
        if (message == error.what() || contains(message, "\"$"))
            rethrowAskingByName(error);
        throw InputError(message);
    }
}

void rethrowAskingByName(const InputError& error)
{
    const std::string_view message = error.what();
    const std::size_t quote = message.find(": \"$");
    if (quote == std::string_view::npos)
        throw; // NOLINT(misc-throw-by-value-catch-by-reference): it keeps the error's own type.
    const std::string_view place = message.substr(0, quote);
    const std::string name = unknownIn(message.substr(quote));
    const auto* known = firstWhere(argumentSettings, [&](const auto& row) { return place.ends_with(row.first); });
    const std::string flag = known != nullptr ? settingOf(known->second).flag() : "";
    if (name.empty())
        throw InputError({}, place, "it comes from a command or from the script's arguments, and nothing is run",
                         flag.empty() ? "Write it out in a copy of the file" : "Give it with " + flag);
    throw MissingValue({}, place, fmt::format("it needs ${}, which the file does not settle", name), name,
                       flag.empty() ? "" : ", or with " + flag);
}

} // namespace shardscope
