#include "core/scenario/cluster.h"

#include <limits>
#include <utility>

namespace shardscope {

double peakFlopsPerS(const Device& device, Precision precision)
{
    switch (precision) {
    case Precision::Fp64: return device.fp64FlopsPerS;
    case Precision::Fp32: return device.fp32FlopsPerS;
    case Precision::Fp8: return device.fp8FlopsPerS;
    case Precision::Int8: return device.int8OpsPerS;
    default: return device.fp16FlopsPerS;
    }
}

double hostBytesEach(const NodeGroup& group)
{
    return group.hostMemoryBytes > 0 ? group.hostMemoryBytes / std::min(group.devices, group.devicesPerNode)
                                     : std::numeric_limits<double>::infinity();
}

int deviceCount(const Cluster& cluster)
{
    int count = 0;
    for (const NodeGroup& group : cluster.groups)
        count += group.devices;
    return count;
}

int nodeCount(const Cluster& cluster)
{
    int count = 0;
    for (const NodeGroup& group : cluster.groups)
        count += (group.devices - 1) / group.devicesPerNode + 1;
    return count;
}

void scaleTo(Cluster& cluster, int devices)
{
    if (cluster.groups.size() == 1)
        cluster.groups.front().devices = devices;
}

RankLocation locate(const Cluster& cluster, int rank)
{
    RankLocation location{.group = 0, .rankInGroup = rank};
    while (location.group + 1 < std::ssize(cluster.groups) &&
           location.rankInGroup >= cluster.groups[location.group].devices) {
        location.rankInGroup -= cluster.groups[location.group].devices;
        ++location.group;
    }
    return location;
}

} // namespace shardscope
