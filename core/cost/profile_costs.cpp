#include "core/cost/profile_costs.h"

#include <stdexcept>

namespace shardscope {

const ProfileCell& cellFor(const Scenario& scenario, const Layout& layout)
{
    const ProfileCell* cell = findCell(scenario.model.profiles, scenario.cluster.groups[layout.nodeGroup].device.name,
                                       layout.tensorGroup.ranks, layout.microBatch);
    if (cell == nullptr)
        throw std::logic_error("a valid scenario has a profile for every layout");
    return *cell;
}

double ProfileCosts::seconds(const Work& work) const
{
    if (const auto* step = std::get_if<OptimizerStep>(&work))
        return step->shareOfModel * m_cell.optimizerSeconds;
    // What a run waited for is already in its measurements.
    if (std::holds_alternative<Idle>(work))
        return 0;
    if (const auto* measured = std::get_if<Measured>(&work)) {
        switch (measured->figure) {
        case Measured::Figure::Layer: return measured->share * m_cell.layerSeconds[measured->row];
        case Measured::Figure::Gap: return measured->share * m_cell.gapSeconds;
        case Measured::Figure::DataLoading: return measured->share * m_cell.dataLoadingSeconds;
        }
    }
    return m_unmeasured.seconds(work);
}

} // namespace shardscope
