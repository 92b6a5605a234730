#pragma once

#include "core/base/input_error.h"
#include "core/scenario/model.h"

#include <filesystem>
#include <optional>

namespace shardscope {

/// The preset that has the shape of a model of that name, as the Hub or a trainer spells it.
std::optional<std::string> presetOfHubName(std::string_view name);

/// The config.json of "owner/name" in the local Hugging Face cache.
std::optional<std::filesystem::path> cachedConfigOf(std::string_view name);

/// A folder with a config.json that the job file names, or else a preset, or else from the cache. Nothing is fetched.
/// A config that cannot be read gives a warning.
std::optional<Model> findModelNamed(const std::string& name, const std::string& jobFile, std::string_view readAs,
                                    Warnings& warnings);

} // namespace shardscope
