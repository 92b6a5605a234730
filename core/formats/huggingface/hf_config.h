#pragma once

#include "core/syntax/json_node.h"

namespace shardscope {

bool isHfConfig(const JsonNode& root);

/// Reads a Hugging Face config.json by its family's row. Throws UnknownFamily if there is none, or if a key asks for a
/// shape that the row lacks. With `readAs`, that family's row is used, and such keys get a warning.
Model readHfConfig(const JsonNode& root, Warnings& warnings, std::string_view readAs = {});

/// Python writes Infinity, which JSON lacks, into the configs of state-space models. It becomes a number as long.
std::string withFiniteNumbers(std::string config);

/// The config.json of a model that has the Llama family's shape.
std::string llamaConfigText(const Model& model);

} // namespace shardscope
