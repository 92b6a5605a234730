#include "core/tensors/layer_cuts.h"

#include "core/plan/placement.h"

namespace shardscope {
namespace {

Cut spreadOver(Cut cut)
{
    cut.stride = Cut::everyPart;
    return cut;
}

/// Several matrices that each take their own columns of the input, as the groups of an attention's output do.
bool isBlockwise(const WeightMatrix& matrix)
{
    return !matrix.isRouted && matrix.count > 1;
}

} // namespace

LayerCuts::LayerCuts(const Stage& stage, int number, const Layout& layout)
    : m_stage(stage),
      m_number(number),
      m_layout(layout),
      m_tokens(1.0 * layout.microBatch * stage.scenario.workload.sequence / layout.contextGroup.ranks),
      m_elementBytes(bytesPerElement(stage.scenario.workload.precision))
{
    const int gpus = siteOf(stage.scenario.strategy, number).devices();
    const auto after = [](const Cut& inner, std::string_view by, int parts) {
        return Cut{by, inner.stride * inner.parts, std::max(1, parts)};
    };
    tp = {"tp", 1, layout.tensorGroup.ranks};
    cp = after(tp, "cp", layout.contextGroup.ranks);
    dp = after(cp, "dp", gpus / tp.parts / cp.parts);
    expertTp = {"tp", 1, layout.expertTensorGroup.ranks};
    ep = after(expertTp, "ep", layout.expertGroup.ranks);
    expertDp = after(ep, "dp", gpus / expertTp.parts / ep.parts);
}

ParameterClass LayerCuts::classOf(const WeightMatrix& matrix) const
{
    return m_layout.owner != ParameterClass::Common ? m_layout.owner
           : matrix.isRouted                        ? ParameterClass::Expert
                                                    : ParameterClass::Common;
}

Cut LayerCuts::shardsOf(const WeightMatrix& matrix) const
{
    return {"ZeRO", matrix.isRouted ? expertDp.stride : cp.stride,
            m_stage.placement.replicas[classOf(matrix)].sharding.ranks};
}

Cut LayerCuts::copiesOf(const WeightMatrix& matrix) const
{
    const Cut shards = shardsOf(matrix);
    return {cp.parts > 1 && !matrix.isRouted ? "dp and cp" : "dp", shards.stride * shards.parts,
            m_stage.placement.replicas[classOf(matrix)].copying.ranks};
}

bool LayerCuts::isSharded(const WeightMatrix& matrix, MemoryUse use) const
{
    const Zero from = use == MemoryUse::Weights     ? Zero::Weights
                      : use == MemoryUse::Gradients ? Zero::Gradients
                                                    : Zero::Optimizer;
    return m_stage.shards(from, classOf(matrix)) > 1;
}

ShardedTensor LayerCuts::tensor(std::string name, TensorSide rows, TensorSide columns, Cuts summands) const
{
    std::erase_if(summands, [](const Cut& cut) { return cut.parts == 1; });
    return {.name = std::move(name),
            .rows = std::move(rows),
            .columns = std::move(columns),
            .valueBytes = m_elementBytes,
            .summands = std::move(summands),
            .stage = m_number};
}

ShardedTensor LayerCuts::residual(std::string name, double width) const
{
    const ShardedTensor whole = tensor(std::move(name), TensorSide::ofOwn(m_tokens, {dp, cp}), {width});
    return isSequenceParallel() ? withRowsCut(whole, tp) : whole;
}

TensorSide LayerCuts::routedRows(const WeightMatrix& matrix, Routed where) const
{
    const double gathered = matrix.rows * matrix.count;
    if (where == Routed::Gathered)
        return TensorSide::ofOwn(gathered, {expertDp, spreadOver(ep), spreadOver(expertTp), ep});
    return TensorSide::ofOwn(gathered / expertTp.parts, where == Routed::Sorted
                                                            ? Cuts{expertDp, ep, expertTp}
                                                            : Cuts{expertDp, spreadOver(ep), expertTp, ep});
}

TensorSide LayerCuts::rowsOf(const WeightMatrix& matrix) const
{
    if (matrix.isRouted)
        return routedRows(matrix, Routed::Gathered);
    const bool takesOwnShare = matrix.cut == Split::None && matrix.rows * tp.parts == m_tokens;
    return TensorSide::ofOwn(matrix.rows, takesOwnShare ? Cuts{dp, cp, tp} : Cuts{dp, cp});
}

TensorSide LayerCuts::inputsOf(const WeightMatrix& matrix) const
{
    if (isBlockwise(matrix))
        return TensorSide::ofOwn(matrix.count * matrix.inputs, {tp});
    return TensorSide::ofOwn(matrix.inputs, matrix.cut == Split::RowParallel ? Cuts{slicesOf(matrix)} : Cuts());
}

TensorSide LayerCuts::outputsOf(const WeightMatrix& matrix) const
{
    if (isBlockwise(matrix))
        return TensorSide::ofOwn(matrix.count * matrix.outputs, {tp});
    return TensorSide::ofOwn(matrix.outputs, matrix.cut == Split::ColumnParallel ? Cuts{slicesOf(matrix)} : Cuts());
}

ShardedTensor LayerCuts::inputOf(const WeightMatrix& matrix) const
{
    return tensor("Input", rowsOf(matrix), inputsOf(matrix));
}

ShardedTensor LayerCuts::outputOf(const WeightMatrix& matrix) const
{
    return tensor("Output", rowsOf(matrix), outputsOf(matrix),
                  matrix.cut == Split::RowParallel ? Cuts{slicesOf(matrix)} : Cuts());
}

ShardedTensor LayerCuts::outputGradientOf(const WeightMatrix& matrix) const
{
    return tensor("Output's gradient", rowsOf(matrix), outputsOf(matrix));
}

ShardedTensor LayerCuts::inputGradientOf(const WeightMatrix& matrix) const
{
    return tensor("Input's gradient", rowsOf(matrix), inputsOf(matrix),
                  matrix.cut == Split::ColumnParallel ? Cuts{slicesOf(matrix)} : Cuts());
}

ShardedTensor LayerCuts::weightGradientOf(const WeightMatrix& matrix) const
{
    ShardedTensor gradient = stateOf(matrix, MemoryUse::Gradients, false);
    // Every GPU with other tokens has a term of its own.
    gradient.summands = TensorSide::ofOwn(1, matrix.isRouted ? Cuts{expertDp} : rowsOf(matrix).cuts).cuts;
    return gradient;
}

ShardedTensor LayerCuts::stateOf(const WeightMatrix& matrix, MemoryUse use, bool inShards) const
{
    Cuts rowCuts = matrix.isRouted ? Cuts{ep} : isBlockwise(matrix) ? Cuts{tp} : Cuts();
    if (matrix.cut == Split::RowParallel)
        rowCuts.push_back(slicesOf(matrix));
    ShardedTensor state = tensor(use == MemoryUse::Optimizer ? "Optimizer state" : std::string(labelOf(use)),
                                 TensorSide::ofOwn(matrix.count * matrix.inputs, rowCuts),
                                 isBlockwise(matrix) ? TensorSide{matrix.outputs} : outputsOf(matrix));
    state.isStack = matrix.isRouted || isBlockwise(matrix);
    state.valueBytes = use == MemoryUse::Weights     ? matrix.bytesEach.weights
                       : use == MemoryUse::Gradients ? matrix.bytesEach.gradients
                                                     : matrix.bytesEach.optimizer;
    return inShards ? withRowsCut(state, shardsOf(matrix)) : state;
}

ShardedTensor LayerCuts::keptOf(const WeightMatrix& matrix) const
{
    const bool isGatheredAgain = matrix.cut == Split::ColumnParallel && !matrix.isRouted && isSequenceParallel() &&
                                 !m_stage.scenario.stack.keepsGatheredInputs;
    ShardedTensor kept = isGatheredAgain ? withRowsCut(inputOf(matrix), tp) : inputOf(matrix);
    kept.valueBytes = matrix.keptBytes / kept.ownValues();
    return kept;
}

ShardedTensor withRowsCut(ShardedTensor tensor, Cut cut)
{
    if (cut.parts > 1)
        tensor.rows.cuts.push_back(cut);
    return tensor;
}

ShardedTensor summedOver(ShardedTensor tensor, Cut group)
{
    std::erase(tensor.summands, group);
    return tensor;
}

} // namespace shardscope
