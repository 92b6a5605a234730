#pragma once

#include "core/search/summary.h"
#include "core/syntax/flags.h"

namespace shardscope {

/// What a server is asked for.
struct ServingGoal {
    LatencyLimits limits;
    double requestsPerS = 0; ///< 0 where no rate is asked for

    bool operator==(const ServingGoal&) const = default;
};

inline constexpr std::string_view firstTokenFlag = "--max-first-token";
inline constexpr std::string_view perTokenFlag = "--max-per-token";
inline constexpr std::string_view requestRateFlag = "--request-rate";

/// From those three flags. Throws InputError.
ServingGoal servingGoalOf(const Flags& flags);

/// What a search of a scenario that serves comes to, for the window, the terminal and JSON alike.
struct ServingAnswer {
    ServingGoal goal;
    SearchOutcome outcome;
    SearchSummary summary;
    std::optional<Run> forRate; ///< copies of one of the layouts, on the fewest GPUs that take the goal's rate
};

/// Only the budget's price counts.
ServingAnswer servingAnswerOf(const Scenario& scenario, const SearchSpace& space, SearchOptions options,
                              const ServingGoal& goal, const Budget& budget, const SearchListener& listener = {});

/// The best plan within the limits and the GPUs for the rate, or why there are none. A sentence each.
std::vector<std::string> describe(const ServingAnswer& answer);

} // namespace shardscope
