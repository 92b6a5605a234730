#pragma once

#include "core/syntax/given_values.h"
#include "core/syntax/json_node.h"

namespace shardscope {

/// Fills in OmegaConf's references, such as `${.hidden_size}` and `${multiply:4, ${model.hidden_size}}`, and variables
/// with a default, such as `${TP:1}`. One that cannot be told stays as it is. Python's None becomes null.
JsonNode withReferencesFilledIn(const JsonNode& root, const GivenValues& given);

} // namespace shardscope
