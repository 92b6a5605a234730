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

/// The class whose own strategy these layers run by: theirs, or else the main class's. Nothing for the shorthand.
std::optional<LayerClass> governingClass(const Scenario& scenario, LayerClass layers);

/// Auto is allowed everywhere.
bool allowsMethod(const Model& model, LayerClass layers, Method method);

/// The size of the inner level, which is the whole stage if that lies within a node.
int insideDevicesOf(const Scenario& scenario, const ClassStrategy& strategy);

/// The levels that use either method, as one group.
Groups groupsUsing(const Scenario& scenario, const ClassStrategy& strategy, Method method, Method other = Method::Auto);

int tensorRanksOf(const Scenario& scenario, LayerClass layers);

/// How many devices cut one expert. A tp level deals whole experts out first, and cuts them only if devices are left.
int expertSlicesOf(const Scenario& scenario, LayerClass layers, const Experts& experts);

/// Makes the shorthand describe the main class's own strategy, if it has one, on the same devices. The micro-batch
/// follows, so that a stage takes as many samples at once as before.
void settleDegrees(Scenario& scenario);

/// Hands the main class back to the shorthand, with ZeRO 3 for fsdp.
void releaseMainClass(Scenario& scenario);

} // namespace shardscope
