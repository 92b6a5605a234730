#pragma once

#include "core/syntax/json_node.h"

#include <nlohmann/json_fwd.hpp>

#include <string>
#include <string_view>

namespace shardscope {

/// Comments are allowed. Throws InputError for bad syntax, a key that is given twice, and past a limit.
nlohmann::json parseJson(std::string_view text, const std::string& file, int firstLine = 1);

inline constexpr std::size_t mostYamlBytes = 4 << 20;

/// Every scalar becomes text, which a node also reads as a number or a switch. A hyphen in a key counts as an
/// underscore. Throws InputError with the line.
JsonNode parseYaml(std::string_view text, const std::string& file);

} // namespace shardscope
