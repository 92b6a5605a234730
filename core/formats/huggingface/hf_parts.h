#pragma once

#include "core/formats/huggingface/families.h"
#include "core/scenario/model.h"

// The steps of reading a config, which hf_config.cpp puts together.

namespace shardscope {

/// A key that gives the model a shape which the family's row does not describe.
struct Misfit {
    JsonNode at;
    std::string cause;
};

/// The keys in use whose names are signs of something that the family has no key for.
std::vector<Misfit> foreignKeys(const ModelFamily& family, const JsonNode& config);

struct FamilyReading {
    Model model;
    std::vector<std::string> defaultsUsed; ///< "vocab_size 262208"
};

/// Calls `onMisfit` before it builds anything that the misfit bears on. Throws InputError.
FamilyReading readAsFamily(const ModelFamily& family, const JsonNode& config,
                           const std::function<void(const Misfit&)>& onMisfit);

/// Overwrites the family's numerics with what the config states.
void readNumerics(const JsonNode& config, Model& model);

/// Marks how each layer's weights and the cache are stored, going by the `quantization_config` of either part or else
/// by the hf_quant_config.json beside the file. Throws InputError for a method that is not known.
void readQuantization(const JsonNode& root, const JsonNode& config, Model& model, Warnings& warnings);

} // namespace shardscope
