#pragma once

#include "app/cli/command.h"
#include "core/diagnose/difference.h"

namespace shardscope {

/// The one that --step names; else the typical one if one is wanted, or none for the whole trace.
std::optional<std::size_t> chosenStepOf(const Trace& trace, const Arguments& arguments, bool wantsOne);

/// The one that --rank names, or else the one with most compute.
const TracedDevice& chosenDeviceOf(const Trace& trace, const Arguments& arguments);

/// The table of its parts, and under it what to try. Empty where it has none.
std::string partsText(const StepDifference& difference);

} // namespace shardscope
