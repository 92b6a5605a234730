#include "core/cost/cost_model.h"

#include "core/cost/flat_rates.h"
#include "core/cost/profile_costs.h"
#include "core/cost/roofline.h"

namespace shardscope {

namespace {

/// A GPU whose clocks are all lower. Its links are as fast as any.
class SlowedCosts final : public CostModel {
public:
    SlowedCosts(std::unique_ptr<CostModel> usual, double slowdown) : m_usual(std::move(usual)), m_slowdown(slowdown) {}

    Price priceOf(const Work& work) const override
    {
        Price price = m_usual->priceOf(work);
        if (auto* kernel = std::get_if<KernelPrice>(&price)) {
            kernel->launchSeconds *= m_slowdown;
            kernel->sustainedClock /= m_slowdown;
            kernel->memoryEfficiency /= m_slowdown;
        } else if (auto* stated = std::get_if<StatedPrice>(&price);
                   stated != nullptr && !std::holds_alternative<Idle>(work)) {
            stated->statedSeconds *= m_slowdown;
        }
        return price;
    }

    double overlapSlowdown() const override { return m_usual->overlapSlowdown(); }
    double slowdownBeside(int multiprocessors) const override { return m_usual->slowdownBeside(multiprocessors); }

private:
    std::unique_ptr<CostModel> m_usual;
    double m_slowdown;
};

std::unique_ptr<CostModel> usualCostModelFor(const Scenario& scenario, const Layout& layout)
{
    const NodeGroup& nodes = scenario.cluster.groups[layout.nodeGroup];
    if (!scenario.model.profiles.empty())
        return std::make_unique<ProfileCosts>(piecesFor(scenario, layout), nodes, scenario.workload.precision);
    if (scenario.stack.flatRates)
        return std::make_unique<FlatRates>(nodes, scenario.workload.precision, scenario.stack.tf32);
    return std::make_unique<Roofline>(nodes, scenario.workload.precision, scenario.stack);
}

} // namespace

TransferTime CostModel::timeOfTransfer(const Work& work) const
{
    const Price price = priceOf(work);
    const auto* onLink = std::get_if<TransferPrice>(&price);
    return {secondsOf(price), onLink != nullptr ? onLink->wire : Wire::Peer};
}

std::unique_ptr<CostModel> costModelFor(const Scenario& scenario, const Layout& layout)
{
    std::unique_ptr<CostModel> usual = usualCostModelFor(scenario, layout);
    return layout.slowdown > 1 ? std::make_unique<SlowedCosts>(std::move(usual), layout.slowdown) : std::move(usual);
}

} // namespace shardscope
