#include "core/cost/cost_model.h"

#include "core/cost/flat_rates.h"
#include "core/cost/profile_costs.h"
#include "core/cost/roofline.h"

namespace shardscope {

std::unique_ptr<CostModel> costModelFor(const Scenario& scenario, const Layout& layout)
{
    const NodeGroup& nodes = scenario.cluster.groups[layout.nodeGroup];
    if (!scenario.model.profiles.empty())
        return std::make_unique<ProfileCosts>(piecesFor(scenario, layout), nodes, scenario.workload.precision);
    if (scenario.stack.flatRates)
        return std::make_unique<FlatRates>(nodes, scenario.workload.precision, scenario.stack.tf32);
    return std::make_unique<Roofline>(nodes, scenario.workload.precision, scenario.stack);
}

} // namespace shardscope
