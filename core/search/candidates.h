#pragma once

#include "core/search/space.h"

#include <bitset>

namespace shardscope {

// A strategy is a family, a micro-batch, a pp, the methods of its layer classes, and one of each of the three choices
// below. Where a setting would make no difference, as sequence parallelism without tp, only the first value that is
// allowed is listed.

/// The strategies that run their layers on the same devices in the same way, and so share lower bounds.
struct Family {
    /// The values of the searched settings that have no place of their own here or in the three choices.
    using Others = std::vector<std::pair<const Setting*, int>>;

    int gpus = 1;
    int globalBatch = 1;
    int tp = 1;
    int cp = 1;
    int ep = 1;
    bool sequenceParallel = false;
    ContextMethod contextMethod = ContextMethod::Ring;
    bool balancesStages = false;
    bool fillsGaps = false; ///< it balances layers only where stages with degrees of their own cannot go
    Others others{};
    std::vector<int> microBatches{}; ///< the sizes, rising
    int smallestMicroBatch = 1;      ///< of the space. It stands for all sizes where the batch does not divide.

    /// Whether it has that size of micro-batch at that dp.
    bool has(int dp, int microBatch, const SearchSpace& space) const;
    void applyTo(Scenario& scenario) const;
};

struct ScheduleChoice {
    Schedule schedule = Schedule::OneForwardOneBackward;
    int chunks = Strategy().chunks;
    bool overlapsExperts = false;

    void applyTo(Strategy& strategy) const;
};

/// Schedules, each with and without the overlap of experts.
using ScheduleSet = std::bitset<2 * enumCount<Schedule>>;

/// The one that the strategy runs by.
ScheduleSet scheduleSetOf(const Strategy& strategy);

/// The memory options that change a layer's operations.
struct LayerOptions {
    Recompute recompute = Recompute::None;
    int recomputeLayers = 0;
    int activationBits = 0;

    void applyTo(Strategy& strategy) const;
    bool operator==(const LayerOptions&) const = default;
};

/// The memory options that move things between and around the layers.
struct StateOptions {
    Zero zero = Zero::Off;
    int shardGroup = 0;
    Offload offload;

    void applyTo(Strategy& strategy) const;
};

/// The valid choices for one family, micro-batch and pp. Each combination of them is a strategy.
struct Choices {
    std::span<const ScheduleChoice> schedules;
    std::span<const LayerOptions> layerOptions;
    std::span<const StateOptions> stateOptions;

    std::int64_t count() const { return std::ssize(schedules) * std::ssize(layerOptions) * std::ssize(stateOptions); }
};

/// Indices into Choices.
struct Pick {
    int schedule = 0;
    int layerOptions = 0;
    int stateOptions = 0;

    bool operator==(const Pick&) const = default;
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
