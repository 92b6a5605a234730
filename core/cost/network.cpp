#include "core/cost/network.h"

#include <cmath>

namespace shardscope {
namespace {

/// Up to this many ranks NCCL keeps to a ring even where the switch can reduce.
constexpr int largestRingOnlyGroup = 4;

double insideNodeBytesPerS(const NodeGroup& nodes, double ranksPerNode)
{
    const Link& link = nodes.insideNode;
    const bool partOfLinks = link.pointToPoint && nodes.devicesPerNode > 1;
    return link.bytesPerS * link.efficiency * (partOfLinks ? (ranksPerNode - 1) / (nodes.devicesPerNode - 1) : 1);
}

/// A message is cut into chunks that follow each other down the link; filling that pipe costs most where the two
/// terms are alike, which the geometric mean captures.
double transferSeconds(double latencySeconds, double wireSeconds, const Link& link)
{
    return latencySeconds + wireSeconds + link.ramp * std::sqrt(latencySeconds * wireSeconds);
}

/// Every rank sends straight to every other, so what leaves the node has only the sender's own adapter.
double allToAllSeconds(const Collective& collective, const NodeGroup& nodes)
{
    const double ranks = collective.group.ranks;
    const double ranksPerNode = ranks / collective.group.nodes;
    const double peerBytes = collective.bytes / ranks;
    const double insideSeconds =
        ranksPerNode > 1 ? (ranksPerNode - 1) * peerBytes / insideNodeBytesPerS(nodes, ranksPerNode) : 0;
    const double outsideSeconds =
        (ranks - ranksPerNode) * peerBytes / (nodes.betweenNodes.bytesPerS * nodes.betweenNodes.efficiency);
    const Link& link = collective.group.nodes > 1 ? nodes.betweenNodes : nodes.insideNode;
    return transferSeconds(link.startSeconds + std::log2(ranks) * link.hopSeconds,
                           std::max(insideSeconds, outsideSeconds), link);
}

} // namespace

double ringBytesPerRank(const Collective& collective)
{
    const double ranks = collective.group.ranks;
    return (collective.kind == Kind::AllReduce ? 2 : 1) * (ranks - 1) / ranks * collective.bytes;
}

double collectiveSeconds(const Collective& collective, const NodeGroup& nodes)
{
    const Placement& group = collective.group;
    if (group.ranks <= 1)
        return 0;
    if (collective.kind == Kind::AllToAll)
        return allToAllSeconds(collective, nodes);
    const bool allReduce = collective.kind == Kind::AllReduce;
    const double rounds = allReduce ? 2 : 1;
    const double ranksPerNode = static_cast<double>(group.ranks) / group.nodes;
    const double insideHopSeconds = rounds * (std::ceil(ranksPerNode) - 1) * nodes.insideNode.hopSeconds;

    if (group.nodes == 1) {
        if (const auto fit = std::ranges::find(nodes.allReduceFits, group.ranks, &AllReduceFit::ranks);
            allReduce && fit != nodes.allReduceFits.end())
            return fit->fixedSeconds + fit->secondsPerByte * collective.bytes;
        const Link& link = nodes.insideNode;
        const double gain = allReduce && group.ranks > largestRingOnlyGroup ? link.switchReductionGain : 1;
        const double wireSeconds = ringBytesPerRank(collective) / (gain * insideNodeBytesPerS(nodes, ranksPerNode));
        return transferSeconds(link.startSeconds + insideHopSeconds, wireSeconds, link);
    }

    // Each of a node's ranks leads one ring out through its own adapter, and the slower tier sets the pace.
    const Link& link = nodes.betweenNodes;
    double bytesPerS = ranksPerNode * link.bytesPerS * link.efficiency;
    if (ranksPerNode >= 2)
        bytesPerS = std::min(bytesPerS, insideNodeBytesPerS(nodes, ranksPerNode));
    // Where latency matters, an all-reduce goes up and down a tree of nodes. The others have only the ring, which
    // passes through every rank of every node.
    const double hopSeconds = allReduce ? insideHopSeconds + 2 * std::ceil(std::log2(group.nodes)) * link.hopSeconds
                                        : group.nodes * insideHopSeconds + (group.nodes - 1) * link.hopSeconds;
    return transferSeconds(link.startSeconds + hopSeconds, ringBytesPerRank(collective) / bytesPerS, link);
}

double sendSeconds(const Send& send, const NodeGroup& nodes)
{
    const Link& link = send.crossesNodes ? nodes.betweenNodes : nodes.insideNode;
    const double bytesPerS = send.crossesNodes ? link.bytesPerS * link.efficiency : insideNodeBytesPerS(nodes, 2);
    return transferSeconds(link.startSeconds + link.hopSeconds, send.bytes / bytesPerS, link);
}

double hostCopySeconds(const HostCopy& copy, const NodeGroup& nodes)
{
    const Link& link = nodes.toHost;
    return transferSeconds(link.startSeconds, copy.bytes / (link.bytesPerS * link.efficiency), link);
}

} // namespace shardscope
