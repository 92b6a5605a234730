#pragma once

#include "core/engine/simulator.h"

namespace shardscope {

inline constexpr int noStage = -1;

/// Where one stage's step goes.
struct Breakdown {
    int stage = 0;            ///< noStage for a timeline from a file
    CategoryTimes serialized; ///< compute, every transfer in full, and the bubble
    CategoryTimes overlapped; ///< compute, exposed communication and the bubble: the step time
    bool isSynthetic = false; ///< as in Totals
    int device = 0;           ///< into the result's devices, and the timeline's
    std::string name{};       ///< as Result::nameOf
};

/// How often each of the stage's passes runs in the step.
std::vector<int> runCounts(const Result& result, int stage);

Duration computeTime(const Result& result, const StageSummary& device);
Duration computeTime(const Result& result, int stage); ///< of its busiest rank class

/// The stage with the most compute; the earliest of equals.
int busiestStage(const Result& result);

/// Idle compute is exposed communication while one of the device's own transfers runs, and bubble otherwise.
Breakdown breakdownOf(const Result& result, const StageSummary& device);
Breakdown breakdownOf(const Result& result, int stage); ///< of its busiest rank class

/// `active` is the time in which the device computes or communicates.
Breakdown breakdownOf(const CategoryTimes& busy, Duration active, Duration length);

} // namespace shardscope
