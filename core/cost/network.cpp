#include "core/cost/network.h"

#include <cmath>
#include <tuple>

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

struct Terms {
    double latencySeconds = 0;
    double wireSeconds = 0;
    double ramp = 0;
    double switchGain = 1; ///< which the time on the wire includes
};

/// Every rank sends straight to every other, so what leaves the node has only the sender's own adapter.
Terms allToAllTerms(const Collective& collective, const NodeGroup& nodes)
{
    const double ranks = collective.group.ranks;
    const double ranksPerNode = ranks / collective.group.nodes;
    const double peerBytes = collective.bytes / ranks;
    const double insideSeconds =
        ranksPerNode > 1 ? (ranksPerNode - 1) * peerBytes / insideNodeBytesPerS(nodes, ranksPerNode) : 0;
    const double outsideSeconds =
        (ranks - ranksPerNode) * peerBytes / (nodes.betweenNodes.bytesPerS * nodes.betweenNodes.efficiency);
    const Link& link = collective.group.nodes > 1 ? nodes.betweenNodes : nodes.insideNode;
    return {link.startSeconds + std::log2(ranks) * link.hopSeconds, std::max(insideSeconds, outsideSeconds), link.ramp};
}

Terms sendTerms(const Collective& send, const NodeGroup& nodes)
{
    const bool crossesNodes = send.group.nodes > 1;
    const Link& link = crossesNodes ? nodes.betweenNodes : nodes.insideNode;
    const double bytesPerS = crossesNodes ? link.bytesPerS * link.efficiency : insideNodeBytesPerS(nodes, 2);
    return {link.startSeconds + link.hopSeconds, send.bytes / bytesPerS, link.ramp};
}

/// By the links' own figures.
Terms termsOf(const Collective& collective, const NodeGroup& nodes)
{
    if (collective.kind == Kind::AllToAll)
        return allToAllTerms(collective, nodes);
    if (collective.kind == Kind::SendRecv)
        return sendTerms(collective, nodes);

    const Placement& group = collective.group;
    const bool allReduce = collective.kind == Kind::AllReduce;
    const double rounds = allReduce ? 2 : 1;
    const double ranksPerNode = static_cast<double>(group.ranks) / group.nodes;
    const double insideHopSeconds = rounds * (std::ceil(ranksPerNode) - 1) * nodes.insideNode.hopSeconds;

    if (group.nodes == 1) {
        const Link& link = nodes.insideNode;
        const double gain = allReduce && group.ranks > largestRingOnlyGroup ? link.switchReductionGain : 1;
        const double wireSeconds = ringBytesPerRank(collective) / (gain * insideNodeBytesPerS(nodes, ranksPerNode));
        return {link.startSeconds + insideHopSeconds, wireSeconds, link.ramp, gain};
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
    return {link.startSeconds + hopSeconds, ringBytesPerRank(collective) / bytesPerS, link.ramp};
}

/// Of those in the collective's tier: its own if there is one, a send's last, and then the nearest in size.
const CollectiveFit* fitFor(const Collective& collective, const NodeGroup& nodes)
{
    const auto distance = [&](const CollectiveFit& fit) {
        return std::tuple(kindOf(fit.collective) != collective.kind, fit.collective == Traffic::SendRecv,
                          std::abs(std::log2(1.0 * fit.ranks / collective.group.ranks)) +
                              std::abs(std::log2(1.0 * fit.nodes / collective.group.nodes)));
    };
    const CollectiveFit* nearest = nullptr;
    for (const CollectiveFit& fit : nodes.collectiveFits) {
        if (fit.crossesNodes() == (collective.group.nodes > 1) &&
            (nearest == nullptr || distance(fit) < distance(*nearest)))
            nearest = &fit;
    }
    return nearest;
}

/// The terms are off by as much as they are for the group that was measured.
Terms corrected(const Terms& terms, const CollectiveFit& fit, const NodeGroup& nodes)
{
    const Collective measured{kindOf(fit.collective), 1, {fit.ranks, std::min(fit.nodes, fit.ranks)}};
    const Terms expected = termsOf(measured, nodes);
    double slowdown = busBytesOf(measured) / fit.busBytesPerS / expected.wireSeconds;
    // A switch that does not sum says nothing against the links.
    if (terms.switchGain < expected.switchGain && slowdown > 1)
        slowdown = std::max(1.0, slowdown / expected.switchGain);
    const double latencyRatio = expected.latencySeconds > 0 ? terms.latencySeconds / expected.latencySeconds : 1;
    return {fit.latencySeconds * latencyRatio, terms.wireSeconds * slowdown, fit.ramp};
}

} // namespace

double ringBytesPerRank(const Collective& collective)
{
    const double ranks = collective.group.ranks;
    return (collective.kind == Kind::AllReduce ? 2 : 1) * (ranks - 1) / ranks * collective.bytes;
}

double transferSeconds(double latencySeconds, double wireSeconds, double ramp)
{
    return latencySeconds + wireSeconds + ramp * std::sqrt(latencySeconds * wireSeconds);
}

double busBytesOf(const Collective& collective)
{
    return collective.kind == Kind::SendRecv ? collective.bytes : ringBytesPerRank(collective);
}

double collectiveSeconds(const Collective& collective, const NodeGroup& nodes)
{
    if (collective.group.ranks <= 1)
        return 0;
    if (collective.kind == Kind::AllReduce && collective.group.nodes == 1) {
        const auto fit = std::ranges::find(nodes.allReduceFits, collective.group.ranks, &AllReduceFit::ranks);
        if (fit != nodes.allReduceFits.end())
            return fit->fixedSeconds + fit->secondsPerByte * collective.bytes;
    }
    Terms terms = termsOf(collective, nodes);
    if (const CollectiveFit* fit = fitFor(collective, nodes))
        terms = corrected(terms, *fit, nodes);
    return transferSeconds(terms.latencySeconds, terms.wireSeconds, terms.ramp);
}

double sendSeconds(const Send& send, const NodeGroup& nodes)
{
    return collectiveSeconds({Kind::SendRecv, send.bytes, {2, send.crossesNodes ? 2 : 1}}, nodes);
}

double hostCopySeconds(const HostCopy& copy, const NodeGroup& nodes)
{
    const Link& link = nodes.toHost;
    return transferSeconds(link.startSeconds, copy.bytes / (link.bytesPerS * link.efficiency), link.ramp);
}

} // namespace shardscope
