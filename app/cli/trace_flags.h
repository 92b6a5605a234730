#pragma once

#include "app/cli/command.h"
#include "core/diagnose/difference.h"

namespace shardscope {

/// The one that --step names; else the typical one if one is wanted, or none for the whole trace.
std::optional<std::size_t> chosenStepOf(const Trace& trace, const Arguments& arguments, bool wantsOne);

/// The one that --rank names, or else the one with most compute.
const TracedDevice& chosenDeviceOf(const Trace& trace, const Arguments& arguments);

/// The verdict, then the parts as a table with what else to try, where the difference can be split.
std::string differenceText(const StepDifference& difference);

} // namespace shardscope
