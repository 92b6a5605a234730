#pragma once

#include "core/scenario/workload.h"
#include "core/syntax/json_node.h"

namespace shardscope {

/// The matrices that get adapters, from their names in PEFT, Megatron Core or NeMo. Empty for all of them. Throws
/// InputError for a module that we have no adapter for.
EnumSet<LoraTarget> loraTargetsAt(const JsonNode& root, std::string_view path, std::string_view usualModules = {});

} // namespace shardscope
