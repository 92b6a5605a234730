#pragma once

#include "core/cost/roofline.h"

namespace shardscope {

/// The cells that this layout's micro-batch is run as. The scenario must be valid and its model profiled.
std::vector<ProfilePiece> piecesFor(const Scenario& scenario, const Layout& layout);

/// Reads times from measured layer profiles. What a profile does not hold, the traffic between replicas and between
/// stages, is left to the roofline.
class ProfileCosts final : public CostModel {
public:
    ProfileCosts(std::vector<ProfilePiece> pieces, const NodeGroup& nodes, Precision precision)
        : m_pieces(std::move(pieces)), m_unmeasured(nodes, precision)
    {
    }

    Price priceOf(const Work& work) const override;

private:
    std::vector<ProfilePiece> m_pieces;
    Roofline m_unmeasured;
};

} // namespace shardscope
