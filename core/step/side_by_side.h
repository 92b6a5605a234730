#pragma once

#include "core/step/trace.h"

namespace shardscope {

/// A simulated step and a measured one.
struct SideBySide {
    std::shared_ptr<const Timeline> timeline; ///< the simulated stages, and under them the measured devices
    Breakdown simulated;                      ///< `device` of both is into that timeline
    Breakdown measured;
    std::string caveat{}; ///< says so if the two are of different GPU counts
};

/// The bars are those of the trace's `device`, and of the stage that its rank lies in if the trace is of as many GPUs.
/// Else they are those of the stage of its name, or of the busiest.
SideBySide sideBySide(const Result& result, const Trace& step, int device);

/// The two step times, and the part in which they differ most.
std::string describeDifference(const SideBySide& both);

} // namespace shardscope
