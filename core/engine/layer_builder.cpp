#include "core/engine/layer_builder.h"

#include <cmath>
#include <utility>

namespace shardscope {
namespace {

using Step = LayerBuilder::Step;
using Steps = LayerBuilder::Steps;

/// Quantized values share an offset and a scale, 32 bits together, in groups of 256 (ActNN, arXiv 2104.14129).
constexpr double scaleBitsPerValue = 32.0 / 256;

constexpr double tileSideValues = 128;

/// A cast to fp8 reads 16 bits and writes the value twice, once transposed. Fused into the kernel before it, only the
/// transposition is left.
double castBytes(const Stack& stack)
{
    return stack.fusedElementwise ? 2 : 4;
}

bool isIdleTransfer(const Step& step)
{
    const auto* collective = std::get_if<Collective>(&step.operation.work);
    return collective != nullptr && collective->group.ranks == 1;
}

Step piece(Step step, double share, int kernelsBeside = 0)
{
    step.operation.share = share;
    step.kernelsBeside = kernelsBeside;
    return step;
}

Steps halfOf(Steps backward, bool weightHalf)
{
    std::erase_if(backward,
                  [&](const Step& step) { return (step.operation.role == Role::WeightGradient) != weightHalf; });
    for (Step& step : backward)
        step.kernelsBeside = step.besideOtherHalf ? 0 : step.kernelsBeside;
    return backward;
}

double tokensOf(const Scenario& scenario, const LayerContext& context, bool perSample)
{
    const Layout& layout = context.layout;
    const double samples = static_cast<double>(layout.microBatch) / layout.tableGroup.ranks;
    return perSample || context.decodes ? samples : samples * scenario.workload.sequence / layout.contextGroup.ranks;
}

} // namespace

double embeddingValueBytes(const Scenario& scenario)
{
    const int stated = scenario.model.embeddingValueBytes;
    return stated > 0 ? stated : bytesPerElement(scenario.workload.precision);
}

StateBytes stateBytesPerParameter(const Scenario& scenario)
{
    const Stack& stack = scenario.stack;
    const double element = bytesPerElement(scenario.workload.precision);
    const double gradient = stack.fp32Gradients ? std::max(fp32Bytes, element) : element;
    const double masterCopy = element < fp32Bytes && stack.masterWeights ? fp32Bytes : 0;
    const double gradientCopy = gradient < fp32Bytes && stack.optimizerCopiesGradients ? fp32Bytes : 0;
    const double moments = traitsOf(scenario.workload.optimizer).moments * std::max(fp32Bytes, element);
    return {.weights = element, .gradients = gradient, .optimizer = masterCopy + gradientCopy + moments};
}

LayerBuilder::LayerBuilder(const Scenario& scenario, const LayerContext& context, const Widths& output)
    : m_scenario(scenario),
      m_context(context),
      m_tokens(tokensOf(scenario, context, output.perSample)),
      m_width(output.outputs),
      m_elementBytes(bytesPerElement(scenario.workload.precision))
{
    constexpr std::size_t usualSteps = 32;
    m_forward.reserve(usualSteps);
    m_backwardReversed.reserve(usualSteps);
}

double LayerBuilder::partOf(double count, double ranks) const
{
    return m_scenario.stack.fractionalShards ? count / ranks : std::ceil(count / ranks);
}

LayerBuilder::Storage LayerBuilder::storageOf(const Linear& gemm) const
{
    if (!gemm.isBulk || trainsWeights())
        return {};
    const Workload& workload = m_scenario.workload;
    const bool isOwn = gemm.weights == ParameterClass::Expert && workload.expertFormat != NumberFormat::Auto;
    const NumberFormat stated = isOwn ? workload.expertFormat : workload.weightFormat;
    const NumberFormat format = stated != NumberFormat::Auto ? stated : m_formats.parts[gemm.part];
    const NumberFormatTraits& traits = traitsOf(format);
    const bool hasOwnBits = stated == NumberFormat::Auto && traits.isGrouped && m_formats.groupedBits > 0;
    const auto padding = [&](double side) {
        return traits.padsMatrices ? std::ceil(side / tileSideValues) * tileSideValues / side : 1;
    };
    return {format, (hasOwnBits ? m_formats.groupedBits : traits.bits + traits.scaleBits) / 8 * padding(gemm.inputs) *
                        padding(gemm.outputs / gemm.branches)};
}

/// Servers multiply fp8 weights as they are where the device can. Every other format is widened inside the kernel.
bool LayerBuilder::runsInFp8(const Linear& gemm) const
{
    if (!gemm.isBulk || usesFp8())
        return gemm.isBulk;
    return infers() && storageOf(gemm).format == NumberFormat::Fp8 &&
           m_scenario.cluster.groups[m_context.layout.nodeGroup].device.fp8FlopsPerS > 0;
}

/// Corrects the weights' bytes, which addParameters has counted in the workload's precision.
void LayerBuilder::addStoredWeights(const Linear& gemm)
{
    const double count = gemm.matrices * gemm.inputs * gemm.outputs;
    const ParameterClass owner = ownerOf(gemm.weights);
    if (const double bytesEach = storageOf(gemm).bytesEach; bytesEach > 0) {
        m_program.state[owner].weights += (bytesEach - m_elementBytes) * count;
        m_program.stored[owner] += (bytesEach / m_elementBytes - 1) * count;
    } else if (runsInFp8(gemm)) {
        // Training keeps the cast weights and their transpose beside the 16-bit ones; inference only the cast ones.
        m_program.state[owner].weights += (infers() ? 1 - m_elementBytes : 2) * count;
    }
}

void LayerBuilder::linear(const Linear& gemm)
{
    const double rows = gemm.rows > 0 ? gemm.rows : m_tokens;
    const bool fp8 = runsInFp8(gemm);
    const bool gathers = gemm.split == Split::ColumnParallel && m_context.layout.sequenceParallel;
    const double inputValues =
        gemm.matrices * rows * gemm.inputs / (gathers && !m_scenario.stack.keepsGatheredInputs ? tp() : 1);
    const bool adapts = m_context.trainability == Trainability::Adapted && gemm.isBulk;
    // Only a weight gradient needs the input.
    if (const double inputBytes = inputValues * (fp8 ? 1 : m_elementBytes);
        (trainsWeights() || adapts) && !gemm.sharesInput)
        keep(inputBytes, gemm.inputMadeBy);
    else
        use(inputBytes);
    if (adapts)
        addAdapter(gemm, rows);
    if (fp8)
        addForward({{"Cast to fp8", TimeCategory::OtherCompute, Role::Forward,
                     MemoryBound{castBytes(m_scenario.stack) * inputValues}}});
    addStoredWeights(gemm);

    // The input is cast before it is gathered.
    const double gatheredWidth = gemm.inputs * (fp8 ? 1 / m_elementBytes : 1);
    const Step multiply = gemmStep(gemm, Role::Forward, {rows, gemm.outputs, gemm.inputs});
    for (const Step& step : gemm.split == Split::ColumnParallel ? gatherThen(multiply, gatheredWidth)
                            : gemm.split == Split::RowParallel  ? thenSum(multiply, gemm.outputs)
                                                                : Steps{multiply})
        addForward(step);
    addBackward(backwardOf(gemm, rows));
}

/// Two thin GEMMs beside the frozen one, each with both of its gradients (Hu et al., arXiv 2106.09685).
void LayerBuilder::addAdapter(const Linear& gemm, double rows)
{
    const double rank = m_scenario.workload.loraRank;
    const double narrow = rank * gemm.branches;
    const double count = gemm.matrices * (narrow * gemm.inputs + rank * gemm.outputs);
    addState(count, gemm.weights, stateBytesPerParameter(m_scenario), true);
    m_flops.adapters += 2 * rows * count;
    keep(gemm.matrices * rows * narrow * m_elementBytes, RecomputeGroup::Gemm);

    // The wide results are added to those of the frozen GEMM, which reads them once more.
    const auto step = [&](Role role, Matmul shape, bool isAdded = false) {
        shape.batch = gemm.matrices;
        shape.splitsDepth = true;
        shape.extraBytes = isAdded ? shape.batch * shape.rows * shape.columns * m_elementBytes : 0;
        return Step{{"LoRA adapter", TimeCategory::Gemm, role, shape}, RecomputeGroup::Gemm};
    };
    addForward(step(Role::Forward, {rows, narrow, gemm.inputs}));
    addForward(step(Role::Forward, {rows, gemm.outputs, rank}, true));
    m_backwardReversed.insert(m_backwardReversed.end(), {step(Role::WeightGradient, {gemm.inputs, narrow, rows}),
                                                         step(Role::InputGradient, {rows, gemm.inputs, narrow}, true),
                                                         step(Role::WeightGradient, {rank, gemm.outputs, rows}),
                                                         step(Role::InputGradient, {rows, rank, gemm.outputs})});
}

Steps LayerBuilder::backwardOf(const Linear& gemm, double rows) const
{
    const Stack& stack = m_scenario.stack;
    const bool sequenceParallel = m_context.layout.sequenceParallel;
    const auto besideOtherHalf = [&](Step step) {
        step.kernelsBeside = stack.overlapTensorBackward && trainsWeights() ? 1 : 0;
        step.besideOtherHalf = true;
        return step;
    };

    Steps steps;
    if (runsInFp8(gemm)) {
        steps.push_back({{"Cast to fp8", TimeCategory::OtherCompute, Role::Backward,
                          MemoryBound{castBytes(stack) * gemm.matrices * rows * gemm.outputs}}});
    }
    const Step inputGradient = gemmStep(gemm, Role::InputGradient, {rows, gemm.inputs, gemm.outputs});
    if (gemm.split == Split::ColumnParallel) {
        if (sequenceParallel && !stack.keepsGatheredInputs)
            steps.push_back(
                besideOtherHalf(tensorStep(gemm.name, TimeCategory::AllGather, Role::WeightGradient, gemm.inputs)));
        steps.push_back(inputGradient);
        steps.push_back(besideOtherHalf(
            tensorStep(gemm.name, sequenceParallel ? TimeCategory::ReduceScatter : TimeCategory::AllReduce,
                       Role::InputGradient, gemm.inputs)));
    } else if (gemm.split == Split::RowParallel) {
        std::ranges::copy(gatherThen(inputGradient, gemm.outputs), std::back_inserter(steps));
    } else {
        steps.push_back(inputGradient);
    }

    // The gradient is added to the sum over the micro-batches, by the GEMM itself or by a kernel after it.
    const double weights = gemm.matrices * gemm.inputs * gemm.outputs;
    const double sumBytes = 2 * weights * stateBytesPerParameter(m_scenario).gradients;
    Matmul weightGradient{gemm.inputs, gemm.outputs, rows};
    weightGradient.extraBytes = stack.fusedAccumulation ? sumBytes - weights * m_elementBytes : 0;
    steps.push_back(gemmStep(gemm, Role::WeightGradient, weightGradient));
    if (!stack.fusedAccumulation)
        steps.push_back({{"Accumulate", TimeCategory::OtherCompute, Role::WeightGradient,
                          MemoryBound{sumBytes + weights * m_elementBytes}}});
    return steps;
}

Step LayerBuilder::gemmStep(const Linear& gemm, Role role, Matmul shape) const
{
    shape.batch = gemm.matrices * gemm.busyShare;
    shape.rows /= gemm.busyShare;
    shape.splitsDepth = m_context.decodes;
    shape.fp8 = runsInFp8(gemm);
    shape.weightBytes = storageOf(gemm).bytesEach;
    shape.isRouted = gemm.weights == ParameterClass::Expert;
    Step step{{gemm.name, TimeCategory::Gemm, role, shape}, RecomputeGroup::Gemm};
    step.operation.hostSeconds = (gemm.matrices - 1) * m_scenario.stack.hostSecondsPerExpert;
    return step;
}

Step LayerBuilder::tensorStep(std::string_view name, TimeCategory kind, Role role, double width) const
{
    return {{name, kind, role, Collective{kind, tensorBytes(width), m_context.layout.tensorGroup}}};
}

bool LayerBuilder::runsInPieces() const
{
    return m_context.layout.sequenceParallel && m_scenario.stack.pipelineTensorTraffic;
}

/// In pieces, a device starts on the tokens that it has, and only the last to arrive are worked on after the gather.
Steps LayerBuilder::gatherThen(const Step& gemm, double width) const
{
    if (!m_context.layout.sequenceParallel)
        return {gemm};
    const Step gather = tensorStep(gemm.operation.name, TimeCategory::AllGather, gemm.operation.role, width);
    if (!runsInPieces())
        return {gather, gemm};
    return {piece(gather, 1, 1), piece(gemm, 1 - 1 / tp()), piece(gemm, 1 / tp())};
}

/// In pieces, each is sent while the next is computed.
Steps LayerBuilder::thenSum(const Step& gemm, double width) const
{
    const TimeCategory kind = m_context.layout.sequenceParallel ? TimeCategory::ReduceScatter : TimeCategory::AllReduce;
    const Step sum = tensorStep(gemm.operation.name, kind, gemm.operation.role, width);
    if (!runsInPieces())
        return {gemm, sum};
    const double one = 1 / tp();
    return {piece(gemm, one), piece(sum, 1 - one, 1), piece(gemm, 1 - one), piece(sum, one)};
}

void LayerBuilder::kernel(std::string_view name, TimeCategory kind, const Work& forward, const Work& backward,
                          RecomputeGroup recomputeGroup)
{
    addForward({{name, kind, Role::Forward, forward}, recomputeGroup});
    m_backwardReversed.push_back({{name, kind, Role::Backward, backward}});
}

void LayerBuilder::elementwise(std::string_view name, double bytes, const MemoryPasses& sweeps,
                               RecomputeGroup recomputeGroup)
{
    kernel(name, TimeCategory::OtherCompute, MemoryBound{sweeps.forward * bytes, sweeps.kernels},
           MemoryBound{sweeps.backward * bytes, sweeps.kernels}, recomputeGroup);
}

void LayerBuilder::exchange(std::string_view name, const Collective& collective)
{
    addForward({{name, collective.kind, Role::Forward, collective}});
    Collective opposite = collective;
    if (collective.kind != TimeCategory::AllToAll)
        opposite.kind =
            collective.kind == TimeCategory::AllGather ? TimeCategory::ReduceScatter : TimeCategory::AllGather;
    addBackward({{{name, opposite.kind, Role::Backward, opposite}}});
}

void LayerBuilder::addForward(const Step& step)
{
    if (!isIdleTransfer(step))
        m_forward.push_back(step);
}

void LayerBuilder::addBackward(const Steps& steps)
{
    std::remove_copy_if(steps.rbegin(), steps.rend(), std::back_inserter(m_backwardReversed), [this](const Step& step) {
        return isIdleTransfer(step) || (step.operation.role == Role::WeightGradient && !trainsWeights());
    });
}

void LayerBuilder::keep(double bytes, RecomputeGroup madeBy)
{
    m_redoneBytes += bytes * shareRedone(madeBy);
    m_program.keptBytes += bytes * (1 - shareRedone(madeBy));
    use(bytes);
}

ParameterClass LayerBuilder::ownerOf(ParameterClass of) const
{
    return m_context.layout.owner == ParameterClass::Common ? of : m_context.layout.owner;
}

void LayerBuilder::addState(double count, ParameterClass of, const StateBytes& each, bool isSummed)
{
    of = ownerOf(of);
    m_program.parameters[of] += count;
    m_program.stored[of] += count;
    m_program.trained[of] += isSummed ? count : 0;
    m_program.state[of].weights += count * each.weights;
    m_program.state[of].gradients += count * each.gradients;
    m_program.state[of].optimizer += count * each.optimizer;
}

void LayerBuilder::addParameters(double count, ParameterClass of)
{
    addState(count, of, trainsWeights() ? stateBytesPerParameter(m_scenario) : StateBytes{m_elementBytes},
             trainsWeights());
}

void LayerBuilder::addParameters(double count, const StateBytes& each, Gradient gradient)
{
    addState(count, ParameterClass::Common, trainsWeights() ? each : StateBytes{each.weights},
             trainsWeights() && gradient == Gradient::Whole);
}

double LayerBuilder::shareRedone(RecomputeGroup recomputeGroup) const
{
    if (m_context.recompute != Recompute::Selective)
        return m_context.recompute == Recompute::Full ? 1 : 0;
    const Stack& stack = m_scenario.stack;
    switch (recomputeGroup) {
    case RecomputeGroup::AttentionCore: return stack.selectiveRecomputesGemms && stack.flashAttention ? 0 : 1;
    case RecomputeGroup::Elementwise: return stack.selectiveRecomputesElementwise ? 1 : 0;
    case RecomputeGroup::Gemm: return stack.selectiveRecomputesGemms ? 0.5 : 0;
    case RecomputeGroup::Never: break;
    }
    return 0;
}

/// Each gradient of a GEMM costs as much as the GEMM. Attention needs both of its own, frozen or not.
double LayerBuilder::flopsOfAllPasses() const
{
    if (m_context.trainability != Trainability::Unvisited)
        return (trainsWeights() ? 3 : 2) * m_flops.gemms + 3 * (m_flops.attention + m_flops.adapters);
    const double copies = m_context.decodes ? m_context.layout.contextGroup.ranks : 1;
    return m_flops.gemms / copies + m_flops.attention;
}

LayerProgram LayerBuilder::finish(double inputBytes) &&
{
    // Sequence parallelism gathers an input and a gradient for all the tokens.
    if (m_context.layout.sequenceParallel)
        m_program.workingBytes += 2 * tensorBytes(m_width);
    Steps backward;
    if (m_context.trainability == Trainability::Unvisited) {
        // Nothing is stored, and a kernel holds what it reads and what it writes.
        m_program.keptBytes = 0;
        m_program.workingBytes += inputBytes + 2 * m_widestBytes;
        m_program.workingLogitBytes += std::exchange(m_program.keptLogitBytes, 0);
    } else {
        backward = backwardPass(inputBytes);
    }
    if (m_scenario.stack.gemmsOnly) {
        for (Steps* steps : {&m_forward, &backward})
            std::erase_if(*steps, [](const Step& step) { return step.operation.kind == TimeCategory::OtherCompute; });
    }

    m_program.modelFlops = flopsOfAllPasses();
    m_program.forward = withDependencies(m_forward);
    m_program.backward = withDependencies(backward);
    if (m_context.splitsBackward) {
        m_program.inputGradient = withDependencies(halfOf(backward, false));
        m_program.weightGradient = withDependencies(halfOf(backward, true));
    }
    return std::move(m_program);
}

Steps LayerBuilder::backwardPass(double inputBytes)
{
    Steps backward;
    backward.reserve(m_forward.size() + m_backwardReversed.size() + 1);
    for (Step step : m_forward) {
        step.operation.role = Role::Recompute;
        step.operation.share *= shareRedone(step.recomputeGroup);
        if (step.operation.share > 0)
            backward.push_back(step);
    }
    backward.insert(backward.end(), m_backwardReversed.rbegin(), m_backwardReversed.rend());

    if (m_context.recompute == Recompute::Full) {
        m_program.keptBytes = std::min(inputBytes, m_redoneBytes);
        m_redoneBytes -= m_program.keptBytes;
    }
    // While a layer's backward pass runs it holds what it has redone and the gradient of its widest tensor.
    m_program.workingBytes += m_redoneBytes + m_widestBytes;
    quantizeWhatIsKept(backward);
    return backward;
}

void LayerBuilder::quantizeWhatIsKept(Steps& backward)
{
    const double wholeBytes = m_program.keptBytes;
    const double packedBytes = wholeBytes * (m_context.activationBits + scaleBitsPerValue) / (8 * m_elementBytes);
    if (m_context.activationBits == 0 || packedBytes >= wholeBytes)
        return;
    // One sweep finds each group's range, and a second packs it.
    addForward({{"Quantize", TimeCategory::OtherCompute, Role::Forward, MemoryBound{2 * wholeBytes + packedBytes, 2}}});
    backward.insert(backward.begin(), Step{{"Dequantize", TimeCategory::OtherCompute, Role::Backward,
                                            MemoryBound{wholeBytes + packedBytes}}});
    m_program.keptBytes = packedBytes;
    m_program.workingBytes += wholeBytes;
}

Operations LayerBuilder::withDependencies(const Steps& steps) const
{
    struct Pending {
        int transfer;
        int kernelsBeside;
    };
    std::vector<Pending> pending;
    Operations operations;
    operations.reserve(steps.size());
    int lastKernel = Operation::nothing;
    for (const Step& step : steps) {
        const int index = static_cast<int>(operations.size());
        Operation& operation = operations.emplace_back(step.operation);
        if (isTransfer(operation.kind)) {
            operation.waitsFor = lastKernel;
            pending.push_back({index, step.kernelsBeside});
            continue;
        }
        lastKernel = index;
        for (Pending& earlier : pending) {
            if (earlier.kernelsBeside-- == 0)
                operation.waitsFor = earlier.transfer;
        }
        std::erase_if(pending, [](const Pending& earlier) { return earlier.kernelsBeside < 0; });
        const auto* traffic = std::get_if<MemoryBound>(&operation.work);
        operation.hostSeconds += (traffic != nullptr ? traffic->kernels : 1) * m_scenario.stack.hostSecondsPerKernel;
        if (m_context.decodes && m_scenario.stack.replaysDecoding)
            operation.hostSeconds = 0;
    }
    return operations;
}

} // namespace shardscope
