#include "core/cost/flat_rates.h"

#include <cmath>

namespace shardscope {

double FlatRates::seconds(const Work& work) const
{
    return std::visit(
        Overloaded{
            [this](const Matmul& product) {
                // That tool has no thin products, such as a decode pass's, which take as long as reading their matrix.
                const double matrixBytes =
                    product.batch * product.depth * product.columns * (product.fp8 ? 1 : bytesPerElement(m_precision));
                return std::max(arithmeticSeconds(flopsOf(product), product.fp8),
                                product.splitsDepth ? memorySeconds(matrixBytes) : 0);
            },
            [this](const FusedAttention& attention) {
                return std::max(arithmeticSeconds(attention.flops, false), memorySeconds(attention.bytes));
            },
            [this](const MemoryBound& traffic) { return memorySeconds(traffic.bytes); },
            [this](const OptimizerStep& step) { return memorySeconds(step.bytes); },
            [this](const Collective& collective) {
                return collective.bytes / bytesPerS(collective.kind, collective.group.nodes > 1);
            },
            [this](const Send& send) { return send.bytes / bytesPerS(Kind::SendRecv, send.crossesNodes); },
            [](const Idle&) { return 0.0; },
            [this](const auto& other) { return m_others.seconds(other); },
        },
        work);
}

double FlatRates::arithmeticSeconds(double flops, bool fp8) const
{
    const Device& device = m_nodes.device;
    const Precision precision = m_precision == Precision::Fp8 && !fp8 ? Precision::Bf16 : m_precision;
    return flops / (peakFlopsPerS(device, precision) * device.sustainedClock * device.matmulEfficiency);
}

double FlatRates::memorySeconds(double bytes) const
{
    return bytes / (m_nodes.device.memoryBytesPerS * m_nodes.device.memoryEfficiency);
}

double FlatRates::bytesPerS(Kind kind, bool crossesNodes) const
{
    const double inside = m_nodes.insideNode.bytesPerS * m_nodes.insideNode.efficiency;
    const double between = m_nodes.betweenNodes.bytesPerS * m_nodes.betweenNodes.efficiency;
    if (kind == Kind::AllToAll || kind == Kind::SendRecv)
        return crossesNodes ? between : inside;
    const double allReduce = crossesNodes ? std::lerp(between, inside, m_nodes.flatInsideWeight) : inside;
    // A gather or a scatter is half of an all-reduce.
    return kind == Kind::AllReduce ? allReduce : 2 * allReduce;
}

} // namespace shardscope
