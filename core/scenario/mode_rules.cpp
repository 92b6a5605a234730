#include "core/scenario/rule_report.h"
#include "core/scenario/tuning.h"

#include <fmt/core.h>

namespace shardscope {

void checkMode(const Scenario& scenario, RuleReport& report)
{
    const Workload& workload = scenario.workload;
    if (const Schedule schedule = scheduleOf(scenario.strategy);
        workload.mode == Mode::Inference && schedule > Schedule::OneForwardOneBackward) {
        report(Rule::InferenceSchedule, [&] {
            return Words{fmt::format("{} orders backward passes, and inference has none", labelOf(schedule)),
                         "Use the 1f1b schedule"};
        });
    }
    if (workload.mode != Mode::Finetune)
        return;
    if (workload.loraRank > 0 && !scenario.model.profiles.empty()) {
        report(Rule::OptionNeedsBlocks, [] {
            return Words{"a profile does not say which matrices a layer has, so LoRA cannot be priced",
                         "Freeze layers in its place"};
        });
    }
    if (!Tuning(scenario.model, workload).trainsAnything()) {
        report(Rule::TrainsSomething, [] {
            return Words{"everything is frozen, so there is nothing to fine-tune", "Unfreeze a part, or use inference"};
        });
    }
}

} // namespace shardscope
