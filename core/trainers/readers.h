#pragma once

#include "core/syntax/json_node.h"
#include "core/trainers/run_config.h"

#include <filesystem>

namespace shardscope {

bool isMegatronLog(std::string_view text);

/// Its dump of the arguments, its iterations and its memory, whatever a launcher has put before each line. Of several
/// runs it takes the last that got to its iterations.
RunConfig readMegatronLog(std::string_view text, const std::string& file, Warnings& warnings);

/// A script that gives its flags literally.
bool isMegatronScript(std::string_view text);
RunConfig readMegatronScript(std::string_view text, const std::string& file, Warnings& warnings);

bool isTorchtitanToml(std::string_view text, const std::filesystem::path& path);
RunConfig readTorchtitanToml(std::string_view text, const std::string& file, Warnings& warnings);

/// A script that starts it with --section.key overrides. What its Python config sets besides is not seen.
bool isTorchtitanScript(std::string_view text);
RunConfig readTorchtitanScript(std::string_view text, const std::string& file, Warnings& warnings);

/// `settings` has the sections of either form. `origin` is that of a file of ours.
RunConfig configOfTorchtitan(const JsonNode& settings, Trainer form, const std::optional<JsonNode>& origin,
                             Warnings& warnings);

/// A script that starts TRL's supervised fine-tuning with flags.
bool isTrlScript(std::string_view text);
RunConfig readTrlScript(std::string_view text, const std::string& file, Warnings& warnings);

/// A script that starts one of its recipes, and overrides all of its config that decides time and memory.
bool isTorchtuneScript(std::string_view text);
RunConfig readTorchtuneScript(std::string_view text, const std::string& file, Warnings& warnings);

/// In the files that we write, it holds what DeepSpeed takes from Python.
inline constexpr std::string_view deepSpeedRestKey = "_shardscope";

bool isDeepSpeedConfig(const JsonNode& root);
RunConfig readDeepSpeedConfig(const JsonNode& root, Warnings& warnings);

} // namespace shardscope
