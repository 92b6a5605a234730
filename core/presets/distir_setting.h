#pragma once

#include "core/scenario/scenario.h"

namespace shardscope {

// How DistIR made its runs.

inline constexpr std::string_view distirStackName = "distir";
inline constexpr std::string_view distirClusterName = "dgx2-v100";

/// Plain SGD in fp16. A decoder only makes a forward pass, over 8 tokens.
Workload asInDistir(Workload workload, const Model& model);

/// Whether a file's name is one that DistIR gives to runs on its V100s.
bool namesDistirCluster(std::string_view fileName);

} // namespace shardscope
