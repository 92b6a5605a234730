#pragma once

#include "core/base/input_error.h"
#include "core/scenario/model.h"

#include <filesystem>
#include <map>

namespace shardscope {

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
