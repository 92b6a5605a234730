#pragma once

#include "core/cost/cost_model.h"

namespace shardscope {

/// A kernel takes its launch plus the longer of its arithmetic and its memory traffic.
class Roofline final : public CostModel {
public:
    Roofline(const NodeGroup& nodes, Precision precision) : m_nodes(nodes), m_precision(precision) {}

    double seconds(const Work& work) const override;
    double overlapSlowdown() const override { return m_nodes.device.overlapSlowdown; }

private:
    double kernelSeconds(double arithmeticSeconds, double bytes, int kernels = 1) const;
    double matmulSeconds(const Matmul& product) const;
    double attentionSeconds(const FusedAttention& attention) const;

    /// The rate of everything but fp8 products.
    double sustainedFlopsPerS() const;

    const NodeGroup& m_nodes;
    Precision m_precision;
};

} // namespace shardscope
