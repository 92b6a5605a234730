#include "core/cost/roofline.h"

#include "core/cost/network.h"

#include <cmath>
#include <stdexcept>

namespace shardscope {
namespace {

/// A multiprocessor computes a square tile of the output at a time; thin matrices get smaller tiles, down to a half.
constexpr double tileSide = 128;

/// The softmax costs the same for any head size: as much as this many more columns of the two GEMMs.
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

Price Roofline::priceOf(const Work& work) const
{
    return std::visit(
        Overloaded{
            [this](const Matmul& gemm) -> Price { return matmulPrice(gemm); },
            [this](const FusedAttention& attention) -> Price { return attentionPrice(attention); },
            [this](const Scan& scan) -> Price { return scanPrice(scan); },
            [this](const MemoryBound& traffic) -> Price { return kernelPrice(traffic.bytes, traffic.kernels); },
            [this](const OptimizerStep& step) -> Price { return kernelPrice(step.bytes); },
            [this](const Collective& collective) -> Price { return collectivePrice(collective, m_nodes); },
            [this](const Send& send) -> Price { return collectivePrice(asCollective(send), m_nodes); },
            [this](const HostCopy& copy) -> Price { return hostCopyPrice(copy, m_nodes); },
            [this](const HostWork& traffic) -> Price {
                return TransferPrice{
                    .wire = Wire::HostMemory, .bytes = traffic.bytes, .peakBytesPerS = m_nodes.hostMemoryBytesPerS};
            },
            [](const Idle& idle) -> Price { return StatedPrice{idle.seconds}; },
            [](const Measured&) -> Price { throw std::logic_error("a profiled layer needs a profile table"); },
        },
        work);
}

KernelPrice Roofline::kernelPrice(double bytes, int kernels) const
{
    const Device& device = m_nodes.device;
    return {.kernels = kernels,
            .launchSeconds = device.kernelLaunchSeconds,
            .peakFlopsPerS = peakFlopsPerS(device, m_precision == Precision::Fp8 ? Precision::Bf16 : m_precision),
            .sustainedClock = device.sustainedClock,
            .bytes = bytes,
            .peakBytesPerS = device.memoryBytesPerS,
            .memoryEfficiency = device.memoryEfficiency};
}

KernelPrice Roofline::matmulPrice(const Matmul& gemm) const
{
    const Device& device = m_nodes.device;
    const double usefulTiles = gemm.batch * gemm.rows * gemm.columns / (tileSide * tileSide);
    const double tiles = gemm.batch * paddedTiles(gemm.rows) * paddedTiles(gemm.columns);
    const double paidTiles = gemm.splitsDepth ? tiles : withLastWave(tiles, device);
    // The fixed cost of a tile takes as long in fp8, where each step of the loop takes half the time.
    const double overheadDepth = device.tileOverheadDepth * (gemm.fp8 ? 2 : 1);
    const double filled = usefulTiles / paidTiles * gemm.depth / (gemm.depth + overheadDepth);

    const double element = bytesPerElement(m_precision);
    const double valueBytes = gemm.fp8 ? 1 : element;
    const double operandBytes = gemm.weightBytes > 0
                                    ? (gemm.rows * valueBytes + gemm.columns * gemm.weightBytes) * gemm.depth
                                    : (gemm.rows + gemm.columns) * gemm.depth * valueBytes;
    const double bytes = gemm.batch * (operandBytes + gemm.rows * gemm.columns * element) + gemm.extraBytes;

    KernelPrice price = kernelPrice(bytes);
    price.flops = flopsOf(gemm);
    price.peakFlopsPerS = gemm.fp8 ? device.fp8FlopsPerS : price.peakFlopsPerS;
    price.bestEfficiency =
        (gemm.fp8 ? device.fp8Efficiency : device.matmulEfficiency) * (gemm.isRouted ? device.expertEfficiency : 1);
    price.shapeEfficiency = filled;
    return price;
}

/// A chunked scan is attention within each chunk, and its kernels are written in Triton, so it is priced as that.
KernelPrice Roofline::scanPrice(const Scan& scan) const
{
    const Device& device = m_nodes.device;
    KernelPrice price = kernelPrice(scan.bytes);
    price.flops = flopsOf(scan);
    price.bestEfficiency = bestEfficiency(AttentionKernel::Triton, device);
    price.shapeEfficiency = scan.chunkTokens / (scan.chunkTokens + device.attentionOverheadKeys);
    return price;
}

KernelPrice Roofline::attentionPrice(const FusedAttention& attention) const
{
    const Device& device = m_nodes.device;
    const double tiles = attention.queries / tileSide;
    const double ofKeys = attention.keysPerQuery / (attention.keysPerQuery + device.attentionOverheadKeys);
    // The device's figure is for heads as wide as a tile.
    const double width = std::min(attention.headSize, tileSide);
    const double ofWidth = width / (width + softmaxOverheadColumns) * (tileSide + softmaxOverheadColumns) / tileSide;

    KernelPrice price = kernelPrice(attention.bytes);
    price.flops = attention.flops;
    price.bestEfficiency = bestEfficiency(attention.kernel, device);
    price.shapeEfficiency = ofKeys * ofWidth * tiles / withLastWave(tiles, device);
    return price;
}

} // namespace shardscope
