#pragma once

#include "core/syntax/json_node.h"

namespace shardscope {

/// Every scalar becomes text, which a node also reads as a number or a switch. A hyphen in a key counts as an
/// underscore. Throws InputError with the line.
JsonNode parseYaml(std::string_view text, const std::string& file);

} // namespace shardscope
