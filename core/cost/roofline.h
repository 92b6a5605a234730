#pragma once

#include "core/cost/cost_model.h"

namespace shardscope {

/// Prices a kernel by its shape, and a transfer by the links that it crosses.
class Roofline final : public CostModel {
public:
    Roofline(const NodeGroup& nodes, Precision precision, const Stack& stack = {});

    Price priceOf(const Work& work) const override;
    double overlapSlowdown() const override { return m_nodes.device.overlapSlowdown; }
    double slowdownBeside(int multiprocessors) const override;

private:
    KernelPrice kernelPrice(double bytes, int kernels = 1) const;
    KernelPrice smallKernelPrice(const MemoryBound& traffic) const;
    KernelPrice streamingPrice(double bytes) const;
    KernelPrice matmulPrice(const Matmul& gemm) const;
    KernelPrice attentionPrice(const FusedAttention& attention) const;
    KernelPrice scanPrice(const Scan& scan) const;

    const NodeGroup& m_nodes;
    Precision m_precision;
    bool m_usesTf32;
    double m_oneShotSeconds;
    double m_clock;
    double m_smallKernelSeconds;
};

} // namespace shardscope
