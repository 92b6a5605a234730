#pragma once

#include "core/scenario/workload.h"
#include "core/syntax/json_node.h"

namespace shardscope {

/// The matrices that get adapters, from their names in PEFT, Megatron Core or NeMo. Empty for all of them. Throws
/// InputError at `setting` for a module that we have no adapter for.
EnumSet<LoraTarget> loraTargetsNamed(std::string_view modules, const JsonNode& setting);

} // namespace shardscope
