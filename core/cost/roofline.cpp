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

double bestEfficiency(const Matmul& gemm, const Device& device)
{
    if (!gemm.cast)
        return device.matmulEfficiency;
    const PrecisionTraits& format = traitsOf(*gemm.cast);
    if (format.isFp4())
        return device.fp4Efficiency;
    return device.fp8Efficiency * (format.scaling == ScaledBy::Kernel ? device.scaledFp8Share : 1);
}

/// In steps of a tile's inner loop. With few tiles a kernel cuts their depth into pieces, each with the overhead of
/// a tile, until that costs more than the last wave gains.
double paidSteps(double tiles, double depth, double overheadDepth, const Device& device)
{
    // The last wave of tiles leaves some multiprocessors idle.
    const double idleTiles = device.lastWaveLoss * device.multiprocessors;
    const double mostPieces = std::max(1.0, depth / tileSide);
    const double pieces = overheadDepth > 0
                              ? std::clamp(std::sqrt(idleTiles * depth / (tiles * overheadDepth)), 1.0, mostPieces)
                              : mostPieces;
    return (pieces * tiles + idleTiles) * (depth / pieces + overheadDepth);
}

} // namespace

Roofline::Roofline(const NodeGroup& nodes, Precision precision, const Stack& stack)
    : m_nodes(nodes),
      m_precision(widePrecisionOf(precision)),
      m_usesTf32(stack.tf32),
      m_oneShotSeconds(stack.oneShotSeconds),
      m_clock(std::min(1.0, nodes.device.sustainedClock * (stack.isServer ? nodes.device.servingClockGain : 1))),
      m_smallKernelSeconds(stack.smallKernelSeconds > 0 ? stack.smallKernelSeconds : nodes.device.kernelLaunchSeconds)
{
}

Price Roofline::priceOf(const Work& work) const
{
    return std::visit(
        Overloaded{
            [this](const Matmul& gemm) -> Price { return matmulPrice(gemm); },
            [this](const FusedAttention& attention) -> Price { return attentionPrice(attention); },
            [this](const Scan& scan) -> Price { return scanPrice(scan); },
            [this](const MemoryBound& traffic) -> Price { return smallKernelPrice(traffic); },
            [this](const OptimizerStep& step) -> Price { return kernelPrice(step.bytes); },
            [this](const Collective& collective) -> Price {
                return m_oneShotSeconds > 0 ? oneShotPrice(collective, m_nodes, m_oneShotSeconds)
                                            : collectivePrice(collective, m_nodes);
            },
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
            .peakFlopsPerS = peakFlopsPerS(device, m_precision, m_usesTf32),
            .sustainedClock = m_clock,
            .bytes = bytes,
            .peakBytesPerS = device.memoryBytesPerS,
            .memoryEfficiency = device.memoryEfficiency};
}

KernelPrice Roofline::smallKernelPrice(const MemoryBound& traffic) const
{
    KernelPrice price = kernelPrice(traffic.bytes, traffic.kernels);
    price.launchSeconds = m_smallKernelSeconds;
    return price;
}

KernelPrice Roofline::streamingPrice(double bytes) const
{
    KernelPrice price = kernelPrice(bytes);
    price.memoryEfficiency = std::min(1.0, price.memoryEfficiency * m_nodes.device.streamingGain);
    return price;
}

double Roofline::slowdownBeside(int multiprocessors) const
{
    constexpr double mostTaken = 0.9;
    return std::min(mostTaken, 1.0 * multiprocessors / m_nodes.device.multiprocessors);
}

KernelPrice Roofline::matmulPrice(const Matmul& gemm) const
{
    const Device& device = m_nodes.device;
    const double usefulTiles = gemm.batch * gemm.rows * gemm.columns / (tileSide * tileSide);
    const double tiles = gemm.batch * paddedTiles(gemm.rows) * paddedTiles(gemm.columns);
    const double element = bytesPerElement(m_precision);
    const double valueBytes = gemm.cast ? traitsOf(*gemm.cast).operandBytes : element;
    // The fixed cost of a tile takes as long in a narrow format, where each step of the loop takes less.
    const double stepsPerStep = !gemm.cast ? 1 : traitsOf(*gemm.cast).isFp4() ? 4 : 2;
    const double filled =
        usefulTiles * gemm.depth / paidSteps(tiles, gemm.depth, device.tileOverheadDepth * stepsPerStep, device);
    const double operandBytes = gemm.weightBytes > 0
                                    ? (gemm.rows * valueBytes + gemm.columns * gemm.weightBytes) * gemm.depth
                                    : (gemm.rows + gemm.columns) * gemm.depth * valueBytes;
    const double bytes = gemm.batch * (operandBytes + gemm.rows * gemm.columns * element) + gemm.extraBytes;

    KernelPrice price = streamingPrice(bytes);
    price.flops = flopsOf(gemm);
    price.peakFlopsPerS = gemm.cast ? peakFlopsPerS(device, *gemm.cast) : price.peakFlopsPerS;
    price.bestEfficiency = bestEfficiency(gemm, device) * (gemm.isRouted ? device.expertEfficiency : 1);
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
    const double keys = attention.keysPerQuery;
    // The device's figure is for heads as wide as a tile.
    const double width = std::min(attention.headSize, tileSide);
    const double ofWidth = width / (width + softmaxOverheadColumns) * (tileSide + softmaxOverheadColumns) / tileSide;

    KernelPrice price = streamingPrice(attention.bytes);
    price.flops = attention.flops;
    price.bestEfficiency = bestEfficiency(attention.kernel, device);
    price.shapeEfficiency = ofWidth * tiles * keys / paidSteps(tiles, keys, device.attentionOverheadKeys, device);
    return price;
}

} // namespace shardscope
