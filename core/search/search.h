#pragma once

#include "core/plan/validity.h"
#include "core/runs/serving_front.h"
#include "core/search/space.h"

#include <functional>
#include <map>
#include <stop_token>

namespace shardscope {

/// About 450 MB. A search that finds more stops there.
inline constexpr std::size_t mostRuns = 2'000'000;

enum class Coverage : std::uint8_t {
    /// Leaves out only what provably is not on the Pareto front, not among the `ranked` best by any objective, and not
    /// the fastest of its style. That holds for each GPU count and batch. Of the rest it simulates a sample.
    /// Where there are no lower bounds to prove it with, it simulates everything.
    Best,
    Answer, ///< the same without the sample, for where no scatter is drawn
    Exhaustive,
    FirstThatFits,
};

struct SearchOptions {
    Coverage coverage = Coverage::Best;
    double headroom = 0; ///< the share of each device's memory that a strategy must leave free to fit
    std::size_t ranked = 10;
    int threads = 0;                      ///< 0: one for each core
    std::optional<Objective> objective{}; ///< the only one by which the `ranked` best are wanted
    LatencyLimits limits{};               ///< each layout of a server is also simulated just within them

    bool operator==(const SearchOptions&) const = default;
};

/// All that a search's outcome depends on.
struct SearchRequest {
    Scenario scenario;
    SearchSpace space;
    SearchOptions options;

    bool operator==(const SearchRequest&) const = default;
};

/// A search around a scenario that is open. It is the same for two that differ only in what it varies.
SearchRequest searchAround(const Scenario& scenario, SearchSpace limits, const SearchOptions& options);

/// How many strategies were not simulated, and why.
struct Rejections {
    EnumArray<Rule, std::int64_t> broken;          ///< by the first rule that each breaks
    std::map<std::string, std::int64_t> byTrainer; ///< likewise, among those that were still worth simulating
    std::int64_t unstartable = 0;                  ///< likewise, by the rules of every trainer
    std::int64_t tooLargeForTrainers = 0;          ///< they fit under the scenario's stack, but under no trainer's
    std::int64_t tooLarge = 0;
    std::int64_t tooLargeForHost = 0;
    std::int64_t dominated = 0;

    /// Those that have a count, the commonest first.
    std::vector<std::pair<std::string_view, std::int64_t>> byReason() const;

    Rejections& operator+=(const Rejections& other);
    bool operator==(const Rejections&) const = default;
};

struct SearchOutcome {
    RunTable table; ///< the same, in the same order, on any number of threads
    Rejections rejected;
    bool isComplete = true;
};

struct SearchListener {
    /// Given what has been found so far, and the share of the work that is done. It is called from any of
    /// the search's threads, but from one at a time.
    std::function<void(const SearchOutcome& soFar, double done)> progressed;

    /// Once this is set the search ends, with what it has found.
    std::stop_token stop{};
};

SearchOutcome search(const Scenario& scenario, const SearchSpace& space, const SearchOptions& options = {},
                     const SearchListener& listener = {});

/// Every strategy of scatterGridAround.
SearchOutcome searchGrid(const Scenario& scenario, int threads = 0, const SearchListener& listener = {});

/// A strategy of the space that fits on more GPUs than it has, and on as few as were found to do: the count is
/// doubled until one fits, and then the last doubling is gone through in eighths, by whole nodes.
std::optional<Run> firstFitOnMoreGpus(const Scenario& scenario, const SearchSpace& space, SearchOptions options,
                                      const std::stop_token& stop = {});

} // namespace shardscope
