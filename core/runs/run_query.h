#pragma once

#include "core/runs/run_filter.h"
#include "core/runs/scatter.h"
#include "core/runs/sources.h"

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
    std::optional<std::string> path; ///< only the runs of that file
    std::optional<std::string> model;
    Subset subset = Subset::All;
    Objective objective = Objective::Throughput;
    RunColumn colouredBy = RunColumn::Style;
    RunColumn sortedBy = RunColumn::Throughput;
    bool descending = true;
    std::optional<Budget> budget; ///< in place of the table's
    bool wantsFindings = true;
};

/// The same runs as points and as rows.
struct RunListing {
    Scatter scatter;
    std::vector<Scatter> facets;
    Rows order;                      ///< runs that lack the figure come last in either direction
    std::set<RunColumn> columns;     ///< those that tell something
    Findings findings;               ///< of the whole table
    std::vector<Subject> subjects{}; ///< of the query's file, without their rows
};

/// Ascending. The subset is taken of the runs that pass the rest. If none fits, "those that fit" are all of them.
Rows rowsFor(const RunTable& table, const RunQuery& query);

/// The rows as the query sorts them.
Rows orderOf(const RunTable& table, const Rows& rows, const RunQuery& query);

RunListing listRuns(std::shared_ptr<const RunTable> table, const RunQuery& query);

} // namespace shardscope
