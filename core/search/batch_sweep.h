#pragma once

#include "core/runs/memory_methods.h"

#include <stop_token>

namespace shardscope {

struct Sweep {
    std::vector<int> gpus{};             ///< empty: the scenario's
    std::vector<MemoryMethod> methods{}; ///< empty: all that the workload has
    std::optional<double> memoryLimitBytes{};
};

/// Doubles from one replica to the scenario's GPUs, and to eight replicas at least. A cluster that cannot be scaled has
/// only its own count.
std::vector<int> scalingCountsOf(const Scenario& scenario);

/// For each GPU count and method: micro-batches from 1 to the largest that fits, and the first that does not, or as
/// many as a fit needs. dp takes up the GPU count, and the micro-batches a step stay as many as they are. Throws
/// InputError for a GPU count that the other degrees do not divide.
RunTable sweepBatches(const Scenario& scenario, const Sweep& sweep, const std::stop_token& stop = {});

} // namespace shardscope
