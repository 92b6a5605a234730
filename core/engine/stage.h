#pragma once

#include "core/engine/layer_timing.h"

namespace shardscope {

/// The number that the embedding, the head and the optimizer have in place of a layer's.
inline constexpr int noLayer = -1;

struct StageLayer {
    const TimedLayer* timed;
    int number;          ///< in the whole model, from 0
    bool isBody = false; ///< only these are recomputed, quantized and offloaded

    const LayerProgram& program() const { return timed->program; }
};

using ChunkLayers = std::vector<StageLayer>;

double sumOver(const ChunkLayers& layers, double LayerProgram::* figure);

/// What one device of a pipeline stage holds. It refers to the scenario, the plan and the cache that it was made from.
struct Stage {
    const Scenario& scenario;
    const Plan& plan;
    const StagePlan& placement;
    LayerCache& cache;
    const CostModel& costs;
    std::vector<ChunkLayers> chunks;
    std::int64_t ownedParameters = 0; ///< over all its ranks, copies not counted: the stages add up to the model

    const Device& device() const { return scenario.cluster.groups[placement.layout.nodeGroup].device; }

    /// Between how many replicas this part of the state is divided.
    int shards(Zero part, ParameterClass of) const
    {
        return plan.zero >= part ? placement.replicas[of].sharding.ranks : 1;
    }

    bool isSharded(Zero part) const
    {
        return shards(part, ParameterClass::Common) > 1 || shards(part, ParameterClass::Expert) > 1;
    }

    /// The micro-batches that go through each chunk in a step.
    int rounds() const { return plan.schedule == Schedule::DualPipe ? plan.microBatches / 2 : plan.microBatches; }

    /// What one device computes with, before ZeRO.
    Tally<ParameterClass, double> parameters() const;
    double sum(double LayerProgram::* figure) const;
};

/// How the plan runs a layer on that stage, leaving aside its neighbours.
LayerContext contextOf(const Plan& plan, int stage, std::span<const Block> blocks, bool isLayer);

Stage buildStage(const Scenario& scenario, const Plan& plan, int index, LayerCache& cache);

} // namespace shardscope
