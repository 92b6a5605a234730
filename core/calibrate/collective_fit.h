#pragma once

#include "core/cost/work.h"
#include "core/formats/nccl/nccl_log.h"

namespace shardscope {

/// By the least absolute error of the logarithms, so that a size at which NCCL changes its protocol does not bend the
/// rest. There must be a timing, and each must have bytes.
CollectiveFit fitCollective(Traffic collective, Placement group, std::span<const CollectiveTiming> timings);

} // namespace shardscope
