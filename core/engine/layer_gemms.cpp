// The part of LayerBuilder that lowers a weight matrix: its formats, its adapter, its gradients and its tp traffic.
#include "core/engine/layer_builder.h"

#include <cmath>

namespace shardscope {

namespace {

using Step = LayerBuilder::Step;
using Steps = LayerBuilder::Steps;

constexpr double tileSideValues = 128;

/// A cast with one scale reads 16 bits and writes the value twice, once transposed. Fused into the kernel before it,
/// only the transposition is left.
Step castStep(const Stack& stack, Precision format, Role role, double values)
{
    const PrecisionTraits& traits = traitsOf(format);
    // A server casts only the rows, with scales that it knows beforehand.
    const double bytesEach =
        (stack.fusedElementwise ? 2 : 4) + (stack.isServer ? 0 : traits.extraCastBytes) + stack.amaxBytes;
    return {{traits.isFp4() ? "Cast to fp4" : "Cast to fp8", TimeCategory::OtherCompute, role,
             MemoryBound{bytesEach * values}}};
}

Step piece(Step step, double share, int kernelsBeside = 0)
{
    step.operation.share = share;
    step.kernelsBeside = kernelsBeside;
    return step;
}

/// The branches of a GEMM that have an adapter.
struct Adapted {
    double branches = 0;
    double outputs = 0;
};

Adapted adaptedPartOf(const Linear& gemm, const Workload& workload)
{
    using enum LoraTarget;
    Adapted adapted;
    const auto add = [&](bool isAdapted, double outputs) {
        adapted.branches += isAdapted && outputs > 0 ? 1 : 0;
        adapted.outputs += isAdapted ? outputs : 0;
    };
    if (gemm.part == WeightPart::MixerOutput) {
        add(workload.adapts(Output), gemm.outputs);
    } else if (gemm.part != WeightPart::MixerInput) {
        add(workload.adapts(gemm.isDown ? Down : Up), gemm.outputs / gemm.branches);
        add(workload.adapts(Gate), gemm.outputs - gemm.outputs / gemm.branches);
    } else {
        // Where a mixer has no keys and values of the usual kind, its projections count as the queries'.
        add(workload.adapts(Query), gemm.outputs - gemm.keyOutputs - gemm.valueOutputs);
        add(workload.adapts(Key), gemm.keyOutputs);
        add(workload.adapts(Value), gemm.valueOutputs);
    }
    return adapted;
}

/// A GEMM beside another block's leaves the traffic to that one, and the experts' is part of their exchange.
Split cutOf(const Linear& gemm)
{
    if (gemm.weights == ParameterClass::Expert)
        return gemm.isDown ? Split::RowParallel : Split::ColumnParallel;
    if (gemm.split != Split::None || gemm.rows > 0 || gemm.matrices > 1)
        return gemm.split;
    return gemm.sharesInput                       ? Split::ColumnParallel
           : gemm.part == WeightPart::MixerOutput ? Split::RowParallel
                                                  : Split::None;
}

/// Five Newton-Schulz iterations, each of two products with the whole matrix and one of its smaller square.
double muonFlopsOf(double rows, double columns)
{
    constexpr double iterations = 5;
    const double side = std::min(rows, columns);
    return iterations * side * side * (4 * std::max(rows, columns) + 2 * side);
}

} // namespace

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

/// Inference multiplies weights as they are where the device can. Every other format is widened inside the kernel.
std::optional<Precision> LayerBuilder::castOf(const Linear& gemm) const
{
    if (!gemm.isBulk)
        return std::nullopt;
    if (casts())
        return m_scenario.workload.precision;
    const Device& device = m_scenario.cluster.groups[m_context.layout.nodeGroup].device;
    return infers() ? precisionServedIn(storageOf(gemm).format, device, m_scenario.stack) : std::nullopt;
}

/// Corrects the weights' bytes, which addParameters has counted in the workload's precision.
double LayerBuilder::addStoredWeights(const Linear& gemm)
{
    double moreBytesEach = 0;
    const double count = gemm.matrices * gemm.inputs * gemm.outputs;
    const ParameterClass owner = ownerOf(gemm.weights);
    if (const double bytesEach = storageOf(gemm).bytesEach; bytesEach > 0) {
        moreBytesEach = bytesEach - m_elementBytes;
        m_program.stored[owner] += (bytesEach / m_elementBytes - 1) * count;
    } else if (const std::optional<Precision> cast = castOf(gemm)) {
        // Training keeps the cast weights and their transpose, and the 16-bit ones too unless it gathers the cast ones.
        const double castBytes = traitsOf(*cast).operandBytes;
        const bool gathersCast = execution().fp8ParamGather;
        moreBytesEach = (infers() ? 1 : 2) * castBytes - (infers() || gathersCast ? m_elementBytes : 0);
        const double saved = gathersCast ? (1 - castBytes / m_elementBytes) * count : 0;
        m_program.stored[owner] -= saved;
        m_program.regathered[owner] -= trainsWeights() ? saved : 0;
    }
    m_program.state[owner].weights += moreBytesEach * count;
    return moreBytesEach;
}

/// Muon needs the whole matrix, so the devices that share one each repeat the work.
double LayerBuilder::addMuon(const Linear& gemm)
{
    if (!traitsOf(m_scenario.workload.optimizer).orthogonalizes || !gemm.isBulk || !trainsWeights())
        return 0;
    const ParameterClass owner = ownerOf(gemm.weights);
    const bool isRouted = gemm.weights == ParameterClass::Expert;
    const double parts = isRouted ? m_context.layout.expertTensorGroup.ranks : gemm.split != Split::None ? tp() : 1;
    const bool cutsInputs = isRouted ? gemm.isDown : gemm.split == Split::RowParallel;
    m_program.muonFlops[owner] +=
        gemm.matrices * muonFlopsOf(gemm.inputs * (cutsInputs ? parts : 1), gemm.outputs * (cutsInputs ? 1 : parts));
    m_program.state[owner].optimizer -= gemm.matrices * gemm.inputs * gemm.outputs * momentBytesOf(m_scenario.workload);
    return -momentBytesOf(m_scenario.workload);
}

/// bitsandbytes and the like write the whole matrix out in the workload's precision before each use.
Steps LayerBuilder::dequantizing(const Linear& gemm, Role role) const
{
    const double bytesEach = storageOf(gemm).bytesEach;
    if (m_scenario.stack.dequantizeBytes == 0 || bytesEach == 0 || bytesEach >= m_elementBytes || castOf(gemm))
        return {};
    const double weights = gemm.matrices * gemm.busyShare * gemm.inputs * gemm.outputs;
    Step step{{"Dequantize weights", TimeCategory::OtherCompute, role,
               MemoryBound{m_scenario.stack.dequantizeBytes * weights, static_cast<int>(gemm.branches)}},
              RecomputeGroup::Gemm};
    return {step};
}

void LayerBuilder::linear(const Linear& gemm)
{
    const double rows = gemm.rows > 0 ? gemm.rows : m_tokens;
    const std::optional<Precision> cast = castOf(gemm);
    const double valueBytes = cast ? traitsOf(*cast).operandBytes : m_elementBytes;
    const bool gathers = gemm.split == Split::ColumnParallel && m_context.layout.sequenceParallel;
    const double inputValues =
        gemm.matrices * rows * gemm.inputs / (gathers && !m_scenario.stack.keepsGatheredInputs ? tp() : 1);
    // Only a weight gradient needs the input.
    const bool adapts = addAdapter(gemm, rows);
    const double keptBefore = m_program.keptBytes;
    if ((trainsWeights() || adapts) && !gemm.sharesInput)
        keep(inputValues * valueBytes, gemm.inputMadeBy);
    else
        use(inputValues * valueBytes);
    if (cast)
        addForward(castStep(m_scenario.stack, *cast, Role::Forward, inputValues));
    StateBytes each = trainsWeights() ? stateBytesPerParameter(m_scenario) : StateBytes{m_elementBytes};
    each.weights += addStoredWeights(gemm);
    each.optimizer += addMuon(gemm);
    m_program.matrices.push_back({gemm.name, gemm.inputs, gemm.outputs, rows, gemm.matrices, cutOf(gemm),
                                  gemm.weights == ParameterClass::Expert, each, m_program.keptBytes - keptBefore});
    for (const Step& step : dequantizing(gemm, Role::Forward))
        addForward(step);

    // The input is cast before it is gathered.
    const double gatheredWidth = gemm.inputs * valueBytes / m_elementBytes;
    const Step multiply = gemmStep(gemm, Role::Forward, {rows, gemm.outputs, gemm.inputs});
    for (const Step& step : gemm.split == Split::ColumnParallel ? gatherThen(multiply, gatheredWidth)
                            : gemm.split == Split::RowParallel  ? thenSum(multiply, gemm.outputs)
                                                                : Steps{multiply})
        addForward(step);
    addBackward(backwardOf(gemm, rows));
}

/// Two thin GEMMs beside the frozen one, each with both of its gradients (Hu et al., arXiv 2106.09685).
bool LayerBuilder::addAdapter(const Linear& gemm, double rows)
{
    if (m_context.trainability != Trainability::Adapted || !gemm.isBulk)
        return false;
    const auto [branches, outputs] = adaptedPartOf(gemm, m_scenario.workload);
    if (branches == 0)
        return false;
    const double rank = m_scenario.workload.loraRank;
    const double narrow = rank * branches;
    const double count = gemm.matrices * (narrow * gemm.inputs + rank * outputs);
    addState(count, gemm.weights, stateBytesPerParameter(m_scenario), true);
    m_flops.adapters += 2 * rows * count;
    keep(gemm.matrices * rows * narrow * m_elementBytes, RecomputeGroup::Gemm);

    // The wide results are added to those of the frozen GEMM, which reads them once more.
    const auto step = [&](Role role, Matmul shape, bool isAdded = false) {
        shape.batch = gemm.matrices;
        shape.isThin = true;
        shape.extraBytes = isAdded ? shape.batch * shape.rows * shape.columns * m_elementBytes : 0;
        return Step{{"LoRA adapter", TimeCategory::Gemm, role, shape}, RecomputeGroup::Gemm};
    };
    addForward(step(Role::Forward, {rows, narrow, gemm.inputs}));
    addForward(step(Role::Forward, {rows, outputs, rank}, true));
    for (const Step& back :
         {step(Role::WeightGradient, {gemm.inputs, narrow, rows}),
          step(Role::InputGradient, {rows, gemm.inputs, narrow}, true),
          step(Role::WeightGradient, {rank, outputs, rows}), step(Role::InputGradient, {rows, rank, outputs})})
        addBackwardStep(back);
    return true;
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

    Steps steps = dequantizing(gemm, Role::InputGradient);
    if (const std::optional<Precision> cast = castOf(gemm))
        steps.push_back(castStep(stack, *cast, Role::Backward, gemm.matrices * rows * gemm.outputs));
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
    shape.isThin = m_decodes;
    shape.cast = castOf(gemm);
    shape.weightBytes = m_scenario.stack.dequantizeBytes > 0 && !shape.cast ? 0 : storageOf(gemm).bytesEach;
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

} // namespace shardscope
