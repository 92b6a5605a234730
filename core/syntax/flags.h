#pragma once

#include "core/syntax/json_node.h"

#include <map>

namespace shardscope {

/// Flags with their values, such as "--palette" and "grey". A switch has "true".
using Flags = std::map<std::string, std::string, std::less<>>;

/// As a node, so that it is checked and reported like a value from a file.
inline std::optional<JsonNode> flagIn(const Flags& flags, std::string_view flag, std::string_view origin = {})
{
    const auto found = flags.find(flag);
    return found == flags.end() ? std::nullopt
                                : std::optional(JsonNode::ofFlag(located(origin, {}, flag), found->second));
}

template <class Enum>
std::optional<Enum> choiceIn(const Flags& flags, std::string_view flag, std::span<const Enum> offered = allOf<Enum>())
{
    const std::optional<JsonNode> value = flagIn(flags, flag);
    return value ? std::optional(value->choice<Enum>(offered)) : std::nullopt;
}

} // namespace shardscope
