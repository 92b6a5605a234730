#pragma once

#include "core/syntax/json_node.h"
#include "core/syntax/json_writing.h"
#include "core/trainers/run_config.h"

namespace shardscope {

// A trainer's settings do not say what cluster and stack a plan was simulated with, and most do not say what model. Our
// launch settings carry those along, so that they read back to the time and memory that they predict.

/// What a comment that holds them begins with.
inline constexpr std::string_view originMark = "# shardscope: ";

/// A part that is a preset goes by its name.
JsonValue originJson(const Scenario& scenario, Trainer trainer);

/// That of a script or of TOML, if it has one.
std::optional<JsonNode> originIn(std::string_view text, const std::string& file);

/// Do this first, since the trainer's own settings override it.
void readOrigin(const JsonNode& origin, RunConfig& config, Warnings& warnings);

} // namespace shardscope
