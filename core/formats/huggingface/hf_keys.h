#pragma once

#include "core/syntax/json_node.h"

namespace shardscope {

/// A size that a config may state, under the name that most families give it and the others that are in use.
struct HfKey {
    std::array<std::string_view, 4> names;
    int minimum = 1;
    int maximum = 1;
};

/// Reads a config's keys, and remembers which of them were left to the family's defaults.
class HfKeys {
public:
    explicit HfKeys(JsonNode config) : m_config(std::move(config)) {}

    const JsonNode& config() const { return m_config; }

    /// Under whichever of its names is there. Nothing if it is absent or null.
    std::optional<JsonNode> find(const HfKey& key) const;

    /// Without a default, an absent key is an error.
    int size(const HfKey& key, std::optional<int> byDefault);

    /// For a key that is often left out because its value follows from the others, which needs no remark.
    int derived(const HfKey& key, int value) const;

    /// For a key whose null means something else than its absence.
    int sizeOrNull(const HfKey& key, int byDefault, int ifNull);

    bool flag(std::string_view key, bool byDefault) const { return m_config.flagOr(key, byDefault); }
    bool drops(std::string_view key, double byDefault) const { return m_config.numberOr(key, byDefault, 0, 1) > 0; }

    /// Whether the model's class, the first of "architectures", has this ending.
    bool isClass(std::string_view ending) const;

    [[noreturn]] void fail(const HfKey& key, std::string_view cause, std::string_view remedy) const;

    /// "vocab_size 262208"
    const std::vector<std::string>& defaultsUsed() const { return m_defaultsUsed; }

private:
    JsonNode m_config;
    std::vector<std::string> m_defaultsUsed;
};

} // namespace shardscope
