#pragma once

#include "core/analysis/run_table.h"

#include <functional>
#include <map>

namespace shardscope {

/// Every way to write `devices` as dp x tp x pp x cp, each with the cp and the other settings of `strategy`.
std::vector<Strategy> factorisations(const Strategy& strategy, int devices);

/// What a search may not vary.
struct Fixed {
    std::optional<int> dp;
    std::optional<int> tp;
    std::optional<int> pp;
    std::optional<int> microBatch;
    std::optional<int> microBatches;
    std::vector<int> layersPerStage;
};

struct SearchOutcome {
    RunTable table;                      ///< in the order of the grid, on any number of threads
    std::map<std::string, int> rejected; ///< by the first rule that each breaks
};

/// Told how far the search is, from any of its threads. Returning false stops it; what was found so far is kept.
using SearchProgress = std::function<bool(std::size_t done, std::size_t total)>;

/// Simulates every dp x tp x pp x micro-batch on the scenario's GPUs. With 0 threads it uses all cores.
SearchOutcome searchGrid(const Scenario& scenario, const Fixed& fixed = {}, int threads = 0,
                         const SearchProgress& progress = {});

/// Whether two scenarios differ only in what the grid varies.
bool haveSameGrid(const Scenario& one, Scenario other);

} // namespace shardscope
