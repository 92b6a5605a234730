#include "core/base/text.h"
#include "core/plan/classes.h"
#include "core/plan/rule_report.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

void checkServedWorkload(const Scenario& scenario, RuleReport& report)
{
    const Workload& workload = scenario.workload;
    if (!isDecoder(scenario.model) || !scenario.model.profiles.empty()) {
        if (report.breaks(Rule::ServesDecoder))
            report.explain(fmt::format("{} generates no tokens, so it cannot be served", scenario.model.name),
                           "Use a static batch");
    } else if (workload.newTokens == 0 && report.breaks(Rule::ServesDecoder)) {
        report.explain("a server answers with one new token at least", "Set the new tokens, or use a static batch");
    }
    const int needed = 2 * (1 + workload.serving.draftTokens);
    if (stepTokensOf(scenario) < needed && report.breaks(Rule::StepHoldsDraft))
        report.explain(fmt::format("a step of {} has no room for a prompt beside a request that decodes",
                                   formatCount(stepTokensOf(scenario), "token")),
                       fmt::format("Use a budget of {} or more", needed));
}

void checkServedStrategy(const Scenario& scenario, RuleReport& report)
{
    const Strategy& strategy = scenario.strategy;
    for (const auto& [isUsed, option] : {std::pair(strategy.cp > 1, "context parallelism"),
                                         {strategy.zero == Zero::Weights, "ZeRO 3"},
                                         {strategy.offload.weights, "offloaded weights"},
                                         {strategy.hasPerStageDegrees(), "stages with degrees of their own"},
                                         {!strategy.groupOrder.empty(), "another order of the nodes"},
                                         {hasClassStrategies(scenario), "strategies per layer class"}}) {
        if (isUsed && report.breaks(Rule::ServerLacksOption))
            report.explain(fmt::format("serving with {} is not simulated", option),
                           "Switch that off, or use a static batch");
    }
    if (strategy.ep % strategy.tp != 0 && strategy.tp % strategy.ep != 0 && report.breaks(Rule::ServerExperts))
        report.explain(fmt::format("ep {} is neither a divisor nor a multiple of tp {}", strategy.ep, strategy.tp),
                       "Use a divisor to keep the experts within a replica, or a multiple for data-parallel attention");
}

void checkPools(const Scenario& scenario, RuleReport& report)
{
    const Strategy& strategy = scenario.strategy;
    const Cluster& cluster = scenario.cluster;
    const int gpus = strategy.prefill.gpus;
    const int lastGpus = cluster.groups.back().devices;
    if (isMixed(cluster) && (cluster.groups.size() > 2 || gpus != lastGpus) && report.breaks(Rule::PrefillPool))
        report.explain("a server can have two kinds of node: the first decodes, and all of the second prefill",
                       cluster.groups.size() > 2
                           ? "Use two kinds at most"
                           : fmt::format("Give the prefill pool {}", formatCount(lastGpus, "GPU")));
    if (gpus == 0)
        return;
    const Strategy own = prefillStrategyOf(strategy);
    if (devicesNeeded(own) != gpus && report.breaks(Rule::PrefillPool))
        report.explain(
            fmt::format("its tp {} × pp {} does not divide its {}", own.tp, own.pp, formatCount(gpus, "GPU")),
            "Change its degrees or its size");
    if (scenario.workload.newTokens == 1 && report.breaks(Rule::PrefillPool))
        report.explain("with one new token there is nothing to decode", "Leave the pool out");
}

} // namespace

void checkServing(const Scenario& scenario, RuleReport& report)
{
    if (!serves(scenario)) {
        if (scenario.strategy.prefill.gpus > 0 && report.breaks(Rule::PrefillPool))
            report.explain("only a server has a prefill pool", "Leave it out, or use continuous batching");
        return;
    }
    checkServedWorkload(scenario, report);
    checkServedStrategy(scenario, report);
    checkPools(scenario, report);
}

} // namespace shardscope
