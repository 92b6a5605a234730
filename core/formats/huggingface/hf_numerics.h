#pragma once

#include "core/syntax/json_node.h"

namespace shardscope {

/// What a Hugging Face config of that `model_type` says beyond the shape of `model`, with its family's defaults.
Numerics numericsOfHfConfig(const JsonNode& config, std::string_view family, const Model& model);

} // namespace shardscope
