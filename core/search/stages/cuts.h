#pragma once

#include "core/scenario/cluster.h"

namespace shardscope {

/// Where stages may begin and end, for one order of a cluster's groups.
struct Cuts {
    std::vector<int> ranks;                 ///< ascending, from 0 to the device count
    std::vector<std::pair<int, int>> spans; ///< the pairs of them, by index, that a stage may lie between
};

/// On up to 16 GPUs, every span. On more, a stage is an aligned part of a node, whole nodes, or groups and their
/// halves; and there are about 32 cuts at most.
Cuts cutsOf(const Cluster& cluster, std::span<const int> order);

/// First the groups by falling memory, and the reverse; then every other order of up to four groups, or else those one
/// swap away from the first two. One order stands for all that differ only in the places of equal groups.
std::vector<std::vector<int>> ordersOf(const Cluster& cluster);

} // namespace shardscope
