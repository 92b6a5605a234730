#include "core/engine/memory.h"

#include "core/base/ranges.h"
#include "core/engine/layer_builder.h"

#include <cmath>
#include <numeric>

namespace shardscope {
namespace {

/// The most that `count` neighbouring layers add up to.
template <class BytesOf>
double largestWindow(const Chunk& chunk, std::size_t count, BytesOf bytesOf)
{
    double largest = 0;
    double window = 0;
    for (std::size_t index = 0; index < chunk.layers.size(); ++index) {
        window += bytesOf(chunk.layers[index]) - (index >= count ? bytesOf(chunk.layers[index - count]) : 0);
        largest = std::max(largest, window);
    }
    return largest;
}

double wholeBytes(const StageContext& stage, const EnumArray<ParameterClass, StateBytes>& state,
                  double StateBytes::* part, Zero shardedFrom, bool offloaded)
{
    return sumOf(allOf<ParameterClass>(), [&](const ParameterClass of) {
        return offloaded || stage.shards(shardedFrom, of) > 1 ? state[of].*part : 0;
    });
}

double ownBytes(const StageContext& stage, const Footprint& footprint, double StateBytes::* part, Zero shardedFrom)
{
    return sumOf(allOf<ParameterClass>(), [&](const ParameterClass of) {
        const double bytes = footprint.state[of].*part;
        return bytes > 0 ? bytes / stage.shards(shardedFrom, of) : 0;
    });
}

/// An unfused update writes the root of the second moment to a tensor of its own.
double updateRoomBytes(const StageContext& stage, const MemoryBytes& state)
{
    const Scenario& scenario = stage.scenario;
    const OptimizerTraits& optimizer = traitsOf(scenario.workload.optimizer);
    // The 8-bit ones are kernels of their own.
    if (scenario.stack.fusedOptimizer || optimizer.moments == 0 || optimizer.momentBytes < 2)
        return 0;
    return state[MemoryUse::Gradients] / stateBytesPerParameter(scenario).gradients * momentBytesOf(scenario.workload) *
           (1 - stage.plan.optimizerHostShare) * stage.shards(Zero::Gradients, ParameterClass::Common) /
           stage.shards(Zero::Optimizer, ParameterClass::Common);
}

EnumArray<Moment, MemoryBytes> momentsOf(const StageContext& stage, const Footprint& footprint, const Stored& held,
                                         const MemoryBytes& state)
{
    const Stack& stack = stage.scenario.stack;
    EnumArray<Moment, MemoryBytes> moments;
    const MemoryBytes& most = moments[Moment::MostActivations] = atMostActivations(stage, footprint, held, state);
    const BufferParts buffers = bufferPartsOf(stack, footprint);

    // The other moments count only where they can be fuller. The allocator keeps its reserve throughout.
    const auto withBuffers = [&](double bytes) {
        MemoryBytes later = state;
        later[MemoryUse::Buffers] = bytes;
        later[MemoryUse::Reserve] = most[MemoryUse::Reserve];
        return later;
    };
    if (stage.plan.freesGradients) {
        moments[Moment::BackwardEnds] = withBuffers(footprint.workingBytes + footprint.hookedBytes +
                                                    buffers.fetchedWeightBytes + buffers.gradientBytes);
    }
    if (const double roomBytes = updateRoomBytes(stage, state); roomBytes > 0)
        moments[Moment::Update] = withBuffers(roomBytes);
    return moments;
}

Moment fullestOf(const EnumArray<Moment, MemoryBytes>& moments)
{
    EnumArray<Moment, double> bytes;
    for (const Moment moment : allOf<Moment>())
        bytes[moment] = moments[moment].total();
    return std::ranges::max(allOf<Moment>(), {}, [&](Moment moment) { return bytes[moment]; });
}

void join(Footprint& stage, const Footprint& chunk)
{
    stage.addState(chunk.state, 1);
    stage.workingLogitBytes += chunk.workingLogitBytes;
    stage.hookedBytes += chunk.hookedBytes;
    stage.cacheBytes += chunk.cacheBytes;
    stage.furtherCacheBytes += chunk.furtherCacheBytes;
    stage.recurrentBytes += chunk.recurrentBytes;
    for (const auto most : {&Footprint::workingBytes, &Footprint::awaitingOffloadBytes, &Footprint::fetchedWeightBytes,
                            &Footprint::layerGradientBytes, &Footprint::chunkGradientBytes})
        stage.*most = std::max(stage.*most, chunk.*most);
}

} // namespace

void Footprint::addState(const EnumArray<ParameterClass, StateBytes>& each, double count)
{
    for (const ParameterClass of : allOf<ParameterClass>()) {
        state[of].weights += count * each[of].weights;
        state[of].gradients += count * each[of].gradients;
        state[of].optimizer += count * each[of].optimizer;
    }
}

double fetchedWeightBytes(const StageContext& stage, const EnumArray<ParameterClass, StateBytes>& state)
{
    return wholeBytes(stage, state, &StateBytes::weights, Zero::Weights, stage.plan.offload.weights);
}

double unscatteredGradientBytes(const StageContext& stage, const EnumArray<ParameterClass, StateBytes>& state)
{
    return wholeBytes(stage, state, &StateBytes::gradients, Zero::Gradients,
                      stage.plan.offloadsGradients || stage.plan.stepsInBackward);
}

BufferParts bufferPartsOf(const Stack& stack, const Footprint& footprint)
{
    // By the time a layer's backward pass needs room to work in, the loss has given up that micro-batch's logits.
    const double workingBytes = footprint.workingBytes - footprint.workingLogitBytes - footprint.reusableLogitBytes;
    const double bucketBytes = std::max(footprint.layerGradientBytes, stack.gradientBucketBytes);
    return {std::max(0.0, workingBytes), footprint.fetchedWeightBytes,
            std::min(bucketBytes, footprint.chunkGradientBytes)};
}

ReserveParts reservePartsOf(const Scenario& scenario, const MemoryBytes& tensors)
{
    const Stack& stack = scenario.stack;
    // A profile has measured the rest.
    if (!scenario.model.profiles.empty())
        return {.fixedBytes = stack.reserveBytes};
    const Strategy& strategy = scenario.strategy;
    const auto groups =
        std::ranges::count_if(std::array{mostReplicas(strategy), strategy.tp, strategy.pp, strategy.cp, strategy.ep},
                              [](int degree) { return degree > 1; });
    return {.fixedBytes = stack.reserveBytes,
            .groups = static_cast<int>(groups),
            .groupBytes = stack.groupBufferBytes,
            .passingBytes = tensors[MemoryUse::Activations] + tensors[MemoryUse::Logits] + tensors[MemoryUse::Buffers],
            .allocatorOverhead = stack.allocatorOverhead};
}

StageMemory stateOf(const StageContext& stage, const Footprint& footprint)
{
    const Plan& plan = stage.plan;
    const Scenario& scenario = stage.scenario;
    const OptimizerTraits& optimizer = traitsOf(scenario.workload.optimizer);
    const double weightBytes = ownBytes(stage, footprint, &StateBytes::weights, Zero::Weights);
    double optimizerBytes = ownBytes(stage, footprint, &StateBytes::optimizer, Zero::Optimizer);
    // With no 16-bit copy, the weights are the optimizer's own fp32 ones, and must not count twice.
    if (scenario.stack.castsOnGather && optimizer.allowsMasterWeights && stage.isSharded(Zero::Weights) &&
        !plan.offload.optimizer && !plan.offload.weights) {
        const StateBytes each = stateBytesPerParameter(scenario);
        const double trainedBytes =
            plan.freezePlan.isUniform()
                ? weightBytes
                : ownBytes(stage, footprint, &StateBytes::gradients, Zero::Weights) / each.gradients * each.weights;
        optimizerBytes -= each.weights < fp32Bytes ? std::min(trainedBytes, optimizerBytes) : 0;
    }

    StageMemory memory{.device = {}};
    const auto put = [&](MemoryUse use, double bytes, double hostShare) {
        memory.device[use] = bytes * (1 - hostShare);
        memory.hostBytes += bytes * hostShare;
    };
    put(MemoryUse::Weights, weightBytes, plan.offload.weights ? 1 : 0);
    put(MemoryUse::Optimizer, optimizerBytes, optimizer.isPaged ? 1 : plan.optimizerHostShare);
    if (!plan.stepsInBackward)
        put(MemoryUse::Gradients, ownBytes(stage, footprint, &StateBytes::gradients, Zero::Gradients),
            plan.offloadsGradients ? 1 : 0);
    return memory;
}

MemoryBytes atMostActivations(const StageContext& stage, const Footprint& footprint, const Stored& held,
                              const MemoryBytes& state)
{
    MemoryBytes bytes;
    bytes[MemoryUse::Weights] = state[MemoryUse::Weights];
    bytes[MemoryUse::Gradients] = stage.plan.freesGradients ? 0 : state[MemoryUse::Gradients];
    bytes[MemoryUse::Optimizer] = state[MemoryUse::Optimizer];
    bytes[MemoryUse::Activations] = held.activationBytes + footprint.awaitingOffloadBytes;
    bytes[MemoryUse::Logits] = held.logitBytes + footprint.workingLogitBytes;
    bytes[MemoryUse::KvCache] = footprint.cacheBytes * stage.plan.rounds();
    bytes[MemoryUse::Buffers] = bufferPartsOf(stage.scenario.stack, footprint).total();
    bytes[MemoryUse::Reserve] = reservePartsOf(stage.scenario, bytes).total();
    return bytes;
}

StageMemory memoryOf(const StageContext& stage, const Footprint& footprint, const Stored& held)
{
    StageMemory memory = stateOf(stage, footprint);
    const EnumArray<Moment, MemoryBytes> moments = momentsOf(stage, footprint, held, memory.device);
    memory.hostBytes += held.offloadedBytes;
    memory.moment = fullestOf(moments);
    memory.device = moments[memory.moment];
    return memory;
}

void MemoryMeter::beginStep(const std::shared_ptr<const PipelineOrder>& order, std::size_t distinctChunks)
{
    if (m_order != order) {
        m_order = order;
        m_fullest.resize(std::max(m_fullest.size(), order->stages.size()));
        for (auto& [onDevice, onHost] : std::span(m_fullest).first(order->stages.size())) {
            onDevice.weights.clear();
            onHost.weights.clear();
        }
    }
    m_chunks.clear();
    m_chunks.resize(distinctChunks);
}

MemoryMeter::Measured MemoryMeter::measure(const Stage& stage, const Chunk& chunk)
{
    Footprint footprint;
    Stored stored;
    const bool hooksInputs = stage.scenario.stack.holdsFrozenInputs && stage.scenario.workload.loraRank > 0 &&
                             stage.isSharded(Zero::Weights);
    for (const StageLayer& layer : chunk.layers) {
        const LayerProgram& program = layer.program();
        stored.add(storedBy(program, layer.offloadSlack > 0), 1);
        footprint.addState(program.state, 1);
        footprint.workingLogitBytes += program.workingLogitBytes;
        footprint.hookedBytes += hooksInputs ? 2 * program.outputBytes : 0;
        footprint.cacheBytes += program.cacheBytes;
        footprint.furtherCacheBytes += program.furtherCacheBytes;
        footprint.recurrentBytes += program.recurrentBytes;
        footprint.workingBytes = std::max(footprint.workingBytes, program.workingBytes);
        footprint.layerGradientBytes =
            std::max(footprint.layerGradientBytes, unscatteredGradientBytes(stage, program.state));
    }
    footprint.chunkGradientBytes = unscatteredGradientBytes(stage, footprint.state);
    if (stored.offloadedBytes > 0)
        footprint.awaitingOffloadBytes = largestWindow(chunk, layersAwaitingOffload, [&](const StageLayer& layer) {
            // Copies that can take their time are over before the chunk has stored all that it will.
            return layer.offloadSlack == 1 ? layer.program().offloadableBytes : 0;
        });
    if (fetchedWeightBytes(stage, footprint.state) > 0)
        footprint.fetchedWeightBytes =
            largestWindow(chunk, 1 + stage.scenario.stack.prefetchLayers,
                          [&](const StageLayer& layer) { return fetchedWeightBytes(stage, layer.program().state); });
    return {footprint, stored, holdingWeight(stored.activationBytes + stored.logitBytes),
            holdingWeight(stored.offloadedBytes)};
}

const std::vector<int>& MemoryMeter::heldAtFullest(const Stage& stage, std::size_t index, bool onHost)
{
    m_weights.clear();
    for (const Chunk* chunk : stage.chunks) {
        const Measured& each = measured(stage, *chunk);
        m_weights.push_back(onHost ? each.hostWeight : each.deviceWeight);
    }
    Fullest& known = m_fullest[index][onHost ? 1 : 0];
    if (known.weights != m_weights) {
        known.weights.swap(m_weights);
        known.held.resize(known.weights.size());
        findHeldAtPeak(m_order->stages[index], known.weights, known.held);
    }
    return known.held;
}

Stored MemoryMeter::storedIn(const Stage& stage, std::span<const int> held)
{
    Stored all;
    for (std::size_t chunk = 0; chunk < held.size(); ++chunk)
        all.add(measured(stage, *stage.chunks[chunk]).stored, held[chunk]);
    return all;
}

Footprint MemoryMeter::footprintOf(const Stage& stage)
{
    Footprint footprint;
    for (const Chunk* chunk : stage.chunks)
        join(footprint, measured(stage, *chunk).footprint);
    if (stage.chunks.size() == 1)
        footprint.reusableLogitBytes = measured(stage, *stage.chunks.front()).stored.logitBytes;

    return footprint;
}

MemoryTerms MemoryMeter::termsOf(const Stage& stage, std::size_t index)
{
    MemoryTerms terms{
        stage.sums.parameters, stage.sums.trained, footprintOf(stage), {}, heldAtFullest(stage, index, false)};
    terms.moments =
        momentsOf(stage, terms.footprint, storedIn(stage, terms.held), stateOf(stage, terms.footprint).device);
    terms.fullest = fullestOf(terms.moments);
    for (const Chunk* chunk : stage.chunks)
        terms.stored.push_back(measured(stage, *chunk).stored);
    return terms;
}

StageMemory MemoryMeter::peakOf(const Stage& stage, std::size_t index)
{
    std::span<const int> held = heldAtFullest(stage, index, false);
    Stored stored = storedIn(stage, held);
    // The host and the device need not be fullest at the same moment.
    if (stage.plan.offload.activations && stage.chunks.size() > 1) {
        held = heldAtFullest(stage, index, true);
        stored.offloadedBytes = storedIn(stage, held).offloadedBytes;
    }
    StageMemory memory = memoryOf(stage, footprintOf(stage), stored);
    memory.inFlight = stage.plan.isForwardOnly ? 1 : std::reduce(held.begin(), held.end());
    for (const MemoryUse use : allOf<MemoryUse>())
        memory.device[use] = std::round(memory.device[use]);
    memory.hostBytes = std::round(memory.hostBytes);
    return memory;
}

} // namespace shardscope
