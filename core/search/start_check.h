#pragma once

#include "core/engine/simulator.h"
#include "core/search/space.h"

#include <memory>

namespace shardscope {

class TrainerCheck;

/// Says which trainers can start one strategy after another. A trainer can if the strategy breaks none of its rules
/// and fits in memory under its stack, which may need more than the stack that the strategy was found with.
class StartCheck {
public:
    struct Verdict {
        TrainerSet trainers; ///< whose rules it keeps
        /// The user's limits name options that rule out every trainer, and some trainer objects to nothing else.
        bool isAskedFor = false;
    };

    /// It refers to `scenario`, of which only the strategy, the global batch and the GPU count may change.
    StartCheck(const Scenario& scenario, const std::shared_ptr<OrderCache>& orders, TrainerSet candidates,
               const TrainerStacks& stacks, SettingSet limited = {});

    /// `layers` is for the same scenario.
    Verdict byRules(LayerCache& layers) const;
    /// The first rule of that trainer's that the strategy breaks.
    std::string firstObjection(Trainer trainer, LayerCache& layers) const;
    /// Those of `trainers` under whose stack the strategy fits, given that it fits under the scenario's.
    TrainerSet thatHoldIt(TrainerSet trainers, double headroom);
    /// Frees the priced layers, as when the degrees change.
    void forgetLayers();

private:
    struct Software {
        Software(Scenario with, std::shared_ptr<OrderCache> orders)
            : scenario(std::move(with)), simulator(scenario, Detail::TotalsOnly, std::move(orders))
        {
        }

        Scenario scenario;
        Simulator simulator;
        std::optional<bool> fits;
    };

    std::vector<BrokenRule> objectionsOf(Trainer trainer, TrainerCheck& check) const;

    const Scenario& m_scenario;
    TrainerSet m_candidates;
    SettingSet m_limited;
    EnumArray<Trainer, std::shared_ptr<Software>>
        m_software; ///< shared where two have one stack; null for the scenario's
};

} // namespace shardscope
