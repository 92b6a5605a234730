#include "core/plan/classes.h"
#include "core/plan/rule_report.h"

#include <fmt/core.h>

namespace shardscope {
namespace {

void checkMethods(const Scenario& scenario, LayerClass layers, RuleReport& report)
{
    const ClassStrategy& own = scenario.strategy.classes[layers];
    for (const ShardingMethod method : {own.inside, own.across}) {
        if (allowsMethod(scenario.model, layers, method))
            continue;
        report(Rule::ClassMethod, [&] {
            std::vector<EnumName> allowed;
            for (const ShardingMethod other : allOf<ShardingMethod>()) {
                if (allowsMethod(scenario.model, layers, other))
                    allowed.push_back({keyOf(other), {}});
            }
            return Diagnostic{fmt::format("this model's {} layers cannot use {}", keyOf(layers), keyOf(method)),
                              "Use one of " + keyList(allowed)};
        });
    }
}

void checkLevels(const Scenario& scenario, LayerClass layers, RuleReport& report)
{
    const Strategy& strategy = scenario.strategy;
    const ClassStrategy& own = strategy.classes[layers];
    const std::int64_t devices = devicesPerStage(strategy);
    if (const int inside = insideDevicesOf(scenario, own); own.inside != own.across && devices % inside != 0) {
        report(Rule::ClassLevelsDivide, [&] {
            return Diagnostic{fmt::format("the {} layers' inner level of {} does not divide a stage's {} GPUs",
                                          keyOf(layers), inside, devices),
                              "Give both levels one method, or fill whole nodes"};
        });
        return;
    }
    const int tp = tensorRanksOf(scenario, layers);
    if (layers == mainClassOf(scenario.model) && (tp != strategy.tp || strategy.ep > 1)) {
        report(Rule::ClassMatchesDegrees, [&] {
            return Diagnostic{fmt::format("the {} layers' own strategy has tp {} and no ep, but the degrees are {}",
                                          keyOf(layers), tp, describeDegrees(strategy)),
                              "Leave the degrees to follow it, or set that class to auto"};
        });
    }
    const std::int64_t samples = std::int64_t{strategy.dp} * strategy.microBatch;
    if (const int replicas = groupsUsing(scenario, own, ShardingMethod::Ddp, ShardingMethod::Fsdp).ranks;
        samples % replicas != 0) {
        report(Rule::ClassBatchDivides, [&] {
            return Diagnostic{
                fmt::format("the {} layers' {} replicas do not divide the {} that a stage takes at once", keyOf(layers),
                            replicas, formatCount(samples, "sample")),
                fmt::format("Use a micro-batch that is a multiple of {}", replicas / std::gcd(replicas, strategy.dp))};
        });
    }
}

} // namespace

void checkClasses(const Scenario& scenario, RuleReport& report)
{
    const Strategy& strategy = scenario.strategy;
    const bool hasOwn = hasClassStrategies(scenario);
    if (!hasOwn && !hasTables(scenario.model))
        return;
    if (strategy.cp > 1) {
        report(Rule::ClassesExcludeCp, [] {
            return Diagnostic{"embedding tables and strategies per layer class work on whole samples", "Use cp 1"};
        });
    }
    if (hasTables(scenario.model) && (strategy.offload.weights || strategy.offload.optimizer)) {
        report(Rule::TablesStayOnDevice, [] {
            return Diagnostic{"embedding tables in the host's memory are not modelled", "Offload only activations"};
        });
    }
    if (hasOwn && !scenario.model.profiles.empty()) {
        report(Rule::ClassMethod,
               [] { return Diagnostic{"profiled layers take only dp, tp and ZeRO", "Set every layer class to auto"}; });
    }
    for (const LayerClass layers : allOf<LayerClass>()) {
        if (hasOwnStrategy(scenario, layers)) {
            checkMethods(scenario, layers, report);
            checkLevels(scenario, layers, report);
        }
    }
}

} // namespace shardscope
