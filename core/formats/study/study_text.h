#pragma once

#include "core/syntax/json_node.h"

#include <filesystem>

namespace shardscope {

/// By its extension, or by a line that begins the jobs.
bool isStudyText(std::string_view text, const std::filesystem::path& path);

/// A copy of DistIR's job file that has lost its indentation gets it back, with a warning. Throws InputError unless
/// there is a list of jobs.
JsonNode parseStudyText(std::string_view text, const std::string& file, Warnings& warnings);

} // namespace shardscope
