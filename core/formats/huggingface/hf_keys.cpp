#include "core/formats/huggingface/hf_keys.h"

#include <fmt/core.h>

namespace shardscope {

std::optional<JsonNode> HfKeys::find(const HfKey& key) const
{
    for (const std::string_view name : key.names) {
        if (std::optional<JsonNode> value = name.empty() ? std::nullopt : m_config.find(name))
            return value;
    }
    return std::nullopt;
}

int HfKeys::size(const HfKey& key, std::optional<int> byDefault)
{
    if (const std::optional<JsonNode> value = find(key))
        return value->count(key.minimum, key.maximum);
    if (!byDefault)
        return m_config.at(key.names.front()).count(key.minimum, key.maximum);
    m_defaultsUsed.push_back(fmt::format("{} {}", key.names.front(), *byDefault));
    return *byDefault;
}

int HfKeys::derived(const HfKey& key, int value) const
{
    const std::optional<JsonNode> stated = find(key);
    return stated ? stated->count(key.minimum, key.maximum) : value;
}

int HfKeys::sizeOrNull(const HfKey& key, int byDefault, int ifNull)
{
    return !find(key) && m_config.mentions(key.names.front()) ? ifNull : size(key, byDefault);
}

bool HfKeys::isClass(std::string_view ending) const
{
    const std::vector<JsonNode> classes = m_config.itemsAt("architectures");
    return !classes.empty() && classes.front().text().ends_with(ending);
}

void HfKeys::fail(const HfKey& key, std::string_view cause, std::string_view remedy) const
{
    find(key).value_or(m_config).fail(cause, remedy);
}

} // namespace shardscope
