#include "core/cost/roofline.h"

#include "core/cost/network.h"

#include <cmath>
#include <stdexcept>

namespace shardscope {
namespace {

/// A multiprocessor computes a square tile of the output at a time; thin matrices get smaller tiles, down to a half.
constexpr double tileSide = 128;

/// The softmax costs the same for any head size: as much as this many more columns of the two products.
constexpr double softmaxOverheadColumns = 24;

double paddedTiles(double length)
{
    constexpr double smallestTile = tileSide / 2;
    return std::ceil(length / smallestTile) * smallestTile / tileSide;
}

double bestEfficiency(AttentionKernel kernel, const Device& device)
{
    // An estimate, over the forward and the backward kernel together.
    constexpr double gainOverTriton = 1.6;
    if (kernel == AttentionKernel::Tuned)
        return device.attentionEfficiency;
    return device.portableAttentionEfficiency / (kernel == AttentionKernel::Triton ? gainOverTriton : 1);
}

/// The last wave of tiles leaves some multiprocessors idle.
double withLastWave(double tiles, const Device& device)
{
    return tiles + device.lastWaveLoss * device.multiprocessors;
}

} // namespace

double Roofline::seconds(const Work& work) const
{
    return std::visit(
        Overloaded{
            [this](const Matmul& product) { return matmulSeconds(product); },
            [this](const FusedAttention& attention) { return attentionSeconds(attention); },
            [this](const MemoryBound& traffic) { return kernelSeconds(0, traffic.bytes, traffic.kernels); },
            [this](const OptimizerStep& step) { return kernelSeconds(0, step.bytes); },
            [this](const Collective& collective) { return collectiveSeconds(collective, m_nodes); },
            [this](const Send& send) { return sendSeconds(send, m_nodes); },
            [this](const HostCopy& copy) { return hostCopySeconds(copy, m_nodes); },
            [this](const HostWork& traffic) { return traffic.bytes / m_nodes.hostMemoryBytesPerS; },
            [](const Idle& idle) { return idle.seconds; },
            [](const Measured&) -> double { throw std::logic_error("a profiled layer needs a profile table"); },
        },
        work);
}

double Roofline::kernelSeconds(double arithmeticSeconds, double bytes, int kernels) const
{
    const Device& device = m_nodes.device;
    return kernels * device.kernelLaunchSeconds +
           std::max(arithmeticSeconds, bytes / (device.memoryBytesPerS * device.memoryEfficiency));
}

double Roofline::sustainedFlopsPerS() const
{
    const Device& device = m_nodes.device;
    return device.sustainedClock * peakFlopsPerS(device, m_precision == Precision::Fp8 ? Precision::Bf16 : m_precision);
}

double Roofline::matmulSeconds(const Matmul& product) const
{
    const Device& device = m_nodes.device;
    const double bestFlopsPerS = product.fp8 ? device.sustainedClock * device.fp8FlopsPerS * device.fp8Efficiency
                                             : sustainedFlopsPerS() * device.matmulEfficiency;
    const double usefulTiles = product.batch * product.rows * product.columns / (tileSide * tileSide);
    const double tiles = product.batch * paddedTiles(product.rows) * paddedTiles(product.columns);
    const double paidTiles = product.splitsDepth ? tiles : withLastWave(tiles, device);
    // The fixed cost of a tile takes as long in fp8, where each step of the loop takes half the time.
    const double overheadDepth = device.tileOverheadDepth * (product.fp8 ? 2 : 1);
    const double filled = usefulTiles / paidTiles * product.depth / (product.depth + overheadDepth);

    const double element = bytesPerElement(m_precision);
    const double operandBytes = (product.rows + product.columns) * product.depth * (product.fp8 ? 1 : element);
    const double bytes = product.batch * (operandBytes + product.rows * product.columns * element) + product.extraBytes;
    return kernelSeconds(flopsOf(product) / (bestFlopsPerS * filled * (product.isRouted ? device.expertEfficiency : 1)),
                         bytes);
}

double Roofline::attentionSeconds(const FusedAttention& attention) const
{
    const Device& device = m_nodes.device;
    const double tiles = attention.queries / tileSide;
    const double ofKeys = attention.keysPerQuery / (attention.keysPerQuery + device.attentionOverheadKeys);
    // The device's figure is for heads as wide as a tile.
    const double width = std::min(attention.headSize, tileSide);
    const double ofWidth = width / (width + softmaxOverheadColumns) * (tileSide + softmaxOverheadColumns) / tileSide;
    const double efficiency =
        bestEfficiency(attention.kernel, device) * ofKeys * ofWidth * tiles / withLastWave(tiles, device);
    return kernelSeconds(attention.flops / (sustainedFlopsPerS() * efficiency), attention.bytes);
}

} // namespace shardscope
