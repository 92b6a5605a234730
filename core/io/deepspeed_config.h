#pragma once

#include "core/io/json_node.h"
#include "core/io/run_config.h"

namespace shardscope {

/// In the files that we write, it holds what DeepSpeed takes from Python.
inline constexpr std::string_view deepSpeedRestKey = "_shardscope";

bool isDeepSpeedConfig(const JsonNode& root);
RunConfig readDeepSpeedConfig(const JsonNode& root, Warnings& warnings);

} // namespace shardscope
