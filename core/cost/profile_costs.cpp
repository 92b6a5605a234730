#include "core/cost/profile_costs.h"

#include "core/base/ranges.h"

#include <stdexcept>

namespace shardscope {

namespace {

double secondsIn(const ProfileCell& cell, const Measured& measured)
{
    if (measured.figure == Measured::Figure::Layer)
        return cell.layerSeconds[measured.row];
    return measured.figure == Measured::Figure::Gap ? cell.gapSeconds : cell.dataLoadingSeconds;
}

} // namespace

std::vector<ProfilePiece> piecesFor(const Scenario& scenario, const Layout& layout)
{
    std::vector<ProfilePiece> pieces =
        piecesOf(scenario.model.profiles, scenario.cluster.groups[layout.nodeGroup].device.name,
                 layout.tensorGroup.ranks, layout.microBatch);
    if (pieces.empty())
        throw std::logic_error("a valid scenario has a profile for every layout");
    return pieces;
}

Price ProfileCosts::priceOf(const Work& work) const
{
    if (const auto* step = std::get_if<OptimizerStep>(&work))
        return StatedPrice{step->shareOfModel * m_pieces.front().cell->optimizerSeconds};
    // What a run waited for is already in its measurements.
    if (std::holds_alternative<Idle>(work))
        return StatedPrice{};
    if (const auto* measured = std::get_if<Measured>(&work)) {
        double seconds =
            sumOf(m_pieces, [&](const ProfilePiece& piece) { return piece.count * secondsIn(*piece.cell, *measured); });
        return StatedPrice{measured->share * seconds};
    }
    return m_unmeasured.priceOf(work);
}

} // namespace shardscope
