#pragma once

#include "core/cost/roofline.h"

namespace shardscope {

/// Prices as MAD-Max does (Hsia et al., arXiv 2310.02784): a size over one rate, whatever the shape or the group.
class FlatRates final : public CostModel {
public:
    FlatRates(const NodeGroup& nodes, Precision precision, bool usesTf32)
        : m_nodes(nodes), m_precision(widePrecisionOf(precision)), m_usesTf32(usesTf32), m_others(nodes, precision)
    {
    }

    Price priceOf(const Work& work) const override;

private:
    KernelPrice kernelPrice(double bytes, double flops = 0, std::optional<Precision> cast = {}) const;
    TransferPrice transferPrice(const Collective& collective) const;

    const NodeGroup& m_nodes;
    Precision m_precision;
    bool m_usesTf32;
    Roofline m_others; ///< for the host, which that tool does not have
};

} // namespace shardscope
