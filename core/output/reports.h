#pragma once

#include "core/open/input.h"
#include "core/search/summary.h"

namespace shardscope {

// The JSON that commands print. Its keys are a contract with scripts.

std::string simulationJson(const Result& result, const std::optional<LoggedSteps>& logged, const Warnings& warnings);

/// A search keeps only its runs' totals, so `resultOf` simulates one again in full.
std::string searchJson(const SearchOutcome& outcome, const SearchSummary& summary, Objective objective,
                       const std::function<Result(const Run&)>& resultOf, double elapsedSeconds);

std::string scoreJson(const Score& score, const Predictions& predictions, const Warnings& warnings);

} // namespace shardscope
