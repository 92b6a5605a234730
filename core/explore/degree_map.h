#pragma once

#include "core/runs/run_table.h"

#include <iosfwd>

namespace shardscope {

struct DegreeCell {
    int dp = 0; ///< 0 where tp × pp does not divide the GPUs
    int tp = 1;
    int pp = 1;
    std::optional<Run> run{}; ///< the fastest that fits, or else the one with least memory
    std::string rule{};       ///< that forbids these degrees, where there is no run

    bool fits() const { return run && !run->overflows(); }
};

/// Every tp against every pp on a scenario's GPUs, with dp taking the rest.
struct DegreeMap {
    std::vector<int> tps;
    std::vector<int> pps;
    std::vector<DegreeCell> cells; ///< a row for each tp
    double bestSamplesPerS = 0;    ///< of those that fit

    /// Null if the map has no such degrees.
    const DegreeCell* find(int tp, int pp) const;
};

/// `grid` is the scenario's searchGrid. Beyond its largest degrees, the next power of two shows why they end there.
DegreeMap degreeMapOf(const Scenario& scenario, const RunTable& grid);

void writeDegreeMapCsv(std::ostream& out, const DegreeMap& map);

} // namespace shardscope
