#pragma once

#include "core/cost/work.h"

namespace shardscope {

/// What each rank of a ring sends: (n-1)/n of the tensor, and twice that for an all-reduce.
double ringBytesPerRank(const Collective& collective);

/// A message is cut into chunks that follow each other down the link; filling that pipe costs most where the two
/// terms are alike, which the geometric mean captures.
double transferSeconds(double latencySeconds, double wireSeconds, double ramp);

/// The bytes that nccl-tests divides by the time to give its bus bandwidth.
double busBytesOf(const Collective& collective);

constexpr Kind kindOf(Traffic traffic)
{
    return static_cast<Kind>(static_cast<int>(Kind::AllToAll) + static_cast<int>(traffic));
}

/// One of the kind SendRecv is a send, which crosses nodes if its group does.
double collectiveSeconds(const Collective& collective, const NodeGroup& nodes);
double sendSeconds(const Send& send, const NodeGroup& nodes);
double hostCopySeconds(const HostCopy& copy, const NodeGroup& nodes);

} // namespace shardscope
