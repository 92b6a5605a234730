#include "core/plan/classes.h"
#include "core/plan/rule_report.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

void checkMethods(const Scenario& scenario, LayerClass layers, RuleReport& report)
{
    const ClassStrategy& own = scenario.strategy.classes[layers];
    for (const ShardingMethod method : {own.inside, own.across}) {
        if (allowsMethod(scenario.model, layers, method))
            continue;
        if (report.breaks(Rule::ClassMethod)) {
            const auto allowed = filtered(enumNames<ShardingMethod>, [&](const EnumName& name) {
                return allowsMethod(scenario.model, layers, fromKey<ShardingMethod>(name.key).value_or(method));
            });
            report.explain(fmt::format("this model's {} layers cannot use {}", keyOf(layers), keyOf(method)),
                           "Use one of " + keyList(allowed));
        }
    }
}

void checkLevels(const Scenario& scenario, LayerClass layers, RuleReport& report)
{
    const Strategy& strategy = scenario.strategy;
    const ClassStrategy& own = strategy.classes[layers];
    const std::int64_t devices = devicesPerStage(strategy);
    if (const int inside = insideDevicesOf(scenario, own); own.inside != own.across && devices % inside != 0) {
        if (report.breaks(Rule::ClassLevelsDivide))
            report.explain(fmt::format("the {} layers' inner level of {} does not divide a stage's {} GPUs",
                                       keyOf(layers), inside, devices),
                           "Give both levels one method, or fill whole nodes");
        return;
    }
    const int tp = tensorRanksOf(scenario, layers);
    if (layers == mainClassOf(scenario.model) && (tp != strategy.tp || strategy.ep > 1) &&
        report.breaks(Rule::ClassMatchesDegrees))
        report.explain(fmt::format("the {} layers' own strategy has tp {} and no ep, but the degrees are {}",
                                   keyOf(layers), tp, describeDegrees(strategy)),
                       "Leave the degrees to follow it, or set that class to auto");
    const std::int64_t samples = std::int64_t{strategy.dp} * strategy.microBatch;
    if (const int replicas = groupsUsing(scenario, own, ShardingMethod::Ddp, ShardingMethod::Fsdp).ranks;
        samples % replicas != 0 && report.breaks(Rule::ClassBatchDivides))
        report.explain(
            fmt::format("the {} layers' {} replicas do not divide the {} that a stage takes at once", keyOf(layers),
                        replicas, formatCount(samples, "sample")),
            fmt::format("Use a micro-batch that is a multiple of {}", replicas / std::gcd(replicas, strategy.dp)));
}

} // namespace

void checkClasses(const Scenario& scenario, RuleReport& report)
{
    const Strategy& strategy = scenario.strategy;
    const bool hasOwn = hasClassStrategies(scenario);
    if (!hasOwn && !hasTables(scenario.model))
        return;
    if (strategy.cp > 1 && report.breaks(Rule::ClassesExcludeCp))
        report.explain("embedding tables and strategies per layer class work on whole samples", "Use cp 1");
    if (hasTables(scenario.model) && (strategy.offload.weights || strategy.offload.optimizer) &&
        report.breaks(Rule::TablesStayOnDevice))
        report.explain("embedding tables in the host's memory are not modelled", "Offload only activations");
    if (hasOwn && !scenario.model.profiles.empty() && report.breaks(Rule::ClassMethod))
        report.explain("profiled layers take only dp, tp and ZeRO", "Set every layer class to auto");
    for (const LayerClass layers : allOf<LayerClass>()) {
        if (hasOwnStrategy(scenario, layers)) {
            checkMethods(scenario, layers, report);
            checkLevels(scenario, layers, report);
        }
    }
}

} // namespace shardscope
