#pragma once

#include "core/tensors/layer_cuts.h"
#include "core/tensors/sharding.h"

namespace shardscope {

/// Says what the engine's operations of one layer do to its tensors.
class LayerSteps {
public:
    /// It refers to both. `width` is that of the activations between layers.
    LayerSteps(const LayerCuts& cuts, std::span<const WeightMatrix> matrices, double width)
        : m_cuts(cuts), m_matrices(matrices), m_width(width)
    {
    }

    /// Of one pass through the layer, with times from the start of the step. The forward pass must come first.
    std::vector<ShardingStep> stepsOf(std::span<const TimedOperation> operations);

private:
    int matrixNamed(std::string_view name) const;
    /// These say whether the operation is theirs to describe.
    bool describeProduct(ShardingStep& step) const;
    bool describeTensorTraffic(ShardingStep& step) const;
    bool describeExpertTraffic(ShardingStep& step) const;
    void describeRingSend(ShardingStep& step);
    void describeOtherTraffic(ShardingStep& step);
    /// Those in between take what the step before left, and leave what the one after takes.
    void describeKernels(std::span<ShardingStep> steps, const std::string& name) const;
    void describeRun(std::span<ShardingStep> run, const ShardedTensor& from, const ShardedTensor& to) const;
    ShardingStep redone(const ShardingStep& step);

    const LayerCuts& m_cuts;
    std::span<const WeightMatrix> m_matrices;
    double m_width;
    std::vector<ShardingStep> m_forward;
    std::size_t m_redoneUpTo = 0;
    int m_ringSends = 0;
    bool m_isByHeads = false; ///< between the two all-to-alls of context parallelism
};

} // namespace shardscope
