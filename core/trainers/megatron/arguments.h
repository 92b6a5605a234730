#pragma once

#include "core/trainers/job_file.h"

namespace shardscope {

/// `arguments` has Megatron-LM's, or a fork's, under their names in Python and as text. Those that are None are absent.
/// `origin` is that of a script of ours.
RunConfig configOfMegatronArguments(const JsonNode& arguments, const std::optional<Model>& model,
                                    const std::optional<JsonNode>& origin, Warnings& warnings);

/// The same for a job file, which may name its model or leave it open.
RunConfig configOfMegatronJob(JobArguments arguments, const std::optional<JsonNode>& origin, Warnings& warnings);

/// Among the arguments, the preset of the stack to start from, where that is not Megatron-LM's own.
inline constexpr std::string_view megatronStackKey = "_stack";

/// Turns the fields of Megatron Core's TransformerConfig into the arguments that they come from.
void takeTransformerConfig(JobArguments& arguments);

[[noreturn]] void refuseOtherThanGpt(const std::string& file, std::string_view sign);

bool statesVocabulary(const JsonNode& arguments);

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

/// In lower case; empty if it is absent. Throws InputError if it is a variable that has no value.
std::string wordOf(const JsonNode& arguments, std::string_view key);

/// Spells out "(tt|)*2" or "[0]*3+[1]*58", without the brackets, commas, pluses and spaces.
std::string expandedPattern(const JsonNode& pattern);

} // namespace shardscope
