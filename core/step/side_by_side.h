#pragma once

#include "core/step/trace.h"

namespace shardscope {

/// A simulated step and a measured one.
struct SideBySide {
    std::shared_ptr<const Timeline> timeline; ///< the simulated stages, and under them the measured devices
    Breakdown simulated;                      ///< `device` of both is into that timeline
    Breakdown measured;
};

/// Into the result's devices: that of the stage which a traced one lies in, as far as the trace tells. Else that of the
/// stage of its name, or of the busiest.
int simulatedDeviceFor(const Result& result, const Trace& trace, const TracedDevice& device);

/// The bars are those of the trace's `device`, and of the simulated one for it.
SideBySide sideBySide(const Result& result, const Trace& step, int device);

} // namespace shardscope
