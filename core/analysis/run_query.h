#pragma once

#include "core/analysis/run_filter.h"
#include "core/analysis/scatter.h"

namespace shardscope {

enum class Subset : std::uint8_t { All, Fitting, Front, BestOfStyles };

constexpr auto namesOf(Subset)
{
    return std::to_array<EnumName>(
        {{"all", "All"}, {"fitting", "Those that fit"}, {"front", "Pareto front"}, {"styles", "Best of each style"}});
}

/// How someone wants to see a table of runs.
struct RunQuery {
    RunFilter filter;
    Subset subset = Subset::All;
    Objective objective = Objective::Throughput;
    RunColumn colouredBy = RunColumn::Style;
    RunColumn sortedBy = RunColumn::Throughput;
    bool descending = true;
    std::optional<Budget> budget; ///< in place of the table's
};

/// The same runs as points and as rows.
struct RunListing {
    Scatter scatter;
    Rows order;                     ///< runs that lack the figure come last in either direction
    Tally<RunColumn, bool> columns; ///< those that tell something
    Findings findings;              ///< of the whole table
};

/// The subset is taken of the runs that pass the filter. If none fits, "those that fit" are all of them.
RunListing listRuns(std::shared_ptr<const RunTable> table, const RunQuery& query);

} // namespace shardscope
