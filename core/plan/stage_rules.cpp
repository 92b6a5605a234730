#include "core/plan/classes.h"
#include "core/plan/rule_report.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

void checkOptions(const Scenario& scenario, RuleReport& report)
{
    const Strategy& strategy = scenario.strategy;
    for (const auto& [isUsed, option] : {std::pair(strategy.cp > 1, "cp"),
                                         {strategy.ep > 1, "ep"},
                                         {strategy.expertTp > 0 && expertsOf(scenario.model), "an experts' tp"},
                                         {scheduleOf(strategy) == Schedule::DualPipe, "DualPipe"},
                                         {hasTables(scenario.model), "embedding tables"},
                                         {hasClassStrategies(scenario), "strategies per layer class"},
                                         {scenario.stack.coarseLookups, "MAD-Max's stack"}}) {
        if (isUsed && report.breaks(Rule::PerStageDegreesExclude))
            report.explain(fmt::format("stages with degrees of their own do not go with {}", option),
                           "Give all stages one dp and tp");
    }
}

void checkOrder(const Scenario& scenario, RuleReport& report)
{
    const std::vector<int>& order = scenario.strategy.groupOrder;
    std::vector<int> groups(scenario.cluster.groups.size());
    std::iota(groups.begin(), groups.end(), 0);
    if (!scenario.strategy.hasPerStageDegrees()) {
        if (report.breaks(Rule::GroupOrder))
            report.explain("an order of the devices needs a list of stages", "List the stages, or leave the order out");
    } else if (!std::ranges::is_permutation(order, groups) && report.breaks(Rule::GroupOrder))
        report.explain(fmt::format("the order does not name each of the cluster's {} once",
                                   formatCount(std::ssize(groups), "group")),
                       "Correct it, or leave it out");
}

void checkShares(const StageShape& stage, int index, int microBatch, RuleReport& report)
{
    const std::int64_t replicas = sumOf(stage.shares, [](const Share& share) { return std::int64_t{share.replicas}; });
    const std::int64_t samples = samplesOf(stage.shares);
    if ((replicas != stage.dp || samples != microBatch) && report.breaks(Rule::SharesAddUp))
        report.explain(fmt::format("stage {} deals {} to {}, but has dp {} and a micro-batch of {}", index,
                                   formatCount(samples, "sample"), formatCount(replicas, "replica"), stage.dp,
                                   microBatch),
                       "Correct its shares, or leave them out");
}

} // namespace

void checkPerStageDegrees(const Scenario& scenario, RuleReport& report)
{
    const Strategy& strategy = scenario.strategy;
    if (!strategy.groupOrder.empty())
        checkOrder(scenario, report);
    if (strategy.hasPerStageDegrees())
        checkOptions(scenario, report);
    for (int index = 0; index < std::ssize(strategy.stages); ++index) {
        if (!strategy.stages[index].shares.empty())
            checkShares(strategy.stages[index], index, strategy.microBatch, report);
    }
}

void addStageCautions(const Scenario& scenario, Warnings& warnings)
{
    const Strategy& strategy = scenario.strategy;
    const auto isIndivisible = [&](const StageShape& stage) { return stage.dp % strategy.shardGroup != 0; };
    if (strategy.zero != Zero::Off && strategy.shardGroup > 0 && std::ranges::any_of(strategy.stages, isIndivisible))
        warnings.push_back(
            fmt::format("a stage whose dp is no multiple of {} shards in smaller groups", strategy.shardGroup));
}

} // namespace shardscope
