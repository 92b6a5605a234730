#include "tests/support/starters.h"

#include "core/engine/simulator.h"
#include "core/presets/presets.h"
#include "core/trainers/trainer_rules.h"

namespace shardscope::test {

TrainerSet startersOf(const Scenario& plan)
{
    TrainerSet trainers;
    for (const Trainer trainer : allOf<Trainer>()) {
        Scenario launched = plan;
        launched.stack = stackFor(plan, trainer);
        if (rulesBroken(plan, statedSplit(plan), trainer).empty() && simulateStep(launched, Detail::TotalsOnly).fits())
            trainers.insert(trainer);
    }
    return trainers;
}

} // namespace shardscope::test
