#include "core/cost/network.h"

#include "core/plan/domains.h"

#include <cmath>
#include <tuple>

namespace shardscope {
namespace {

/// Up to this many ranks NCCL keeps to a ring even where the switch can reduce.
constexpr int largestRingOnlyGroup = 4;

/// The GPUs of a node that are behind one link to the host.
int hostLinkSharers(const NodeGroup& nodes)
{
    return std::min({nodes.devicesPerHostLink, nodes.devicesPerNode, nodes.devices});
}

/// Prices one collective on the tiers that its group crosses.
class LinkPricer {
public:
    LinkPricer(const Collective& collective, const NodeGroup& nodes)
        : m_collective(collective), m_nodes(nodes), m_outermost(std::min(collective.group.tier(), nodes.lastTier()))
    {
    }

    TransferPrice price() const
    {
        // All tiers carry their part at once, so the slowest sets the pace.
        TransferPrice slowest = priceOn(m_outermost);
        for (int tier = m_outermost - 1; tier >= 0; --tier) {
            if (const TransferPrice own = priceOn(tier); own.wireSeconds() > slowest.wireSeconds())
                slowest = own;
        }
        const Link& link = m_nodes.tiers[m_outermost].link;
        slowest.latencySeconds = link.startSeconds + hopSeconds();
        slowest.ramp = link.ramp;
        return slowest;
    }

    double switchGain() const
    {
        const bool sums = is(TimeCategory::AllReduce) && joinedAt(0) > largestRingOnlyGroup;
        return sums ? m_nodes.tiers.front().link.switchReductionGain : 1;
    }

private:
    bool is(TimeCategory kind) const { return m_collective.kind == kind; }
    double partsAt(int tier) const { return tier > m_outermost ? 1 : m_collective.group.partsAt(tier); }
    /// How many of the group's parts one domain of that tier joins.
    double joinedAt(int tier) const { return partsAt(tier) / partsAt(tier + 1); }

    /// What one GPU sends over that tier. What goes further takes the sender's adapter too.
    double bytesOn(int tier) const
    {
        const bool carriesOuter = tier > 0;
        if (is(TimeCategory::SendRecv))
            return tier == m_outermost || tier >= m_nodes.networkTier() ? m_collective.bytes : 0;
        if (!is(TimeCategory::AllToAll))
            return carriesOuter || joinedAt(tier) >= 2 || tier == m_outermost ? ringBytesPerRank(m_collective) : 0;

        const Fanout& fanout = m_collective.fanout;
        if (fanout.multiprocessors > 0)
            return m_collective.bytes *
                   (carriesOuter ? fanout.toDomains * (1 - 1 / partsAt(tier)) : fanout.toRanks * (1 - 1 / joinedAt(0)));
        return m_collective.bytes * (carriesOuter ? 1 - 1 / partsAt(tier) : (joinedAt(0) - 1) / partsAt(0));
    }

    TransferPrice priceOn(int tier) const
    {
        const Tier& level = m_nodes.tiers[tier];
        TransferPrice price{.wire = tier >= m_nodes.networkTier() ? Wire::Network
                                    : level.throughHost           ? Wire::ThroughHost
                                                                  : Wire::Peer,
                            .tier = tier,
                            .bytes = bytesOn(tier),
                            .peakBytesPerS = level.link.bytesPerS,
                            .efficiency = level.link.efficiency,
                            .gain = 1 / level.oversubscription};
        if (level.throughHost)
            price.peakBytesPerS = std::min(price.peakBytesPerS, m_nodes.toHost.bytesPerS / hostLinkSharers(m_nodes));
        if (tier > 0) {
            // Each rank of a domain leads one ring out through its own adapter.
            price.gain *= is(TimeCategory::AllToAll) || is(TimeCategory::SendRecv) ? 1 : partsAt(0) / partsAt(tier);
            return price;
        }
        if (const int peers = m_nodes.devicesIn(0) - 1; level.link.pointToPoint && peers > 0 && joinedAt(0) > 1)
            price.gain *= (joinedAt(0) - 1) / peers;
        price.gain *= switchGain();
        // A dispatcher's kernels copy no faster than their share of the GPU reads its memory.
        if (const int taken = m_collective.fanout.multiprocessors; taken > 0) {
            const Device& device = m_nodes.device;
            const double copyBytesPerS =
                device.memoryBytesPerS * device.memoryEfficiency * taken / device.multiprocessors;
            price.gain *= std::min(1.0, copyBytesPerS / price.bytesPerS());
        }
        return price;
    }

