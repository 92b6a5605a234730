#pragma once

#include "core/scenario/calibration.h"
#include "core/syntax/json_node.h"

namespace shardscope {

bool isDistirCalibration(const JsonNode& root);

/// Any of its three parts may be missing.
Calibration readDistirCalibration(const JsonNode& root, Warnings& warnings);

// Our own.
Calibration readCalibration(const JsonNode& root, Warnings& warnings);
std::string calibrationText(const Calibration& calibration);

} // namespace shardscope
