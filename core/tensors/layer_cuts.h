#pragma once

#include "core/engine/memory.h"
#include "core/tensors/sharded_tensor.h"

namespace shardscope {

/// Where the copies of the tokens are on their way to the experts.
enum class Routed : std::uint8_t { Sorted, Arrived, Gathered };

/// How one stage's GPUs cut the tensors of a layer.
class LayerCuts {
public:
    /// It refers to `stage`.
    LayerCuts(const Stage& stage, int number, const Layout& layout);

    Cut tp;
    Cut cp;
    Cut dp;
    Cut expertTp;
    Cut ep;
    Cut expertDp;

    /// Those that one GPU has after dp and cp.
    double tokens() const { return m_tokens; }
    double elementBytes() const { return m_elementBytes; }
    bool isSequenceParallel() const { return m_layout.sequenceParallel; }

    /// The group that ZeRO divides a matrix's state between, and the copies of that group.
    Cut shardsOf(const WeightMatrix& matrix) const;
    Cut copiesOf(const WeightMatrix& matrix) const;
    /// The group that cuts the matrix itself.
    Cut slicesOf(const WeightMatrix& matrix) const { return matrix.isRouted ? expertTp : tp; }
    ParameterClass classOf(const WeightMatrix& matrix) const;
    bool isSharded(const WeightMatrix& matrix, MemoryUse use) const;

    ShardedTensor tensor(std::string name, TensorSide rows, TensorSide columns, Cuts summands = {}) const;
    /// The activations between blocks.
    ShardedTensor residual(std::string name, double width) const;
    /// The copies of the tokens that go through that expert matrix.
    TensorSide routedRows(const WeightMatrix& matrix, Routed where) const;

    // As the GEMM takes and leaves them.
    ShardedTensor inputOf(const WeightMatrix& matrix) const;
    ShardedTensor outputOf(const WeightMatrix& matrix) const;
    ShardedTensor outputGradientOf(const WeightMatrix& matrix) const;
    ShardedTensor inputGradientOf(const WeightMatrix& matrix) const;
    ShardedTensor weightGradientOf(const WeightMatrix& matrix) const;

    /// The matrix's weights, gradients or optimizer state, before ZeRO or after it.
    ShardedTensor stateOf(const WeightMatrix& matrix, MemoryUse use, bool inShards) const;
    /// Its input, as it is kept for the backward pass.
    ShardedTensor keptOf(const WeightMatrix& matrix) const;

private:
    TensorSide rowsOf(const WeightMatrix& matrix) const;
    TensorSide inputsOf(const WeightMatrix& matrix) const;
    TensorSide outputsOf(const WeightMatrix& matrix) const;

    const Stage& m_stage;
    int m_number;
    Layout m_layout;
    double m_tokens;
    double m_elementBytes;
};

/// With its rows cut once more.
ShardedTensor withRowsCut(ShardedTensor tensor, Cut cut);
/// Once the GPUs of that group have added up their terms.
ShardedTensor summedOver(ShardedTensor tensor, Cut group);

} // namespace shardscope
