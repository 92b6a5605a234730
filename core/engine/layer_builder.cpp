#include "core/engine/layer_builder.h"

#include <cmath>
#include <utility>

namespace shardscope {
namespace {

using Step = LayerBuilder::Step;
using Steps = LayerBuilder::Steps;

/// Quantized values share an offset and a scale, 32 bits together, in groups of 256 (ActNN, arXiv 2104.14129).
constexpr double scaleBitsPerValue = 32.0 / 256;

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
    const double moments = scenario.workload.optimizer == Optimizer::Adam ? 2 * std::max(fp32Bytes, element) : 0;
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

void LayerBuilder::linear(const Linear& product)
{
    const double rows = product.rows > 0 ? product.rows : m_tokens;
    const bool fp8 = usesFp8() && product.isBulk;
    const bool gathers = product.split == Split::ColumnParallel && m_context.layout.sequenceParallel;
    const double inputValues =
        product.matrices * rows * product.inputs / (gathers && !m_scenario.stack.keepsGatheredInputs ? tp() : 1);
    const bool adapts = m_context.learning == Learning::Adapted && product.isBulk;
    // Only a weight gradient needs the input.
    if (const double inputBytes = inputValues * (fp8 ? 1 : m_elementBytes); trainsWeights() || adapts)
        keep(inputBytes, product.inputMadeBy);
    else
        use(inputBytes);
    if (adapts)
        addAdapter(product, rows);
    if (fp8) {
        addForward({{"Cast to fp8", Kind::OtherCompute, Role::Forward,
                     MemoryBound{castBytes(m_scenario.stack) * inputValues}}});
        // Training keeps the cast weights and their transpose beside the 16-bit ones; inference only the cast ones.
        const double moreBytesEach = infers() ? 1 - m_elementBytes : 2;
        m_program.state[ownerOf(product.weights)].weights +=
            moreBytesEach * product.matrices * product.inputs * product.outputs;
    }

    // The input is cast before it is gathered.
    const double gatheredWidth = product.inputs * (fp8 ? 1 / m_elementBytes : 1);
    const Step multiply = productStep(product, Role::Forward, {rows, product.outputs, product.inputs});
    for (const Step& step : product.split == Split::ColumnParallel ? gatherThen(multiply, gatheredWidth)
                            : product.split == Split::RowParallel  ? thenSum(multiply, product.outputs)
                                                                   : Steps{multiply})
        addForward(step);
    addBackward(backwardOf(product, rows));
}

/// Two thin products beside the frozen one, each with both of its gradients (Hu et al., arXiv 2106.09685).
void LayerBuilder::addAdapter(const Linear& product, double rows)
{
    const double rank = m_scenario.workload.loraRank;
    const double narrow = rank * product.branches;
    const double count = product.matrices * (narrow * product.inputs + rank * product.outputs);
    addState(count, product.weights, stateBytesPerParameter(m_scenario), true);
    m_flops.adapters += 2 * rows * count;
    keep(product.matrices * rows * narrow * m_elementBytes, Redo::Product);

    // The wide results are added to those of the frozen product, which reads them once more.
    const auto step = [&](Role role, Matmul shape, bool isAdded = false) {
        shape.batch = product.matrices;
        shape.splitsDepth = true;
        shape.extraBytes = isAdded ? shape.batch * shape.rows * shape.columns * m_elementBytes : 0;
        return Step{{"LoRA adapter", Kind::Gemm, role, shape}, Redo::Product};
    };
    addForward(step(Role::Forward, {rows, narrow, product.inputs}));
    addForward(step(Role::Forward, {rows, product.outputs, rank}, true));
    m_backwardReversed.insert(m_backwardReversed.end(),
                              {step(Role::WeightGradient, {product.inputs, narrow, rows}),
                               step(Role::InputGradient, {rows, product.inputs, narrow}, true),
                               step(Role::WeightGradient, {rank, product.outputs, rows}),
                               step(Role::InputGradient, {rows, rank, product.outputs})});
}

Steps LayerBuilder::backwardOf(const Linear& product, double rows) const
{
    const Stack& stack = m_scenario.stack;
    const bool sequenceParallel = m_context.layout.sequenceParallel;
    const auto besideOtherHalf = [&](Step step) {
        step.kernelsBeside = stack.overlapTensorBackward && trainsWeights() ? 1 : 0;
        step.besideOtherHalf = true;
        return step;
    };

    Steps steps;
    if (usesFp8() && product.isBulk) {
        steps.push_back({{"Cast to fp8", Kind::OtherCompute, Role::Backward,
                          MemoryBound{castBytes(stack) * product.matrices * rows * product.outputs}}});
    }
    const Step inputGradient = productStep(product, Role::InputGradient, {rows, product.inputs, product.outputs});
    if (product.split == Split::ColumnParallel) {
        if (sequenceParallel && !stack.keepsGatheredInputs)
            steps.push_back(
                besideOtherHalf(tensorStep(product.name, Kind::AllGather, Role::WeightGradient, product.inputs)));
        steps.push_back(inputGradient);
        steps.push_back(
            besideOtherHalf(tensorStep(product.name, sequenceParallel ? Kind::ReduceScatter : Kind::AllReduce,
                                       Role::InputGradient, product.inputs)));
    } else if (product.split == Split::RowParallel) {
        std::ranges::copy(gatherThen(inputGradient, product.outputs), std::back_inserter(steps));
    } else {
        steps.push_back(inputGradient);
    }

    // The gradient is added to the sum over the micro-batches, by the product itself or by a kernel after it.
    const double weights = product.matrices * product.inputs * product.outputs;
    const double sumBytes = 2 * weights * stateBytesPerParameter(m_scenario).gradients;
    Matmul weightGradient{product.inputs, product.outputs, rows};
    weightGradient.extraBytes = stack.fusedAccumulation ? sumBytes - weights * m_elementBytes : 0;
    steps.push_back(productStep(product, Role::WeightGradient, weightGradient));
    if (!stack.fusedAccumulation)
        steps.push_back({{"Accumulate", Kind::OtherCompute, Role::WeightGradient,
                          MemoryBound{sumBytes + weights * m_elementBytes}}});
    return steps;
}

Step LayerBuilder::productStep(const Linear& product, Role role, Matmul shape) const
{
    shape.batch = product.matrices * product.busyShare;
    shape.rows /= product.busyShare;
    shape.splitsDepth = m_context.decodes;
    shape.fp8 = usesFp8() && product.isBulk;
    shape.isRouted = product.weights == ParameterClass::Expert;
    Step step{{product.name, Kind::Gemm, role, shape}, Redo::Product};
    step.operation.hostSeconds = (product.matrices - 1) * m_scenario.stack.hostSecondsPerExpert;
    return step;
}

Step LayerBuilder::tensorStep(std::string_view name, Kind kind, Role role, double width) const
{
    return {{name, kind, role, Collective{kind, tensorBytes(width), m_context.layout.tensorGroup}}};
}

bool LayerBuilder::runsInPieces() const
{
    return m_context.layout.sequenceParallel && m_scenario.stack.pipelineTensorTraffic;
}

/// In pieces, a device starts on the tokens that it has, and only the last to arrive are worked on after the gather.
Steps LayerBuilder::gatherThen(const Step& product, double width) const
{
    if (!m_context.layout.sequenceParallel)
        return {product};
    const Step gather = tensorStep(product.operation.name, Kind::AllGather, product.operation.role, width);
    if (!runsInPieces())
        return {gather, product};
    return {piece(gather, 1, 1), piece(product, 1 - 1 / tp()), piece(product, 1 / tp())};
}

/// In pieces, each is sent while the next is computed.
Steps LayerBuilder::thenSum(const Step& product, double width) const
{
    const Kind kind = m_context.layout.sequenceParallel ? Kind::ReduceScatter : Kind::AllReduce;
    const Step sum = tensorStep(product.operation.name, kind, product.operation.role, width);
    if (!runsInPieces())
        return {product, sum};
    const double one = 1 / tp();
    return {piece(product, one), piece(sum, 1 - one, 1), piece(product, 1 - one), piece(sum, one)};
}

void LayerBuilder::kernel(std::string_view name, Kind kind, const Work& forward, const Work& backward, Redo redo)
{
    addForward({{name, kind, Role::Forward, forward}, redo});
    m_backwardReversed.push_back({{name, kind, Role::Backward, backward}});
}

void LayerBuilder::elementwise(std::string_view name, double bytes, const Sweeps& sweeps, Redo redo)
{
    kernel(name, Kind::OtherCompute, MemoryBound{sweeps.forward * bytes, sweeps.kernels},
           MemoryBound{sweeps.backward * bytes, sweeps.kernels}, redo);
}

void LayerBuilder::exchange(std::string_view name, const Collective& collective)
{
    addForward({{name, collective.kind, Role::Forward, collective}});
    Collective opposite = collective;
    if (collective.kind != Kind::AllToAll)
        opposite.kind = collective.kind == Kind::AllGather ? Kind::ReduceScatter : Kind::AllGather;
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

void LayerBuilder::keep(double bytes, Redo madeBy)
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

double LayerBuilder::shareRedone(Redo redo) const
{
    if (m_context.recompute != Recompute::Selective)
        return m_context.recompute == Recompute::Full ? 1 : 0;
    const Stack& stack = m_scenario.stack;
    switch (redo) {
    case Redo::AttentionCore: return stack.selectiveRecomputesProducts && stack.flashAttention ? 0 : 1;
    case Redo::Elementwise: return stack.selectiveRecomputesElementwise ? 1 : 0;
    case Redo::Product: return stack.selectiveRecomputesProducts ? 0.5 : 0;
    case Redo::Never: break;
    }
    return 0;
}

/// Each gradient of a product costs as much as the product. Attention needs both of its own, frozen or not.
double LayerBuilder::flopsOfAllPasses() const
{
    if (m_context.learning != Learning::Unvisited)
        return (trainsWeights() ? 3 : 2) * m_flops.products + 3 * (m_flops.attention + m_flops.adapters);
    const double copies = m_context.decodes ? m_context.layout.contextGroup.ranks : 1;
    return m_flops.products / copies + m_flops.attention;
}

LayerProgram LayerBuilder::finish(double inputBytes) &&
{
    // Sequence parallelism gathers an input and a gradient for all the tokens.
    if (m_context.layout.sequenceParallel)
        m_program.workingBytes += 2 * tensorBytes(m_width);
    Steps backward;
    if (m_context.learning == Learning::Unvisited) {
        // Nothing is stored, and a kernel holds what it reads and what it writes.
        m_program.keptBytes = 0;
        m_program.workingBytes += inputBytes + 2 * m_widestBytes;
        m_program.workingLogitBytes += std::exchange(m_program.keptLogitBytes, 0);
    } else {
        backward = backwardPass(inputBytes);
    }
    if (m_scenario.stack.productsOnly) {
        for (Steps* steps : {&m_forward, &backward})
            std::erase_if(*steps, [](const Step& step) { return step.operation.kind == Kind::OtherCompute; });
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
        step.operation.share *= shareRedone(step.redo);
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
    addForward({{"Quantize", Kind::OtherCompute, Role::Forward, MemoryBound{2 * wholeBytes + packedBytes, 2}}});
    backward.insert(backward.begin(),
                    Step{{"Dequantize", Kind::OtherCompute, Role::Backward, MemoryBound{wholeBytes + packedBytes}}});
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
