#pragma once

#include "core/formats/huggingface/hf_keys.h"
#include "core/syntax/json_node.h"

namespace shardscope {

/// Nothing if `type` is no family that we know. Defaults are those of the configuration classes of Transformers 5.
std::optional<Model> readFamily(std::string_view type, HfKeys& keys);

/// Whether a config states a width, a depth and a head count under names that we know.
bool hasUsualKeys(const HfKeys& keys);

/// As a decoder, going by the keys that are there. `assumptions` gets all that they leave open.
Model readUnknownFamily(HfKeys& keys, std::vector<std::string>& assumptions);

std::vector<std::string> familyNames();

/// What a Hugging Face config of that `model_type` says beyond the shape of `model`, with its family's defaults.
Numerics numericsOfHfConfig(const JsonNode& config, std::string_view family, const Model& model);

} // namespace shardscope
