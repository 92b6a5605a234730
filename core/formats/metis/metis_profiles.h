#pragma once

#include "core/syntax/json_node.h"

#include <filesystem>

namespace shardscope {

// Metis's profiles state no width or length.
inline constexpr int assumedProfileHidden = 4096;
inline constexpr int assumedProfileSequence = 1024;

bool isMetisProfile(const JsonNode& root);

/// The files of a folder that are named DeviceType.<GPU>_tp<T>_bs<B>.json. Throws InputError.
std::vector<std::filesystem::path> metisProfilesIn(const std::filesystem::path& folder);

/// One model from profiles of it, at least one. Its `sequence` is 0 unless they state their width and length.
Model readMetisProfiles(std::span<const JsonNode> files, Warnings& warnings);

} // namespace shardscope
