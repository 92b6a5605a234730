#pragma once

#include "core/syntax/json_node.h"
#include "core/trainers/run_config.h"

#include <filesystem>

namespace shardscope {

bool isTorchtitanToml(std::string_view text, const std::filesystem::path& path);
RunConfig readTorchtitanToml(std::string_view text, const std::string& file, Warnings& warnings);

/// A script that starts it with --section.key overrides. What its Python config sets besides is not seen.
bool isTorchtitanScript(std::string_view text);
RunConfig readTorchtitanScript(std::string_view text, const std::string& file, Warnings& warnings);

/// `settings` has the sections of either form. `origin` is that of a file of ours.
RunConfig configOfTorchtitan(const JsonNode& settings, Trainer form, const std::optional<JsonNode>& origin,
                             Warnings& warnings);

} // namespace shardscope
