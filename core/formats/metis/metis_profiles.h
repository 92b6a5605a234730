#pragma once

#include "core/base/input_error.h"
#include "core/scenario/model.h"
#include "core/syntax/json_node.h"

#include <filesystem>
#include <map>

namespace shardscope {

// Metis's profiles state no width or length.
inline constexpr int assumedProfileHidden = 4096;
inline constexpr int assumedProfileSequence = 1024;

bool isMetisProfile(const JsonNode& root);

/// The files of a folder that are named DeviceType.<GPU>_tp<T>_bs<B>.json. Throws InputError.
std::vector<std::filesystem::path> metisProfilesIn(const std::filesystem::path& folder);

/// One model from profiles of it, at least one. Its `sequence` is 0 unless they state their width and length.
Model readMetisProfiles(std::span<const JsonNode> files, Warnings& warnings);

enum class Overwrite : std::uint8_t { No, Yes };

/// The text of each cell's file, by its name.
std::map<std::string, std::string> metisFilesOf(const Model& model);

/// The files of the folder that writing the profiled model would replace. One that holds its measured cell already is
/// not among them, and is never written.
std::vector<std::filesystem::path> filesInTheWay(const Model& model, const std::filesystem::path& folder);

/// "X.json and 8 more exist already (9 with measurements)", of at least one of those.
std::string describeTaken(std::span<const std::filesystem::path> files);

/// A file in Metis's format for each cell; returns how many were written. It makes the folder and deletes nothing.
/// Throws InputError before writing anything if files are in the way and may not be replaced, and WriteError.
int writeMetisFolder(const Model& model, const std::filesystem::path& folder, Overwrite overwrite, Warnings& warnings);

} // namespace shardscope
