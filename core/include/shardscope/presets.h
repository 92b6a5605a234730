#pragma once

#include <shardscope/scenario.h>

namespace shardscope {

// `shardscope list` shows the names. These throw InputError for any other.
Model modelPreset(std::string_view name);
Device devicePreset(std::string_view name);
Cluster clusterPreset(std::string_view name);
Stack stackPreset(std::string_view name);

/// What the window opens on.
Scenario exampleScenario();

} // namespace shardscope
