#pragma once

#include "core/syntax/json_node.h"
#include "core/trainers/run_config.h"

namespace shardscope {

// The three files of Calculon, as of caa4b11.

bool isCalculonModel(const JsonNode& root);
Model readCalculonModel(const JsonNode& root, Warnings& warnings);

/// Its peak rates, sizes and bandwidths. The efficiencies are ours, of the preset whose rate is nearest.
bool isCalculonSystem(const JsonNode& root);
Cluster readCalculonSystem(const JsonNode& root, Warnings& warnings);

bool isCalculonExecution(const JsonNode& root);
RunConfig readCalculonExecution(const JsonNode& root, Warnings& warnings);

} // namespace shardscope
