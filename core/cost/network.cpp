#include "core/cost/network.h"

#include <cmath>
#include <tuple>

namespace shardscope {
namespace {

/// Up to this many ranks NCCL keeps to a ring even where the switch can reduce.
constexpr int largestRingOnlyGroup = 4;

TransferPrice insideNode(double bytes, const NodeGroup& nodes, double ranksPerNode)
{
    const Link& link = nodes.insideNode;
    const bool partOfLinks = link.pointToPoint && nodes.devicesPerNode > 1 && ranksPerNode > 1;
    return {.wire = Wire::InsideNode,
            .bytes = bytes,
            .peakBytesPerS = link.bytesPerS,
            .efficiency = link.efficiency,
            .gain = partOfLinks ? (ranksPerNode - 1) / (nodes.devicesPerNode - 1) : 1};
}

TransferPrice betweenNodes(double bytes, const NodeGroup& nodes, double adapters = 1)
{
    const Link& link = nodes.betweenNodes;
    return {.wire = Wire::BetweenNodes,
            .bytes = bytes,
            .peakBytesPerS = link.bytesPerS,
            .efficiency = link.efficiency,
            .gain = adapters};
}

TransferPrice slowerOf(const TransferPrice& one, const TransferPrice& other)
{
    return other.wireSeconds() > one.wireSeconds() ? other : one;
}

TransferPrice withLatency(TransferPrice price, const Link& link, double hopSeconds)
{
    price.latencySeconds = link.startSeconds + hopSeconds;
    price.ramp = link.ramp;
    return price;
}

const Link& outermostLinkOf(const Collective& collective, const NodeGroup& nodes)
{
    return collective.group.nodes > 1 ? nodes.betweenNodes : nodes.insideNode;
}

double switchGainOf(const Collective& collective, const NodeGroup& nodes)
{
    const bool sums = collective.kind == TimeCategory::AllReduce && collective.group.nodes == 1 &&
                      collective.group.ranks > largestRingOnlyGroup;
    return sums ? nodes.insideNode.switchReductionGain : 1;
}

/// Every rank sends straight to every other, so what leaves the node has only the sender's own adapter.
TransferPrice allToAllPrice(const Collective& collective, const NodeGroup& nodes)
{
    const double ranks = collective.group.ranks;
    const double ranksPerNode = ranks / collective.group.nodes;
    const double peerBytes = collective.bytes / ranks;
    const Link& link = outermostLinkOf(collective, nodes);
    return withLatency(slowerOf(insideNode((ranksPerNode - 1) * peerBytes, nodes, ranksPerNode),
                                betweenNodes((ranks - ranksPerNode) * peerBytes, nodes)),
                       link, std::log2(ranks) * link.hopSeconds);
}

TransferPrice sendPrice(const Collective& send, const NodeGroup& nodes)
{
    const Link& link = outermostLinkOf(send, nodes);
    return withLatency(send.group.nodes > 1 ? betweenNodes(send.bytes, nodes) : insideNode(send.bytes, nodes, 2), link,
                       link.hopSeconds);
}

TransferPrice priceByLinks(const Collective& collective, const NodeGroup& nodes)
{
    if (collective.kind == TimeCategory::AllToAll)
        return allToAllPrice(collective, nodes);
    if (collective.kind == TimeCategory::SendRecv)
        return sendPrice(collective, nodes);

    const Placement& group = collective.group;
    const bool allReduce = collective.kind == TimeCategory::AllReduce;
    const double rounds = allReduce ? 2 : 1;
    const double ranksPerNode = static_cast<double>(group.ranks) / group.nodes;
    const double insideHopSeconds = rounds * (std::ceil(ranksPerNode) - 1) * nodes.insideNode.hopSeconds;
    TransferPrice inside = insideNode(ringBytesPerRank(collective), nodes, ranksPerNode);
    if (group.nodes == 1) {
        inside.gain *= switchGainOf(collective, nodes);
        return withLatency(inside, nodes.insideNode, insideHopSeconds);
    }

    // Each of a node's ranks leads one ring out through its own adapter, and the slower tier sets the pace.
    const Link& link = nodes.betweenNodes;
    const TransferPrice outside = betweenNodes(inside.bytes, nodes, ranksPerNode);
    // Where latency matters, an all-reduce goes up and down a tree of nodes. The others have only the ring, which
    // passes through every rank of every node.
    const double hopSeconds = allReduce ? insideHopSeconds + 2 * std::ceil(std::log2(group.nodes)) * link.hopSeconds
                                        : group.nodes * insideHopSeconds + (group.nodes - 1) * link.hopSeconds;
    return withLatency(ranksPerNode >= 2 ? slowerOf(outside, inside) : outside, link, hopSeconds);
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
        if (!fit.extrapolates && kindOf(fit.collective) == collective.kind &&
            Placement{fit.ranks, fit.nodes} == collective.group)
            return &fit;
        if (fit.extrapolates && fit.crossesNodes() == (collective.group.nodes > 1) &&
            (nearest == nullptr || distance(fit) < distance(*nearest)))
            nearest = &fit;
    }
    return nearest;
}

/// The terms are off by as much as they are for the group that was measured.
TransferPrice corrected(const Collective& collective, const CollectiveFit& fit, const NodeGroup& nodes)
{
    const Collective measured{kindOf(fit.collective), 1, {fit.ranks, std::min(fit.nodes, fit.ranks)}};
    const TransferPrice expected = priceByLinks(measured, nodes);
    double slowdown = busBytesOf(measured) / fit.busBytesPerS / expected.wireSeconds();
    // A switch that does not sum says nothing against the links.
    if (const double gain = switchGainOf(measured, nodes); switchGainOf(collective, nodes) < gain && slowdown > 1)
        slowdown = std::max(1.0, slowdown / gain);

    TransferPrice price = priceByLinks(collective, nodes);
    price.source = RateSource::Measurement;
    price.gain /= slowdown;
    price.latencySeconds =
        fit.latencySeconds * (expected.latencySeconds > 0 ? price.latencySeconds / expected.latencySeconds : 1);
    price.ramp = fit.ramp;
    return price;
}

} // namespace

double ringBytesPerRank(const Collective& collective)
{
    const double ranks = collective.group.ranks;
    return (collective.kind == TimeCategory::AllReduce ? 2 : 1) * (ranks - 1) / ranks * collective.bytes;
}

double busBytesOf(const Collective& collective)
{
    return collective.kind == TimeCategory::SendRecv ? collective.bytes : ringBytesPerRank(collective);
}

TransferPrice collectivePrice(const Collective& collective, const NodeGroup& nodes)
{
    if (collective.group.ranks <= 1)
        return {};

    const CollectiveFit* fit = fitFor(collective, nodes);
    return fit != nullptr ? corrected(collective, *fit, nodes) : priceByLinks(collective, nodes);
}

double collectiveSeconds(const Collective& collective, const NodeGroup& nodes)
{
    return collectivePrice(collective, nodes).seconds();
}

TransferPrice hostCopyPrice(const HostCopy& copy, const NodeGroup& nodes)
{
    const Link& link = nodes.toHost;
    return withLatency(
        {.wire = Wire::ToHost, .bytes = copy.bytes, .peakBytesPerS = link.bytesPerS, .efficiency = link.efficiency},
        link, 0);
}

} // namespace shardscope
