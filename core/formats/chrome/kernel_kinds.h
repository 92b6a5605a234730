#pragma once

#include "core/cost/work.h"

namespace shardscope {

/// What a GPU kernel does, going by the names that NCCL, cuBLAS, cuDNN, CUTLASS, Triton and PyTorch give theirs.
/// `collective` is what the profiler says that an NCCL kernel serves, if it does. Nothing for a synchronisation.
std::optional<TimeCategory> kindOfKernel(std::string_view name, std::string_view collective);

/// For one of DistIR's operations.
TimeCategory kindOfDistirOperation(std::string_view name);

} // namespace shardscope
