#include "core/plan/classes.h"
#include "core/plan/rule_report.h"

#include <fmt/format.h>

namespace shardscope {

void checkUnevenWork(const Scenario& scenario, RuleReport& report)
{
    const Workload& workload = scenario.workload;
    const bool varies = hasUnevenLengths(scenario);
    const bool isSlow =
        std::ranges::any_of(scenario.cluster.groups, [](const NodeGroup& group) { return group.slowGpu > 1; });
    if (!varies && !isSlow)
        return;
    for (const auto& [isUsed, what] :
         {std::pair(isMixed(scenario.cluster), "on mixed nodes"),
          {scenario.strategy.hasPerStageDegrees(), "where stages have degrees of their own"},
          {varies && hasClassStrategies(scenario), "with strategies per layer class"},
          {serves(scenario), "in a server"}}) {
        if (isUsed && report.breaks(Rule::UnevenWork))
            report.explain(fmt::format("{} not simulated {}", varies ? "lengths that vary are" : "a slow GPU is", what),
                           "Leave out one of the two");
    }
    constexpr double mostDocuments = 1 << 23;
    const double each =
        workload.lengths.packing == Packing::Packed ? workload.sequence / meanDocumentTokens(workload) : 1;
    if (varies && workload.globalBatch * each > mostDocuments && report.breaks(Rule::UnevenWork))
        report.explain(
            fmt::format("a step has more than the limit of {} documents to draw", formatCompact(mostDocuments)),
            "Lower the batch, or raise the mean length");
}

} // namespace shardscope
