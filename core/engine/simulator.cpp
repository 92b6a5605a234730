#include "core/engine/simulator.h"

#include "core/cost/roofline.h"
#include "core/engine/balance.h"
#include "core/scenario/validity.h"

#include <cmath>

namespace shardscope {
namespace {

/// The backward pass does twice the arithmetic of the forward pass.
constexpr double trainingToForwardFlops = 3;

StageSummary summarise(const Stage& stage, const StageOrder& order)
{
    const StageMemory memory = peakMemory(stage, order);
    const Tally<ParameterClass, double> parameters = stage.parameters();
    StageSummary summary{.firstLayer = maxLayers,
                         .layers = 0,
                         .device = stage.device().name,
                         .parameters = stage.ownedParameters,
                         .deviceParameters = std::llround(parameters.total()),
                         .expertParameters = std::llround(parameters[ParameterClass::Expert]),
                         .microBatchesInFlight = memory.inFlight,
                         .memory = memory.device,
                         .hostBytes = memory.hostBytes,
                         .capacityBytes = stage.device().memoryBytes};
    for (const ChunkPlan& chunk : stage.placement.chunks) {
        if (chunk.isMirror)
            continue;
        summary.firstLayer = std::min(summary.firstLayer, chunk.firstLayer);
        summary.layers += chunk.layers;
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

double Result::mfu() const
{
    return modelFlops / (peakFlopsPerS * toSeconds(stepTime()));
}

double Result::peakMemoryBytes() const
{
    double peak = 0;
    for (const StageSummary& stage : stages)
        peak = std::max(peak, stage.memory.total());
    return peak;
}

int Result::tightestStage() const
{
    return static_cast<int>(std::ranges::max_element(stages, {}, &StageSummary::overshootBytes) - stages.begin());
}

bool Result::fits() const
{
    return stages[tightestStage()].overshootBytes() <= 0;
}

Result simulate(const Scenario& scenario, Detail detail)
{
    requireValid(scenario);
    Result result;
    result.scenario = scenario;
    LayerCache cache(scenario);
    result.split = splitOf(scenario, cache);
    result.plan = expand(scenario, result.split);
    const int stageCount = scenario.strategy.pp;

    std::vector<Stage> stages;
    stages.reserve(stageCount);
    for (int index = 0; index < stageCount; ++index)
        stages.push_back(buildStage(scenario, result.plan, index, cache));

    const int rounds = stages.front().rounds();
    const auto devices = static_cast<double>(devicesPerStage(scenario.strategy));
    for (int index = 0; index < stageCount; ++index) {
        const Stage& stage = stages[index];
        result.programs.push_back(programOf(stages, index));
        result.stages.push_back(summarise(stage, result.programs.back().order));
        result.modelFlops += trainingToForwardFlops * stage.sum(&LayerProgram::modelFlops) * rounds * devices;
        result.peakFlopsPerS += devices * peakFlopsPerS(stage.device(), scenario.workload.precision);
    }

    if (detail == Detail::EveryPass)
        result.step = timeStep(result.programs, rounds, scenario.stack.overlapSends);
    else
        result.step.length = stepLength(result.programs, rounds, scenario.stack.overlapSends);
    if (result.stepTime() <= Duration::zero())
        throw InputError(scenario.model.name, {}, "the step takes no time at all",
                         "Check the times in the layer profiles");
    return result;
}

} // namespace shardscope
