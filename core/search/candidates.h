#pragma once

#include "core/search/space.h"

namespace shardscope {

// A strategy is a family, a pp, the methods of its layer classes, and one of each of the three choices below. Where a
// setting would make no difference, as sequence parallelism without tp, only the first value that is allowed is listed.

/// The strategies that run their layers on the same devices in the same way, and so share the layers' prices.
struct Family {
    int gpus = 1;
    int globalBatch = 1;
    int microBatch = 1;
    int tp = 1;
    int cp = 1;
    int ep = 1;
    bool sequenceParallel = false;
    ContextMethod contextMethod = ContextMethod::Ring;
    bool balancesStages = false;
    bool fillsGaps = false;            ///< it balances layers only where stages with degrees of their own cannot go
    bool hasSmallestMicroBatch = true; ///< such a family stands for all sizes where the batch does not divide

    /// The values of the searched settings that have no place of their own here or in the three choices.
    std::vector<std::pair<const Setting*, int>> others{};

    void applyTo(Scenario& scenario) const;
};

struct ScheduleChoice {
    Schedule schedule = Schedule::OneForwardOneBackward;
    int chunks = Strategy().chunks;
    bool overlapsExperts = false;

    void applyTo(Strategy& strategy) const;
};

/// The memory options that change a layer's operations.
struct LayerOptions {
    Recompute recompute = Recompute::None;
    int recomputeLayers = 0;
    int activationBits = 0;

    void applyTo(Strategy& strategy) const;
};

/// The memory options that move things between and around the layers.
struct StateOptions {
    Zero zero = Zero::Off;
    int shardGroup = 0;
    Offload offload;

    void applyTo(Strategy& strategy) const;
};

/// Each GPU count with each global batch. Throws InputError for those that cannot be searched.
std::vector<Family> sizesOf(const Scenario& scenario, const SearchSpace& space);

/// By GPU count and batch, and within those in an order that takes in the whole range early.

std::vector<Family> familiesOf(const Scenario& scenario, const SearchSpace& space);

/// The values of pp. dp takes the rest of the GPUs.
std::vector<int> stageCountsOf(const Family& family, const SearchSpace& space);

// For the scenario's degrees.
std::vector<ClassStrategies> classChoicesOf(const Scenario& scenario, const SearchSpace& space);
std::vector<ScheduleChoice> scheduleChoicesOf(const Scenario& scenario, const SearchSpace& space);

/// For a family that fills gaps: ZB-V, and 1F1B too under ep, cp or layer classes; others only if a limit names them.
void keepGapSchedules(std::vector<ScheduleChoice>& choices, const Family& family, const SearchSpace& space);

std::vector<LayerOptions> layerOptionsOf(const Scenario& scenario, const SearchSpace& space);
std::vector<StateOptions> stateOptionsOf(const Scenario& scenario, const SearchSpace& space);

} // namespace shardscope
