#pragma once

#include "core/scenario/scenario.h"

namespace shardscope {

/// Groups of `ranks` devices, `stride` apart, that together make up a stage.
struct Groups {
    int ranks = 1;
    int stride = 1;
};

/// The model has such layers, and the strategy gives them methods of their own.
bool hasOwnStrategy(const Scenario& scenario, LayerClass layers);
bool hasClassStrategies(const Scenario& scenario);

/// The class whose own strategy these layers run by: theirs, or else the main class's. Nothing for the uniform
/// strategy.
std::optional<LayerClass> governingClass(const Scenario& scenario, LayerClass layers);

/// Auto is allowed everywhere.
bool allowsMethod(const Model& model, LayerClass layers, ShardingMethod method);

/// The size of the inner level, which is the whole stage if that lies within a node.
int insideDevicesOf(const Scenario& scenario, const ClassStrategy& strategy);

/// The levels that use either method, as one group.
Groups groupsUsing(const Scenario& scenario, const ClassStrategy& strategy, ShardingMethod method,
                   ShardingMethod other = ShardingMethod::Auto);

int tensorRanksOf(const Scenario& scenario, LayerClass layers);

/// How many devices cut one expert. A tp level deals whole experts out first, and cuts them only if devices are left.
int expertSlicesOf(const Scenario& scenario, LayerClass layers, const Experts& experts);

/// Makes the uniform strategy describe the main class's own strategy, if it has one, on the same devices. The
/// micro-batch follows, so that a stage takes as many samples at once as before.
void settleDegrees(Scenario& scenario);

/// Hands the main class back to the uniform strategy, with ZeRO 3 for fsdp.
void releaseMainClass(Scenario& scenario);

} // namespace shardscope
