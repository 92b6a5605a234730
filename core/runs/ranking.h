#pragma once

#include "core/runs/run_columns.h"

namespace shardscope {

enum class Objective : std::uint8_t { Throughput, Latency, Memory, Cost, Days };

constexpr auto namesOf(Objective)
{
    return std::to_array<EnumName>({{"throughput", "Highest throughput"},
                                    {"latency", "Shortest step"},
                                    {"memory", "Least memory"},
                                    {"cost", "Lowest cost"},
                                    {"days", "Fewest days"}});
}

/// Those that figures of results can be drawn by.
inline constexpr std::array speedObjectives{Objective::Throughput, Objective::Latency};

/// The column that measures it; throughput where the budget lacks what it needs.
RunColumn columnOf(Objective objective, const Budget& budget);

/// What makes a run the best. Failures cost a larger cluster more, in days and in money.
struct Goal {
    Goal(Objective wanted = Objective::Throughput, const Failures& suffered = {})
        : objective(wanted), failures(suffered)
    {
    }

    Objective objective;
    Failures failures;
};

/// In proportion to what the objective would have least of: time, memory or money.
double scoreOf(const Run& run, const Goal& goal);

Rows allRows(std::span<const Run> runs);

/// Up to `count` of those that worked and fit, the best first. Of equals the one with less memory is better, and by
/// memory the faster one. Cost goes by GPU-hours a sample, so no price is needed to rank.
Rows bestFirst(std::span<const Run> runs, const Goal& goal = {},
               std::size_t count = std::numeric_limits<std::size_t>::max());

/// Those of `rows` that fit and that no other beats in both memory and the objective, by rising memory. Memory itself
/// is weighed against throughput.
Rows paretoFront(std::span<const Run> runs, std::span<const std::size_t> rows, const Goal& goal);
Rows paretoFront(std::span<const Run> runs, const Goal& goal = {});

/// The best of each style among `rows`, the best first. Memory is no objective here either.
Rows bestOfStyles(std::span<const Run> runs, std::span<const std::size_t> rows, const Goal& goal);

/// What a table of runs comes to.
struct Findings {
    std::size_t fitting = 0;
    Rows best;
    Rows front;
    Rows bestOfStyles;
    std::optional<std::size_t> closest; ///< where none fits, the one with least memory

    // The fastest that fit, at the GPU count and batch of the best of all.
    std::optional<std::size_t> bestPerStage{};
    std::optional<std::size_t> bestUniform{};
};

/// The throughput of the one over that of the other, if there are both.
std::optional<double> gainOverUniform(std::span<const Run> runs, const Findings& findings);

Findings findingsOf(std::span<const Run> runs, const Goal& goal, std::size_t bestCount);

} // namespace shardscope
