#pragma once

#include "core/base/text.h"
#include "core/explore/serving_answer.h"
#include "core/runs/serving_score.h"

namespace shardscope {

// What the commands print of a scenario that serves.

/// The lines of `simulate` from the workload to the throughput.
TextRows servingRowsOf(const Result& result, const SteadyState& state, const Budget& budget);

std::string servingSearchReport(const ServingAnswer& answer, const Scenario& scenario);

/// A table by source; empty if nothing was measured.
std::string servingScoreTable(const ServingScore& score);

} // namespace shardscope
