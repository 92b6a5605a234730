#pragma once

#include "core/syntax/json_node.h"

namespace shardscope {

bool isHfConfig(const JsonNode& root);

/// Reads a Hugging Face config.json. A warning lists the sizes that were left to the family's defaults, or all that
/// was assumed of an unknown family.
Model readHfConfig(const JsonNode& root, Warnings& warnings);

/// The config.json of a model that has the Llama family's shape.
std::string llamaConfigText(const Model& model);

} // namespace shardscope
