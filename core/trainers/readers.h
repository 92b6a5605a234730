#pragma once

#include "core/syntax/json_node.h"
#include "core/trainers/run_config.h"

#include <filesystem>

namespace shardscope {

bool isMegatronLog(std::string_view text);

/// Its dump of the arguments, its iterations and its memory, whatever a launcher has put before each line. Of several
/// runs it takes the last that got to its iterations.
RunConfig readMegatronLog(std::string_view text, const std::string& file, Warnings& warnings);

/// Its flags, with hyphens or with underscores, or those of ms-swift's `megatron`.
bool isMegatronScript(std::string_view text);
RunConfig readMegatronScript(std::string_view text, const std::string& file, const JobContext& context,
                             Warnings& warnings);

/// Its lines of metrics, and what it says as it starts.
bool isTorchtitanLog(std::string_view text);
RunConfig readTorchtitanLog(std::string_view text, const std::string& file, Warnings& warnings);

/// The trainer_state.json of Transformers' Trainer.
bool isTrainerState(const JsonNode& root);
RunConfig readTrainerState(const JsonNode& root, Warnings& warnings);

/// Any of those below.
bool isJobConfig(const JsonNode& root);
RunConfig readJobConfig(const JsonNode& root, const JobContext& context, Warnings& warnings);

bool isAccelerateConfig(const JsonNode& root);
RunConfig readAccelerateConfig(const JsonNode& root, const JobContext& context, Warnings& warnings);
bool isAxolotlConfig(const JsonNode& root);
RunConfig readAxolotlConfig(const JsonNode& root, const JobContext& context, Warnings& warnings);
bool isLlamaFactoryConfig(const JsonNode& root);
RunConfig readLlamaFactoryConfig(const JsonNode& root, const JobContext& context, Warnings& warnings);
bool isTrlConfig(const JsonNode& root);
RunConfig readTrlConfig(const JsonNode& root, const JobContext& context, Warnings& warnings);
bool isTorchtuneConfig(const JsonNode& root);
RunConfig readTorchtuneConfig(const JsonNode& root, const JobContext& context, Warnings& warnings);
bool isNanotronConfig(const JsonNode& root);
RunConfig readNanotronConfig(const JsonNode& root, const JobContext& context, Warnings& warnings);
bool isAutomodelConfig(const JsonNode& root);
RunConfig readAutomodelConfig(const JsonNode& root, const JobContext& context, Warnings& warnings);
/// NeMo's, or Megatron Bridge's.
bool isNemoConfig(const JsonNode& root);
RunConfig readNemoConfig(const JsonNode& root, const JobContext& context, Warnings& warnings);
/// Megatron-LM's flags as keys, or a config of Primus's or of ms-swift's.
bool isMegatronYaml(const JsonNode& root);
RunConfig readMegatronYaml(const JsonNode& root, const JobContext& context, Warnings& warnings);

bool isTorchtitanToml(std::string_view text, const std::filesystem::path& path);
RunConfig readTorchtitanToml(std::string_view text, const std::string& file, Warnings& warnings);

/// A script that starts it with --section.key overrides. What its Python config sets besides is not seen.
bool isTorchtitanScript(std::string_view text);
RunConfig readTorchtitanScript(std::string_view text, const std::string& file, const JobContext& context,
                               Warnings& warnings);

/// `settings` has the sections of either form. `origin` is that of a file of ours.
RunConfig configOfTorchtitan(const JsonNode& settings, Trainer form, const std::optional<JsonNode>& origin,
                             Warnings& warnings);

/// A script that starts TRL's supervised fine-tuning, or LLaMA-Factory, with flags.
bool isTrlScript(std::string_view text);
RunConfig readTrlScript(std::string_view text, const std::string& file, const JobContext& context, Warnings& warnings);

/// A script that starts one of its recipes, and overrides all of its config that decides time and memory.
bool isTorchtuneScript(std::string_view text);
RunConfig readTorchtuneScript(std::string_view text, const std::string& file, const JobContext& context,
                              Warnings& warnings);

/// In the files that we write, it holds what DeepSpeed takes from Python.
inline constexpr std::string_view deepSpeedRestKey = "_shardscope";

bool isDeepSpeedConfig(const JsonNode& root);
RunConfig readDeepSpeedConfig(const JsonNode& root, Warnings& warnings);
/// Into the config of a job file that has DeepSpeed's in place, or names its file. The batch and the precision stay the
/// job file's. Returns false if the file is missing, and leaves the config as it was.
bool followDeepSpeedFile(const JsonNode& named, RunConfig& config);
/// The same, but a missing file's name may give the stage, and else the config lacks that.
void followDeepSpeed(const JsonNode& named, RunConfig& config, Warnings& warnings);

} // namespace shardscope
