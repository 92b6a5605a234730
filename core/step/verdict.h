#pragma once

#include "core/engine/breakdown.h"

namespace shardscope {

/// One sentence on what limits the strategy.
std::string verdictOn(const Result& result, const Breakdown& bars);

} // namespace shardscope