    double hopSeconds() const
    {
        const auto hopOn = [&](int tier) { return m_nodes.tiers[tier].link.hopSeconds; };
        if (is(TimeCategory::SendRecv) || is(TimeCategory::AllToAll))
            return std::log2(partsAt(0)) * hopOn(m_outermost);

        // Where latency matters, an all-reduce goes up and down a tree of domains. The others have only the ring,
        // which passes through every rank of every domain.
        const bool allReduce = is(TimeCategory::AllReduce);
        double seconds = (allReduce ? 2 : partsAt(1)) * (std::ceil(joinedAt(0)) - 1) * hopOn(0);
        for (int tier = 1; tier <= m_outermost; ++tier)
            seconds += (allReduce ? 2 * std::ceil(std::log2(joinedAt(tier))) : partsAt(tier) - partsAt(tier + 1)) *
                       hopOn(tier);
        return seconds;
    }

    const Collective& m_collective;
    const NodeGroup& m_nodes;
    int m_outermost;
};

Placement placementOf(const CollectiveFit& fit, const NodeGroup& nodes)
{
    return placementOn(nodes, fit.ranks, std::min(fit.nodes, fit.ranks));
}

/// Of those on the collective's side of the adapters: its own if there is one, a send's last, and then the nearest in
/// size.
const CollectiveFit* fitFor(const Collective& collective, const NodeGroup& nodes)
{
    const auto distance = [&](const CollectiveFit& fit) {
        return std::tuple(
            kindOf(fit.collective) != collective.kind, fit.collective == Traffic::SendRecv,
            std::abs(std::log2(1.0 * fit.ranks / collective.group.ranks)) +
                std::abs(std::log2(1.0 * placementOf(fit, nodes).domains[0] / collective.group.domains[0])));
    };
    const CollectiveFit* nearest = nullptr;
    for (const CollectiveFit& fit : nodes.collectiveFits) {
        if (!fit.extrapolates && kindOf(fit.collective) == collective.kind &&
            placementOf(fit, nodes) == collective.group)
            return &fit;
        if (fit.extrapolates && nodes.needsNetwork(fit.nodes) == crossesNetwork(collective.group, nodes) &&
            (nearest == nullptr || distance(fit) < distance(*nearest)))
            nearest = &fit;
    }
    return nearest;
}

/// The terms are off by as much as they are for the group that was measured.
TransferPrice corrected(const Collective& collective, const CollectiveFit& fit, const NodeGroup& nodes)
{
    const Collective measured{kindOf(fit.collective), 1, placementOf(fit, nodes)};
    const LinkPricer ofMeasured(measured, nodes);
    const LinkPricer ofWanted(collective, nodes);
    const TransferPrice expected = ofMeasured.price();
    double slowdown = busBytesOf(measured) / fit.busBytesPerS / expected.wireSeconds();
    // A switch that does not sum says nothing against the links.
    if (const double gain = expected.tier == 0 ? ofMeasured.switchGain() : 1;
        ofWanted.switchGain() < gain && slowdown > 1)
        slowdown = std::max(1.0, slowdown / gain);

    TransferPrice price = ofWanted.price();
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
    return fit != nullptr ? corrected(collective, *fit, nodes) : LinkPricer(collective, nodes).price();
}

double collectiveSeconds(const Collective& collective, const NodeGroup& nodes)
{
    return collectivePrice(collective, nodes).seconds();
}

TransferPrice oneShotPrice(const Collective& collective, const NodeGroup& nodes, double latencySeconds)
{
    const TransferPrice usual = collectivePrice(collective, nodes);
    if (collective.kind != TimeCategory::AllReduce || collective.group.tier() > 0 || usual.wire != Wire::Peer)
        return usual;
    const Link& link = nodes.tiers.front().link;
    const double peers = collective.group.ranks - 1;
    const TransferPrice oneShot{.bytes = peers * collective.bytes,
                                .peakBytesPerS = link.bytesPerS,
                                .efficiency = link.efficiency,
                                .gain = link.pointToPoint ? peers / std::max(1, nodes.devicesIn(0) - 1) : 1,
                                .latencySeconds = latencySeconds,
                                .isOneShot = true};
    return oneShot.seconds() < usual.seconds() ? oneShot : usual;
}

TransferPrice hostCopyPrice(const HostCopy& copy, const NodeGroup& nodes)
{
    const Link& link = nodes.toHost;
    return {.wire = Wire::ToHost,
            .bytes = copy.bytes,
            .peakBytesPerS = link.bytesPerS,
            .efficiency = link.efficiency,
            .gain = 1.0 / hostLinkSharers(nodes),
            .latencySeconds = link.startSeconds,
            .ramp = link.ramp};
}

} // namespace shardscope
