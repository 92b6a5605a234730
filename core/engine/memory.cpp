#include "core/engine/memory.h"

#include "core/engine/stage.h"

#include <cmath>

namespace shardscope {
namespace {

/// The most that `count` neighbouring layers of a chunk add up to.
template <class BytesOf>
double largestWindow(const Stage& stage, std::size_t count, BytesOf bytesOf)
{
    double largest = 0;
    for (const ChunkLayers& layers : stage.chunks) {
        double window = 0;
        for (std::size_t index = 0; index < layers.size(); ++index) {
            window += bytesOf(layers[index]) - (index >= count ? bytesOf(layers[index - count]) : 0);
            largest = std::max(largest, window);
        }
    }
    return largest;
}

double heldBytes(const Stage& stage, double StateBytes::* part, Zero shardedFrom)
{
    double bytes = 0;
    for (const ChunkLayers& layers : stage.chunks) {
        for (const StageLayer& layer : layers) {
            for (const ParameterClass of : allOf<ParameterClass>())
                bytes += layer.program().state[of].*part / stage.shards(shardedFrom, of);
        }
    }
    return bytes;
}

/// Whole copies of state that is kept elsewhere: the weights in use and prefetched, and the gradients not yet
/// scattered.
double wholeCopyBytes(const Stage& stage)
{
    const Stack& stack = stage.scenario.stack;
    const auto wholeBytes = [&stage](double StateBytes::* part, Zero shardedFrom, bool offloaded) {
        return [=, &stage](const StageLayer& layer) {
            double bytes = 0;
            for (const ParameterClass of : allOf<ParameterClass>())
                bytes += offloaded || stage.shards(shardedFrom, of) > 1 ? layer.program().state[of].*part : 0;
            return bytes;
        };
    };
    double bytes = 0;
    if (stage.plan.offload.weights || stage.isSharded(Zero::Weights))
        bytes += largestWindow(stage, 1 + stack.prefetchLayers,
                               wholeBytes(&StateBytes::weights, Zero::Weights, stage.plan.offload.weights));
    if (stage.isSharded(Zero::Gradients)) {
        const auto gradients = wholeBytes(&StateBytes::gradients, Zero::Gradients, false);
        const double bucket = std::max(largestWindow(stage, 1, gradients), stack.gradientBucketBytes);
        bytes += std::min(bucket, largestWindow(stage, maxLayers + 2, gradients));
    }
    return bytes;
}

double bodyKeptBytes(const StageLayer& layer)
{
    return layer.isBody ? layer.program().keptBytes : 0;
}

/// What one micro-batch leaves behind in a chunk.
struct Stored {
    double activationBytes = 0;
    double logitBytes = 0;
    double offloadedBytes = 0;
};

Stored storedIn(const ChunkLayers& layers, bool offloads)
{
    Stored stored{.logitBytes = sumOver(layers, &LayerProgram::keptLogitBytes)};
    for (const StageLayer& layer : layers)
        (offloads && layer.isBody ? stored.offloadedBytes : stored.activationBytes) += layer.program().keptBytes;
    return stored;
}

StageMemory activationsOf(const Stage& stage, const StageOrder& order)
{
    const bool offloads = stage.plan.offload.activations;
    std::vector<Stored> stored;
    std::vector<double> weights;
    for (const ChunkLayers& layers : stage.chunks) {
        stored.push_back(storedIn(layers, offloads));
        weights.push_back(stored.back().activationBytes + stored.back().logitBytes + stored.back().offloadedBytes);
    }
    const std::vector<int> held = heldAtPeak(order, weights);

    StageMemory memory;
    double reusableBytes = stage.sum(&LayerProgram::workingLogitBytes);
    memory.device[MemoryUse::Logits] = reusableBytes;
    for (std::size_t chunk = 0; chunk < held.size(); ++chunk) {
        memory.inFlight += held[chunk];
        memory.device[MemoryUse::Activations] += held[chunk] * stored[chunk].activationBytes;
        memory.device[MemoryUse::Logits] += held[chunk] * stored[chunk].logitBytes;
        memory.hostBytes += held[chunk] * stored[chunk].offloadedBytes;
        reusableBytes += held.size() == 1 ? stored[chunk].logitBytes : 0;
    }
    if (offloads)
        memory.device[MemoryUse::Activations] += largestWindow(stage, 2, bodyKeptBytes);
    // By the time a layer's backward pass needs room to work in, the loss has given up that micro-batch's logits.
    const double workingBytes =
        largestWindow(stage, 1, [](const StageLayer& layer) { return layer.program().workingBytes; });
    memory.device[MemoryUse::Buffers] = std::max(0.0, workingBytes - reusableBytes);
    return memory;
}

double reserveBytes(const Stage& stage, const MemoryBytes& tensors)
{
    const Stack& stack = stage.scenario.stack;
    // A profile has measured the rest.
    if (!stage.scenario.model.profiles.empty())
        return stack.reserveBytes;
    const Strategy& strategy = stage.scenario.strategy;
    const auto groups =
        std::ranges::count_if(std::array{strategy.dp, strategy.tp, strategy.pp, strategy.cp, strategy.ep},
                              [](int degree) { return degree > 1; });
    const double passingBytes =
        tensors[MemoryUse::Activations] + tensors[MemoryUse::Logits] + tensors[MemoryUse::Buffers];
    return stack.reserveBytes + static_cast<double>(groups) * stack.groupBufferBytes +
           stack.allocatorOverhead * passingBytes;
}

} // namespace

StageMemory peakMemory(const Stage& stage, const StageOrder& order)
{
    const Offload& offload = stage.plan.offload;
    StageMemory memory = activationsOf(stage, order);
    MemoryBytes& bytes = memory.device;
    (offload.weights ? memory.hostBytes : bytes[MemoryUse::Weights]) +=
        heldBytes(stage, &StateBytes::weights, Zero::Weights);
    (offload.optimizer ? memory.hostBytes : bytes[MemoryUse::Optimizer]) +=
        heldBytes(stage, &StateBytes::optimizer, Zero::Optimizer);
    // With no 16-bit copy, the weights are the optimizer's own fp32 ones, and must not count twice.
    if (stage.scenario.stack.castsOnGather && stage.isSharded(Zero::Weights) && !offload.optimizer &&
        stage.scenario.workload.precision != Precision::Fp32)
        bytes[MemoryUse::Optimizer] -= std::min(bytes[MemoryUse::Weights], bytes[MemoryUse::Optimizer]);
    bytes[MemoryUse::Gradients] = heldBytes(stage, &StateBytes::gradients, Zero::Gradients);
    bytes[MemoryUse::Buffers] += wholeCopyBytes(stage);
    bytes[MemoryUse::Reserve] = reserveBytes(stage, bytes);
    for (const MemoryUse use : allOf<MemoryUse>())
        bytes[use] = std::round(bytes[use]);
    memory.hostBytes = std::round(memory.hostBytes);
    return memory;
}

} // namespace shardscope
