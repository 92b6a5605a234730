#include "core/cost/flat_rates.h"

#include "core/cost/network.h"

#include <cmath>

namespace shardscope {

Price FlatRates::priceOf(const Work& work) const
{
    return std::visit(
        Overloaded{
            [this](const Matmul& gemm) -> Price {
                // That tool has no thin GEMMs, such as a decode pass's, which take as long as reading their matrix.
                const double valueBytes = gemm.fp8 ? 1 : bytesPerElement(m_precision);
                const double matrixBytes =
                    gemm.batch * gemm.depth * gemm.columns * (gemm.weightBytes > 0 ? gemm.weightBytes : valueBytes);
                return kernelPrice(gemm.splitsDepth ? matrixBytes : 0, flopsOf(gemm), gemm.fp8);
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

KernelPrice FlatRates::kernelPrice(double bytes, double flops, bool fp8) const
{
    const Device& device = m_nodes.device;
    const Precision precision = m_precision == Precision::Fp8 && !fp8 ? Precision::Bf16 : m_precision;
    return {.flops = flops,
            .peakFlopsPerS = peakFlopsPerS(device, precision),
            .sustainedClock = device.sustainedClock,
            .bestEfficiency = device.matmulEfficiency,
            .bytes = bytes,
            .peakBytesPerS = device.memoryBytesPerS,
            .memoryEfficiency = device.memoryEfficiency};
}

TransferPrice FlatRates::transferPrice(const Collective& collective) const
{
    const bool crossesNodes = collective.group.nodes > 1;
    const Link& link = crossesNodes ? m_nodes.betweenNodes : m_nodes.insideNode;
    TransferPrice price{.wire = crossesNodes ? Wire::BetweenNodes : Wire::InsideNode,
                        .source = RateSource::FlatRates,
                        .bytes = collective.bytes,
                        .peakBytesPerS = link.bytesPerS,
                        .efficiency = link.efficiency};
    if (collective.kind == TimeCategory::AllToAll || collective.kind == TimeCategory::SendRecv)
        return price;

    const double insideBytesPerS = m_nodes.insideNode.bytesPerS * m_nodes.insideNode.efficiency;
    const double blend = std::lerp(1.0, insideBytesPerS / price.bytesPerS(), m_nodes.flatInsideWeight);
    // A gather or a scatter is half of an all-reduce.
    price.gain = collective.kind == TimeCategory::AllReduce ? blend : 2 * blend;
    return price;
}

} // namespace shardscope
