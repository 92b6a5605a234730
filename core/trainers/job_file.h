#pragma once

#include "core/syntax/json_node.h"
#include "core/trainers/run_config.h"

#include <nlohmann/json.hpp>

#include <filesystem>

namespace shardscope {

/// A scalar as text, a list with spaces between its items, and an object by its `_target_`. Empty if it is absent.
std::string textAt(const JsonNode& root, std::string_view path);
bool isOnAt(const JsonNode& root, std::string_view path, bool usually = false);

/// A file that a job file names: beside it, or in a folder above, since such paths often start at a project's root.
std::optional<std::filesystem::path> fileNamedBy(const std::string& jobFile, const std::string& name);

/// Sets the config's model, or says that it lacks one.
void takeModelNamed(const std::string& name, const JobContext& context, RunConfig& config, Warnings& warnings);

/// A job file's settings under the names that one of our readers knows, as text. Complaints go by the file's own names.
class JobArguments {
public:
    using Reader = std::function<RunConfig(const JsonNode& arguments, Warnings& warnings)>;

    /// It refers to `context`.
    JobArguments(std::string file, const JobContext& context) : m_file(std::move(file)), m_context(context) {}

    const JobContext& context() const { return m_context; }

    void set(std::string_view key, std::string_view value);
    /// Pairs like "bf16=true", with spaces between. Each counts unless its key is there.
    void setDefaults(std::string_view pairs);
    /// Under `key`, or else under the last part of its path. Does nothing if it is absent.
    void take(const JsonNode& root, std::string_view path, std::string_view key = {});
    /// All values of a section, or of the root if that is empty.
    void takeAll(const JsonNode& root, std::string_view section = {});
    void takeFlags(std::span<const ScriptFlag> flags, const std::function<bool(std::string_view name)>& isList);
    void rename(std::string_view key, std::string_view other);
    void erase(std::string_view key) { m_values.erase(std::string(key)); }

    bool has(std::string_view key) const { return m_values.contains(key); }
    /// Empty if it is absent.
    std::string textOf(std::string_view key) const { return m_values.value(std::string(key), ""); }
    JsonNode node() const { return JsonNode::of(m_values, m_file); }

    /// Where the key is absent, takes it from what the user gave, or else has the config lack it.
    void needSequenceAs(std::string_view key);

    /// Throws MissingValue where `reader` stumbles on a variable that neither the file nor the user has set.
    RunConfig read(const Reader& reader, Warnings& warnings);

private:
    std::string withOwnNames(std::string message) const;

    std::string m_file;
    const JobContext& m_context;
    nlohmann::json m_values = nlohmann::json::object();
    std::map<std::string, std::string, std::less<>> m_ownNames;
    std::string m_lackedSequence;
};

/// Rethrows the error that is being handled, as a MissingValue if it quotes a variable.
[[noreturn]] void rethrowAskingByName(const InputError& error);

} // namespace shardscope
