#pragma once

#include "core/presets/scenario_file.h"

#include <filesystem>
#include <shardscope/presets.h>

namespace shardscope {

inline constexpr std::string_view defaultClusterName = "dgx-h100";
inline constexpr std::string_view defaultStackName = "default";

/// Its models/, devices/, clusters/ and stacks/ add to the built-in presets, and win where a name is the same:
/// $SHARDSCOPE_PROFILES, or else shardscope/profiles in the user's data folder.
std::filesystem::path userPresetFolder();

/// A preset is named after its file. Sorted by name, numbers by their value.
std::vector<std::string> presetNames(OwnFormat format);

/// Names ignore letter case.
std::optional<JsonNode> findPreset(OwnFormat format, std::string_view name);

/// The remedy for a name that is no preset.
std::string presetAdvice(OwnFormat format, std::string_view name);

/// `preferred` if the model has no profiles or has them for its device; else a preset cluster of a profiled device.
/// Nothing if no preset is of such a device.
std::optional<Cluster> profiledClusterFor(const Model& model, Cluster preferred);

/// Failing that, and with a warning, `preferred` with its device renamed.
Cluster clusterFor(const Model& model, Cluster preferred, Warnings& warnings);

} // namespace shardscope
