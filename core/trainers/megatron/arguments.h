#pragma once

#include "core/syntax/json_node.h"
#include "core/trainers/run_config.h"

namespace shardscope {

/// `arguments` has Megatron-LM's, or a fork's, under their names in Python and as text. Those that are None are absent.
/// `origin` is that of a script of ours.
RunConfig configOfMegatronArguments(const JsonNode& arguments, const std::optional<JsonNode>& origin,
                                    Warnings& warnings);

/// Throws InputError for an argument that would move time or memory and cannot be simulated; warns of a slight one.
void checkMegatronFeatures(const JsonNode& arguments, Warnings& warnings);

/// The number formats, the optimizer, the dispatcher, graphs, and recompute and offload in part. The config must have
/// its model, its degrees and its coarser memory options already.
void readMegatronOptions(const JsonNode& arguments, RunConfig& config);

Model modelOfMegatronArguments(const JsonNode& arguments);
Numerics numericsOfMegatronArguments(const JsonNode& arguments);

/// "M*E|M*E/*E": a symbol for each layer, a bar between stages, and a slash before each depth of multi-token
/// prediction.
std::optional<JsonNode> hybridPatternOf(const JsonNode& arguments);

/// Whether a switch that is off by default is on.
bool isOn(const JsonNode& arguments, std::string_view key);

/// In lower case; empty if it is absent.
std::string wordOf(const JsonNode& arguments, std::string_view key);

/// Spells out "(tt|)*2" or "[0]*3+[1]*58", without the brackets, commas, pluses and spaces.
std::string expandedPattern(const JsonNode& pattern);

} // namespace shardscope
