#include "core/tensors/layer_steps.h"

#include <fmt/format.h>

#include <ranges>

namespace shardscope {
namespace {

/// Without the waits, and with the pieces of an operation that overlaps its own traffic put together again.
std::vector<ShardingStep> bareStepsOf(std::span<const TimedOperation> operations)
{
    std::vector<ShardingStep> steps;
    for (const auto& [operation, time] : operations) {
        if (std::holds_alternative<Idle>(operation.work))
            continue;
        const auto* collective = std::get_if<Collective>(&operation.work);
        const auto* send = std::get_if<Send>(&operation.work);
        ShardingStep step{std::string(operation.name), operation.kind, operation.role, time};
        step.bytes = collective != nullptr ? collective->bytes : send != nullptr ? send->bytes : 0;
        const auto recent = steps | std::views::reverse | std::views::take(2);
        const auto earlier = std::ranges::find_if(recent, [&](const ShardingStep& other) {
            return std::tie(other.name, other.kind, other.role) == std::tie(step.name, step.kind, step.role);
        });
        if (operation.share < 1 && earlier != recent.end())
            earlier->time.end = time.end;
        else
            steps.push_back(std::move(step));
    }
    return steps;
}

bool isKernel(const ShardingStep& step)
{
    return isCompute(step.kind) && !step.multiplies;
}

/// It makes a tensor of another shape.
bool reshapes(const ShardingStep& step)
{
    return step.kind == TimeCategory::Attention || step.name == "Activation" || step.name == "Sort by expert" ||
           step.name == "Weigh experts";
}

std::string sentenceOfProduct(const WeightMatrix& matrix, const Cut& slices, Role role)
{
    if (role == Role::WeightGradient)
        return "Each GPU works out the gradient of the weights that it computes with, from its own tokens alone.";
    const std::string whose = matrix.isRouted ? "Each GPU has only its own experts, and only their tokens. " : "";
    if (slices.parts == 1 || matrix.cut == Split::None)
        return whose + (role == Role::Forward
                            ? "The matrix is not cut, so each GPU multiplies its own tokens by all of it."
                            : "Each GPU multiplies the gradient of its own tokens by the whole matrix, transposed.");
    if (role != Role::Forward)
        return whose +
               (matrix.cut == Split::RowParallel
                    ? "Going back, each GPU gets the gradient of just the input columns that it had."
                    : "Going back, each GPU's slice of the matrix gives only one term of the input's gradient.");
    return whose + (matrix.cut == Split::ColumnParallel
                        ? "tp cuts this matrix into columns. Each GPU multiplies the same input by its own columns, "
                          "and gets those columns of the output."
                        : "tp cuts this matrix into rows, to match the input's columns. Each GPU gets an output of "
                          "full size, but that is only one term of a sum.");
}

std::string sentenceOfTraffic(const ShardingStep& step)
{
    const std::string group = fmt::format("The {} GPUs of a {} group", step.group.parts, step.group.by);
    switch (step.kind) {
    case TimeCategory::AllReduce: return group + " add up their terms, and each gets the whole sum.";
    case TimeCategory::ReduceScatter: return group + " add up their terms, and each keeps its own rows of the sum.";
    case TimeCategory::AllGather: return group + " send each other their parts, so that each has them all.";
    default: return group + " trade parts, each with every other.";
    }
}

void setTraffic(ShardingStep& step, const Cut& group, ShardedTensor before, ShardedTensor after)
{
    // The engine's bytes are those of the larger of the two.
    before.valueBytes = after.valueBytes = step.bytes / std::max(before.ownValues(), after.ownValues());
    step.group = group;
    step.inputs = {std::move(before)};
    step.output = std::move(after);
    step.sentence = sentenceOfTraffic(step);
}

/// `whole` is as the GPUs have it once it is gathered, or before it is summed.
void setGatherOrSum(ShardingStep& step, const Cut& group, ShardedTensor whole)
{
    if (step.kind == TimeCategory::AllGather) {
        setTraffic(step, group, withRowsCut(whole, group), whole);
        return;
    }
    whole.summands = {group};
    const ShardedTensor sum = summedOver(whole, group);
    setTraffic(step, group, whole, step.kind == TimeCategory::ReduceScatter ? withRowsCut(sum, group) : sum);
}

ShardedTensor renamed(ShardedTensor tensor, std::string name)
{
    tensor.name = std::move(name);
    return tensor;
}

} // namespace

int LayerSteps::matrixNamed(std::string_view name) const
{
    const auto found = std::ranges::find(m_matrices, name, &WeightMatrix::name);
    return found == m_matrices.end() ? noMatrix : static_cast<int>(found - m_matrices.begin());
}

bool LayerSteps::describeProduct(ShardingStep& step) const
{
    if (step.kind != TimeCategory::Gemm || matrixNamed(step.name) == noMatrix)
        return false;
    step.matrix = matrixNamed(step.name);
    const WeightMatrix& matrix = m_matrices[step.matrix];
    const ShardedTensor weights = m_cuts.stateOf(matrix, MemoryUse::Weights, false);
    if (step.role == Role::Forward) {
        step.inputs = {m_cuts.inputOf(matrix), weights};
        step.output = m_cuts.outputOf(matrix);
    } else if (step.role == Role::InputGradient) {
        step.inputs = {m_cuts.outputGradientOf(matrix), transposed(weights)};
        step.output = m_cuts.inputGradientOf(matrix);
    } else {
        step.inputs = {transposed(m_cuts.inputOf(matrix)), m_cuts.outputGradientOf(matrix)};
        step.output = m_cuts.weightGradientOf(matrix);
    }
    step.multiplies = true;
    step.sentence = sentenceOfProduct(matrix, m_cuts.slicesOf(matrix), step.role);
    return true;
}

bool LayerSteps::describeTensorTraffic(ShardingStep& step) const
{
    const int index = matrixNamed(step.name);
    if (index == noMatrix || m_matrices[index].cut == Split::None)
        return false;
    step.matrix = index;
    const WeightMatrix& matrix = m_matrices[index];
    const bool gathers = step.kind == TimeCategory::AllGather;
    if (step.role == Role::InputGradient)
        setGatherOrSum(step, m_cuts.tp, gathers ? m_cuts.outputGradientOf(matrix) : m_cuts.inputGradientOf(matrix));
    else
        setGatherOrSum(step, m_cuts.tp, gathers ? m_cuts.inputOf(matrix) : m_cuts.outputOf(matrix));
    if (gathers)
        step.sentence = "Under sequence parallelism each GPU has only its own tokens, but its slice of the matrix is "
                        "for all of them. " +
                        step.sentence;
    return true;
}

bool LayerSteps::describeExpertTraffic(ShardingStep& step) const
{
    const std::vector<WeightMatrix> routed = filtered(m_matrices, &WeightMatrix::isRouted);
    const bool dispatches = step.name == "Dispatch";
    if (routed.empty() || (!dispatches && step.name != "Combine"))
        return false;
    const double width =
        dispatches ? m_cuts.inputOf(routed.front()).columns.size : m_cuts.outputOf(routed.back()).columns.size;
    const auto at = [&](Routed where) {
        return m_cuts.tensor(step.role == Role::Forward ? "Routed tokens" : "Their gradients",
                             m_cuts.routedRows(routed.front(), where), {width});
    };
    if (step.kind == TimeCategory::AllGather) {
        setTraffic(step, m_cuts.expertTp, at(Routed::Arrived), at(Routed::Gathered));
    } else if (step.kind == TimeCategory::ReduceScatter) {
        ShardedTensor terms = at(Routed::Gathered);
        terms.summands = {m_cuts.expertTp};
        setTraffic(step, m_cuts.expertTp, terms, at(Routed::Arrived));
    } else if (dispatches == (step.role == Role::Forward)) {
        setTraffic(step, m_cuts.ep, at(Routed::Sorted), at(Routed::Arrived));
        step.sentence = "The experts stay put. Each GPU sends every token to the GPUs that have its experts, and so "
                        "gets some from each of the others.";
    } else {
        setTraffic(step, m_cuts.ep, at(Routed::Arrived), at(Routed::Sorted));
        step.sentence = "What the experts have made of each token goes back to the GPU that the token came from.";
    }
    return true;
}

void LayerSteps::describeRingSend(ShardingStep& step)
{
    const auto after = [&](int sends) {
        Cut ring = m_cuts.cp;
        ring.shift = sends;
        return m_cuts.tensor(step.role == Role::Forward ? "Keys and values" : "Keys, values, gradients",
                             TensorSide::ofOwn(m_cuts.tokens(), {m_cuts.dp, ring}),
                             TensorSide::ofOwn(step.bytes / m_cuts.tokens() / m_cuts.elementBytes(), {m_cuts.tp}));
    };
    setTraffic(step, m_cuts.cp, after(m_ringSends), after(m_ringSends + 1));
    ++m_ringSends;
    step.isAside = true;
    step.sentence = "Each GPU has a part of the sequence, but its queries need the keys of the others too. So the keys "
                    "and values go round the cp ring, one GPU further each time.";
}

void LayerSteps::describeOtherTraffic(ShardingStep& step)
{
    const Cut& tp = m_cuts.tp;
    const Cut& cp = m_cuts.cp;
    const TensorSide tokens = TensorSide::ofOwn(m_cuts.tokens(), {m_cuts.dp, cp});
    const double width = step.bytes / m_cuts.tokens() / m_cuts.elementBytes();
    const std::string name = step.role == Role::Forward ? "Activations" : "Gradients";
    if (step.name == "Gather output") {
        setTraffic(step, tp, m_cuts.tensor(name, tokens, TensorSide::ofOwn(width / tp.parts, {tp})),
                   m_cuts.tensor(name, tokens, {width}));
    } else if (cp.parts == 1 || step.name == "Gather tokens") {
        setGatherOrSum(step, tp, m_cuts.tensor(name, tokens, {width}));
    } else if (const TensorSide sequences = TensorSide::ofOwn(m_cuts.tokens() * cp.parts, {m_cuts.dp});
               step.kind == TimeCategory::AllToAll) {
        const ShardedTensor byTokens = m_cuts.tensor(name, tokens, TensorSide::ofOwn(width, {tp}));
        const ShardedTensor byHeads = m_cuts.tensor(name, sequences, TensorSide::ofOwn(width / cp.parts, {tp, cp}));
        m_isByHeads = !m_isByHeads;
        setTraffic(step, cp, m_isByHeads ? byTokens : byHeads, m_isByHeads ? byHeads : byTokens);
        step.sentence = m_isByHeads ? "Attention needs whole sequences. Each GPU trades its tokens of all heads for "
                                      "all tokens of a few heads."
                                    : "Each GPU trades its heads back for its own tokens.";
    } else {
        setGatherOrSum(step, cp,
                       m_cuts.tensor("Keys and values", sequences, TensorSide::ofOwn(width / cp.parts, {tp})));
        step.isAside = true;
    }
}

void LayerSteps::describeRun(std::span<ShardingStep> run, const ShardedTensor& from, const ShardedTensor& to) const
{
    const auto isOwn = [](const ShardingStep& step) { return isKernel(step) && !step.isAside; };
    const bool hasReshaper =
        std::ranges::any_of(run, [&](const ShardingStep& step) { return isOwn(step) && reshapes(step); });
    bool isBefore = true;
    for (ShardingStep& step : run | std::views::filter(isOwn)) {
        const bool attends = step.kind == TimeCategory::Attention;
        step.inputs = {isBefore || attends ? from : to};
        isBefore = isBefore && hasReshaper && !reshapes(step);
        step.output = isBefore ? from : to;
        step.sentence = !attends ? "Each GPU works on the part that it holds. Nothing is sent."
                        : m_ringSends > 0
                            ? "Each GPU's queries attend to the keys and values that are with it in this round."
                            : "Each GPU works out attention for its own heads. Heads do not depend on each other.";
    }
}

void LayerSteps::describeKernels(std::span<ShardingStep> steps, const std::string& name) const
{
    const auto isLandmark = [](const ShardingStep& step) { return !isKernel(step) && !step.isAside; };
    ShardedTensor from = m_cuts.residual(name, m_width);
    for (auto first = steps.begin(); first != steps.end();) {
        const auto next = std::find_if(first, steps.end(), isLandmark);
        describeRun({first, next}, renamed(from, name),
                    next != steps.end() ? renamed(next->inputs.front(), name) : m_cuts.residual(name, m_width));
        if (next == steps.end())
            break;
        from = next->output;
        first = next + 1;
    }
}

ShardingStep LayerSteps::redone(const ShardingStep& step)
{
    const auto isSame = [&](const ShardingStep& other) { return other.name == step.name && other.kind == step.kind; };
    const auto found =
        std::find_if(m_forward.begin() + static_cast<std::ptrdiff_t>(m_redoneUpTo), m_forward.end(), isSame);
    m_redoneUpTo = found != m_forward.end() ? found - m_forward.begin() + 1 : m_redoneUpTo;
    ShardingStep again = m_forward[std::max<std::size_t>(m_redoneUpTo, 1) - 1];
    again.role = Role::Recompute;
    again.time = step.time;
    again.isAside = true;
    again.sentence = "The result was not kept, so this is done again. " + again.sentence;
    return again;
}

std::vector<ShardingStep> LayerSteps::stepsOf(std::span<const TimedOperation> operations)
{
    m_ringSends = 0;
    std::vector<ShardingStep> steps = bareStepsOf(operations);
    for (ShardingStep& step : steps) {
        step.isAside = step.role == Role::WeightGradient;
        if (step.role == Role::Recompute) {
            step = redone(step);
        } else if (step.kind == TimeCategory::SendRecv) {
            describeRingSend(step);
        } else if (isTransfer(step.kind)) {
            if (!describeTensorTraffic(step) && !describeExpertTraffic(step))
                describeOtherTraffic(step);
        } else {
            describeProduct(step);
        }
    }
    const bool isForward = m_forward.empty();
    describeKernels(steps, isForward ? "Activations" : "Gradients");
    // Kernels that only add a weight gradient to its sum, or work out an adapter's, have nothing to show.
    std::erase_if(steps, [](const ShardingStep& step) { return step.inputs.empty(); });
    if (isForward)
        m_forward = steps;
    return steps;
}

} // namespace shardscope
