#pragma once

#include "core/engine/stage_program.h"

namespace shardscope {

/// The rank classes of a stage begin each pass together, and it lasts until the slowest is done. `rank classes` has the
/// same step built for each of them in turn. Returns the program that they keep together, without its spans.
///
/// Their sums of gradients are moved to when the last of them takes part, unless `computeWaits` for such traffic.
StepProgram inLockstep(std::span<StepProgram> rankClasses, bool computeWaits);

} // namespace shardscope
