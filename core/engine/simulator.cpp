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

Result simulateSplit(const Scenario& scenario, std::vector<int> split, LayerCache& cache, Detail detail)
{
    Result result;
    result.scenario = scenario;
    result.split = std::move(split);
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
    LayerCache cache(scenario);
    Result result = simulateSplit(scenario, splitOf(scenario, cache), cache, detail);
    // The slowest stage is not all that sets the step, so the even split stays unless the balanced one beats it.
    if (const std::vector<int> even = statedSplit(scenario); scenario.strategy.balanceStages && even != result.split) {
        if (Result other = simulateSplit(scenario, even, cache, detail); other.stepTime() <= result.stepTime())
            return other;
    }
    return result;
}

} // namespace shardscope
