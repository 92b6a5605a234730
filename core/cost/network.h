#pragma once

#include "core/cost/work.h"

namespace shardscope {

/// What each rank of a ring sends: (n-1)/n of the tensor, and twice that for an all-reduce.
double ringBytesPerRank(const Collective& collective);

double collectiveSeconds(const Collective& collective, const NodeGroup& nodes);
double sendSeconds(const Send& send, const NodeGroup& nodes);
double hostCopySeconds(const HostCopy& copy, const NodeGroup& nodes);

} // namespace shardscope
