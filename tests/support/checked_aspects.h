#pragma once

#include "core/runs/accuracy.h"

namespace shardscope::test {

/// What profiles/measured/checked.txt must hold: a line for each aspect that at least five of the runs have.
std::string checkedAspectsOf(std::span<const MeasuredRun> runs);

} // namespace shardscope::test
