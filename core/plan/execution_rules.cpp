#include "core/plan/classes.h"
#include "core/plan/rule_report.h"

#include <fmt/format.h>

namespace shardscope {

namespace {

void checkTiers(const NodeGroup& nodes, RuleReport& report)
{
    for (int tier = 0; tier < nodes.lastTier(); ++tier) {
        const int size = nodes.devicesIn(tier);
        const int below = tier > 0 ? nodes.devicesIn(tier - 1) : 1;
        const bool suitsNodes = size % nodes.devicesPerNode == 0 || nodes.devicesPerNode % size == 0;
        if ((size % below != 0 || !suitsNodes) && report.breaks(Rule::TiersNest))
            report.explain(fmt::format("a {} of {} GPUs does not consist of whole {}s of {}", nodes.tiers[tier].name,
                                       size, suitsNodes ? nodes.tiers[tier - 1].name : "node",
                                       suitsNodes ? below : nodes.devicesPerNode),
                           "Make each tier a multiple of the one before");
    }
}

void checkExpertOptions(const Scenario& scenario, RuleReport& report)
{
    const Strategy& strategy = scenario.strategy;
    const std::int64_t perReplica = std::int64_t{strategy.expertTp} * strategy.ep;
    if (perReplica > 0 && !strategy.hasPerStageDegrees() && devicesPerStage(strategy) % perReplica != 0 &&
        expertsOf(scenario.model) && report.breaks(Rule::ExpertTpDivides))
        report.explain(fmt::format("the experts' tp {} × ep {} does not divide a stage's {} GPUs", strategy.expertTp,
                                   strategy.ep, devicesPerStage(strategy)),
                       "Lower one of the two");
    if (strategy.execution.fp8Dispatch && strategy.ep > 1 && !traitsOf(scenario.workload.precision).casts() &&
        report.breaks(Rule::Fp8Dispatch))
        report.explain(fmt::format("the experts work in {}, so their tokens cannot travel in fp8",
                                   keyOf(scenario.workload.precision)),
                       "Use an fp8 precision, or switch it off");
}

} // namespace

void checkExecution(const Scenario& scenario, RuleReport& report)
{
    const Strategy& strategy = scenario.strategy;
    const bool trains = scenario.workload.mode != Mode::Inference;
    for (const NodeGroup& nodes : scenario.cluster.groups)
        checkTiers(nodes, report);
    if (!hasUsualAxisOrder(strategy) &&
        (isMixed(scenario.cluster) || strategy.hasPerStageDegrees() || hasClassStrategies(scenario)) &&
        report.breaks(Rule::AxisOrder))
        report.explain("mixed nodes, stages of their own and layer classes need each stage on neighbouring GPUs",
                       fmt::format("Use the order {}", keyOf(Strategy().axisOrder)));
    // MAD-Max has no formats, only the bytes of a weight.
    if (trains && scenario.workload.precision == Precision::Int8 && !scenario.stack.flatRates &&
        report.breaks(Rule::TrainsInFloats))
        report.explain("gradients cannot be taken in int8",
                       "Use fp8 or bf16; for frozen weights in int8, use LoRA with --weight-bits int8");
    if (trains && strategy.stepsInBackward && (strategy.pp > 1 || microBatchCount(scenario) > 1) &&
        report.breaks(Rule::StepInBackward))
        report.explain("a layer is updated as soon as it has a gradient, so gradients cannot be accumulated",
                       "Use pp 1 and a micro-batch that takes the whole batch, or switch it off");
    checkExpertOptions(scenario, report);
}

void addExecutionCautions(const Scenario& scenario, Warnings& warnings)
{
    const Strategy& strategy = scenario.strategy;
    if (strategy.overlapsExperts && strategy.ep > 1 && !pairsForExperts(strategy))
        warnings.push_back(
            fmt::format("the overlap of expert traffic is for 1F1B and interleaving, and changes nothing under {}",
                        labelOf(strategy.schedule)));
    if (strategy.execution.fp8ParamGather && !traitsOf(scenario.workload.precision).casts())
        warnings.push_back(
            fmt::format("weights are gathered in {}, since the GEMMs run in that", keyOf(scenario.workload.precision)));
}

} // namespace shardscope
