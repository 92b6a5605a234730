#include "core/cost/flat_rates.h"

#include "core/cost/network.h"
#include "core/plan/domains.h"

#include <cmath>

namespace shardscope {

Price FlatRates::priceOf(const Work& work) const
{
    return std::visit(
        Overloaded{
            [this](const Matmul& gemm) -> Price {
                // That tool has no thin GEMMs, such as a decode pass's, which take as long as reading their matrix.
                const double valueBytes = gemm.cast ? traitsOf(*gemm.cast).operandBytes : bytesPerElement(m_precision);
                const double matrixBytes =
                    gemm.batch * gemm.depth * gemm.columns * (gemm.weightBytes > 0 ? gemm.weightBytes : valueBytes);
                return kernelPrice(gemm.isThin ? matrixBytes : 0, flopsOf(gemm), gemm.cast);
            },
            [this](const FusedAttention& attention) -> Price { return kernelPrice(attention.bytes, attention.flops); },
            [this](const Scan& scan) -> Price { return kernelPrice(scan.bytes, flopsOf(scan)); },
            [this](const MemoryBound& traffic) -> Price { return kernelPrice(traffic.bytes); },
            [this](const OptimizerStep& step) -> Price { return kernelPrice(step.bytes); },
            [this](const Collective& collective) -> Price { return transferPrice(collective); },
            [this](const Send& send) -> Price { return transferPrice(asCollective(send)); },
            [](const Idle&) -> Price { return StatedPrice{}; },
            [this](const auto& other) { return m_others.priceOf(other); },
        },
        work);
}

KernelPrice FlatRates::kernelPrice(double bytes, double flops, std::optional<Precision> cast) const
{
    const Device& device = m_nodes.device;

    return {.flops = flops,
            .peakFlopsPerS = peakFlopsPerS(device, cast.value_or(m_precision), m_usesTf32),
            .sustainedClock = device.sustainedClock,
            .bestEfficiency = device.matmulEfficiency,
            .bytes = bytes,
            .peakBytesPerS = device.memoryBytesPerS,
            .memoryEfficiency = device.memoryEfficiency};
}

TransferPrice FlatRates::transferPrice(const Collective& collective) const
{
    const int tier = std::min(collective.group.tier(), m_nodes.lastTier());
    const Link& link = m_nodes.tiers[tier].link;
    TransferPrice price{.wire = crossesNetwork(collective.group, m_nodes) ? Wire::Network : Wire::Peer,
                        .tier = tier,
                        .source = RateSource::FlatRates,
                        .bytes = collective.bytes,
                        .peakBytesPerS = link.bytesPerS,
                        .efficiency = link.efficiency};
    if (collective.kind == TimeCategory::AllToAll || collective.kind == TimeCategory::SendRecv)
        return price;

    const Link& inside = m_nodes.inside().link;
    const double insideBytesPerS = inside.bytesPerS * inside.efficiency;
    const double blend = std::lerp(1.0, insideBytesPerS / price.bytesPerS(), m_nodes.flatInsideWeight);
    // A gather or a scatter is half of an all-reduce.
    price.gain = collective.kind == TimeCategory::AllReduce ? blend : 2 * blend;
    return price;
}

} // namespace shardscope
