#include "core/engine/simulator.h"

#include "core/engine/balance.h"
#include "core/scenario/validity.h"

#include <cmath>

namespace shardscope {
namespace {

/// A few dozen megabytes at the very most; a search comes back to only so many shapes.
constexpr std::size_t mostOrdersKept = 256;

StageSummary summarise(const Stage& stage, const StageMemory& memory)
{
    const Parameters& parameters = stage.sums.parameters;
    StageSummary summary{.firstLayer = maxLayers,
                         .layers = 0,
                         .device = stage.device().name,
                         .parameters = 0,
                         .deviceParameters = std::llround(parameters.total()),
                         .trainedParameters = std::llround(stage.sums.trained.total()),
                         .expertParameters = std::llround(parameters[ParameterClass::Expert]),
                         .microBatchesInFlight = memory.inFlight,
                         .memory = memory.device,
                         .hostBytes = memory.hostBytes,
                         .capacityBytes = stage.device().memoryBytes};
    for (std::size_t index = 0; index < stage.chunks.size(); ++index) {
        const ChunkPlan& chunk = stage.placement.chunks[index];
        if (chunk.isMirror)
            continue;
        summary.firstLayer = std::min(summary.firstLayer, chunk.firstLayer);
        summary.layers += chunk.layers;
        summary.parameters += stage.chunks[index]->wholeParameters;
    }
    return summary;
}

} // namespace

double Result::samplesPerS() const
{
    return scenario.workload.globalBatch / toSeconds(stepTime());
}

double Result::tokensPerS() const
{
    return samplesPerS() * scenario.workload.sequence;
}

int Result::tightestStage() const
{
    return static_cast<int>(std::ranges::max_element(stages, {}, &StageSummary::overshootBytes) - stages.begin());
}

Totals Simulator::totals()
{
    chooseSplit();
    return m_totals;
}

Result Simulator::result(Detail detail)
{
    if (m_scenario.strategy.balanceStages)
        chooseSplit();
    else
        m_split = splitOf(m_scenario, m_layers);
    Result result;
    run(detail, &result);
    result.scenario = m_scenario;
    result.plan = m_plan;
    result.split = m_split;
    result.totals = m_totals;
    result.program = std::move(m_program);
    m_program = {};
    return result;
}

void Simulator::chooseSplit()
{
    m_split = splitOf(m_scenario, m_layers);
    run(Detail::TotalsOnly);
    if (!m_scenario.strategy.balanceStages)
        return;
    // The slowest stage is not all that sets the step, so the even split stays unless the balanced one beats it.
    std::vector<int> other = statedSplit(m_scenario);
    if (other == m_split)
        return;
    const Totals balanced = m_totals;
    m_split.swap(other);
    run(Detail::TotalsOnly);
    if (balanced.stepTime < m_totals.stepTime) {
        m_split.swap(other);
        m_totals = balanced;
    }
}

const std::shared_ptr<const PipelineOrder>& Simulator::orderOfPlan()
{
    const PipelineShape shape{static_cast<int>(m_plan.stages.size()), m_plan.microBatches,
                              static_cast<int>(m_plan.stages.front().chunks.size()), m_plan.isForwardOnly};
    if (m_orders.size() > mostOrdersKept)
        m_orders.clear();
    std::shared_ptr<const PipelineOrder>& order = m_orders[{m_plan.schedule, shape}];
    if (!order)
        order = std::make_shared<PipelineOrder>(pipelineOrder(m_plan.schedule, shape));
    return order;
}

void Simulator::run(Detail detail, Result* result)
{
    expandInto(m_plan, m_scenario, m_split);
    const std::span<const Stage> stages = m_stages.build(m_scenario, m_plan, detail);
    m_program.order = orderOfPlan();
    m_programs.build(m_program, stages, m_stages.distinctChunks());

    m_totals = {};
    m_memory.beginStep(m_stages.distinctChunks());

    const auto devices = static_cast<double>(devicesPerStage(m_scenario.strategy));
    double allFlopsPerS = 0;
    for (std::size_t index = 0; index < stages.size(); ++index) {
        const Stage& stage = stages[index];
        const StageMemory memory = m_memory.peakOf(stage, m_program.order->stages[index]);
        const double bytes = memory.device.total();
        m_totals.peakMemoryBytes = std::max(m_totals.peakMemoryBytes, bytes);
        m_totals.memoryShare = std::max(m_totals.memoryShare, bytes / stage.device().memoryBytes);
        m_totals.overflowsHost |=
            memory.hostBytes > hostBytesEach(m_scenario.cluster.groups[stage.placement.layout.nodeGroup]);
        m_totals.modelFlops += stage.sums.modelFlops * m_plan.rounds() * devices;
        allFlopsPerS += peakFlopsPerS(stage.device(), m_scenario.workload.precision) * devices;
        if (result != nullptr)
            result->stages.push_back(summarise(stage, memory));
    }

    StepRecord step = detail == Detail::EveryPass ? m_step.record(m_program) : m_step.totals(m_program);
    m_totals.stepTime = step.length;
    m_totals.tokens = step.tokens;
    if (result != nullptr)
        result->step = std::move(step);
    if (m_totals.stepTime <= Duration::zero())
        throw InputError(m_scenario.model.name, {}, "the step takes no time at all",
                         "Check the times in the layer profiles");
    m_totals.mfu = m_totals.modelFlops / (allFlopsPerS * toSeconds(m_totals.stepTime));
}

Result simulate(const Scenario& scenario, Detail detail)
{
    requireValid(scenario);
    return Simulator(scenario).result(detail);
}

} // namespace shardscope
