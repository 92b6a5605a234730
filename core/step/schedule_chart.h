#pragma once

#include "core/engine/simulator.h"
#include "core/plan/order_rules.h"
#include "core/syntax/flags.h"

namespace shardscope {

/// What one chunk's passes take.
struct ChunkTimes {
    Duration forward = std::chrono::seconds(1);
    Duration inputGradient = forward;
    Duration weightGradient = forward;
    std::optional<Duration> paired{}; ///< by default the three together
};

/// Times that stand in for a model's.
struct PassTimes {
    std::vector<ChunkTimes> stages{ChunkTimes()}; ///< one for all, or one for each
    Duration send{};
};

/// From --pass-times and --send-time; nothing without the first. Throws InputError.
std::optional<PassTimes> passTimesOf(const Flags& flags);

/// The plan's passes with those times, and with nothing before or after them.
StepProgram programOf(const Plan& plan, const PassTimes& times);

inline constexpr std::size_t mostChartedPasses = 20'000;

/// When each stage runs each of its passes.
struct ScheduleChart {
    std::string name;
    OrderShape shape;
    PassOrder order;
    std::vector<std::vector<Interval>> times; ///< of each of those; the two of a pair share theirs
    std::vector<int> held;                    ///< the most micro-batches on each stage, counted once for each chunk
    Duration length{};                        ///< until the last pass ends
    bool hasStatedTimes = false;
    /// Where there is one, the passes stand end to end, and the other figures mean nothing.
    std::optional<OrderFault> fault{};

    Duration busy(int stage) const;
    /// The share of all stages' time in which they are idle.
    double bubble() const;
};

/// Of the scenario's pipeline alone, which may have an order that cannot run. Throws InputError for any other rule that
/// it breaks, for times that are not one for each stage, and for more than mostChartedPasses.
ScheduleChart scheduleChartOf(const Scenario& scenario, const PassTimes& times);
/// With the model's own times. Throws InputError for more than mostChartedPasses.
ScheduleChart scheduleChartOf(const Result& result);

/// "33 units, bubble 27.3%, at most 4 held"
std::string describe(const ScheduleChart& chart);

} // namespace shardscope
