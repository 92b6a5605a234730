#pragma once

#include "core/formats/metis/metis_profiles.h"

#include <filesystem>
#include <vector>

namespace shardscope {

/// Writes an input of each kind, every file marked as made by this program. Returns what can be opened.
std::vector<std::filesystem::path> writeExamples(const std::filesystem::path& folder, Overwrite overwrite,
                                                 Warnings& warnings);

} // namespace shardscope
