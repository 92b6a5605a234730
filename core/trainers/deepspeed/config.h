#pragma once

#include "core/syntax/json_node.h"
#include "core/trainers/run_config.h"

namespace shardscope {

/// In the files that we write, it holds what DeepSpeed takes from Python.
inline constexpr std::string_view deepSpeedRestKey = "_shardscope";

bool isDeepSpeedConfig(const JsonNode& root);
RunConfig readDeepSpeedConfig(const JsonNode& root, Warnings& warnings);

} // namespace shardscope
