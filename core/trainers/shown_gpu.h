#pragma once

#include "core/trainers/run_config.h"

namespace shardscope {

/// Sets the config's cluster, or its unknown GPU, where a log shows what it ran on: by the driver's name for the GPU,
/// by AMD's name for its architecture, or by ROCm's libraries.
void readShownGpu(std::string_view log, RunConfig& config, Warnings& warnings);

} // namespace shardscope
