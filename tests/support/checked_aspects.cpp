#include "tests/support/checked_aspects.h"

#include "core/open/predict.h"
#include "core/step/aspects.h"

#include <map>

namespace shardscope::test {

std::string checkedAspectsOf(std::span<const MeasuredRun> runs)
{
    constexpr int fewestRuns = 5;
    RunScenarios scenarios;
    std::map<std::string, int> counts;
    for (const MeasuredRun& run : runs) {
        for (const Aspect& aspect : aspectsOf(scenarios.scenarioOf(run)))
            counts[aspect.name] += run.fitted == false ? 0 : 1;
    }
    std::string text;
    for (const auto& [name, count] : counts)
        text += count >= fewestRuns ? name + '\n' : "";
    return text;
}

} // namespace shardscope::test
