#pragma once

#include "core/cost/price.h"
#include "core/cost/work.h"

namespace shardscope {

/// What each rank of a ring sends: (n-1)/n of the tensor, and twice that for an all-reduce.
double ringBytesPerRank(const Collective& collective);

/// The bytes that nccl-tests divides by the time to give its bus bandwidth.
double busBytesOf(const Collective& collective);

constexpr TimeCategory kindOf(Traffic traffic)
{
    return static_cast<TimeCategory>(static_cast<int>(TimeCategory::AllToAll) + static_cast<int>(traffic));
}

constexpr Collective asCollective(const Send& send)
{
    Placement pair{2, 1};
    std::fill_n(pair.domains.begin(), send.tier, 2);
    return {TimeCategory::SendRecv, send.bytes, pair};
}

/// One of the kind SendRecv is a send, which crosses the tiers that its group does.
TransferPrice collectivePrice(const Collective& collective, const NodeGroup& nodes);
double collectiveSeconds(const Collective& collective, const NodeGroup& nodes);

/// The same, but an all-reduce on the fast links goes in one shot where that is sooner.
TransferPrice oneShotPrice(const Collective& collective, const NodeGroup& nodes, double latencySeconds);

TransferPrice hostCopyPrice(const HostCopy& copy, const NodeGroup& nodes);

} // namespace shardscope
