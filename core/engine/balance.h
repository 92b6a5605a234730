#pragma once

#include "core/engine/layer_timing.h"

#include <functional>

namespace shardscope {

/// The time that part `part` takes with the layers from `first` up to `end`. More layers never take less.
using PartCost = std::function<Duration(int part, int first, int end)>;

/// The layers of each part that make the slowest part as fast as it can be. Every part gets a layer, but for the
/// first and the last if they may be empty. Where it makes no difference, a layer goes to the later part, which holds
/// fewer micro-batches.
std::vector<int> partition(int layers, int parts, bool endsMayBeEmpty, const PartCost& cost);

/// The layers of each chunk in the model's order: as the strategy lists them, balanced by their simulated time with
/// the embedding and the head counted, or even. The scenario must be valid.
std::vector<int> splitOf(const Scenario& scenario, LayerCache& cache);

} // namespace shardscope
