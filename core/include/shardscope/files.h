#pragma once

#include <filesystem>
#include <shardscope/search.h>

namespace shardscope {

// Each of these throws InputError for a file that it cannot use, and adds to `warnings` if it is given any.

/// The scenario that `shardscope simulate` makes of these files and settings. The files may be of any format that holds
/// a scenario or a part of one. "model", "cluster" and "stack" name presets or files, as their flags do.
Scenario loadScenario(const std::vector<std::string>& paths, const SettingValues& settings = {},
                      Warnings* warnings = nullptr);

/// The same with `base` in place of a scenario's file.
Scenario withSettings(const Scenario& base, const SettingValues& settings, Warnings* warnings = nullptr);

/// From tables of results, benchmarks or training logs.
RunList loadRuns(const std::vector<std::string>& paths, Warnings* warnings = nullptr);

/// What `shardscope inspect --json` says of any file or folder that it reads, traces and studies among them.
std::string inspectJson(const std::string& path);

// These replace the file whole or not at all, and throw std::runtime_error if they cannot.
void saveScenario(const Scenario& scenario, const std::filesystem::path& path);
void saveRuns(const RunList& runs, const std::filesystem::path& path);

} // namespace shardscope
