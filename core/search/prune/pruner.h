#pragma once

#include "core/search/candidates.h"
#include "core/search/prune/frontier.h"
#include "core/search/prune/lower_bounds.h"

#include <functional>
#include <map>

namespace shardscope {

/// The valid choices for one family and pp. Each combination of them is a strategy.
struct Choices {
    std::vector<ScheduleChoice> schedules;
    std::vector<LayerOptions> layerOptions;
    std::vector<StateOptions> stateOptions;

    std::int64_t count() const { return std::ssize(schedules) * std::ssize(layerOptions) * std::ssize(stateOptions); }
};

/// Indices into Choices.
struct Pick {
    int schedule = 0;
    int layerOptions = 0;
    int stateOptions = 0;

    bool operator==(const Pick&) const = default;
};

struct Candidate {
    Pick pick;
    TimeAndMemory bound;
};

/// Chooses by their lower bounds which strategies to simulate.
class Pruner {
public:
    /// It refers to both, and leaves the scenario's schedule and memory options changed.
    Pruner(Scenario& scenario, LayerCache& cache) : m_scenario(scenario), m_cache(cache), m_bounds(scenario, cache) {}

    /// For the scenario's degrees. `choices` must last until the next call.
    void prepare(const Choices& choices);

    /// So that the landscape is seen and not only its peaks: the plainest strategy, and then for each schedule the
    /// memory options that look fastest among those that may fit. Interleaving is sampled at 2, 4, 8, ... chunks. There
    /// are as many as `effort` pays for, which is counted in forward passes.
    std::vector<Pick> samples(const Frontier& frontier, std::int64_t effort);

    /// Whether a pick's memory options rule it out, whatever its schedule.
    using Veto = std::function<bool(const Pick&)>;

    /// Those whose verdict is open, the most promising first. The others are added to `closed`.
    std::vector<Candidate> openCandidates(const Frontier& frontier, PruneCounts& closed, const Veto& veto = {});

private:
    /// The schedules that share a way to run the backward pass.
    struct ScheduleGroup {
        std::vector<int> schedules;
        ScheduleSummary average;
        std::vector<LayerBounds> layers; ///< for each of the layer memory options
        LayerBounds leastLayers;         ///< under any of them
    };

    class Pruning;
    struct Walk;

    /// Most choices of degrees are closed by m_anySchedule alone, and never need this.
    void prepareSchedules();

    /// `split` is empty for the stated one.
    const ScheduleSummary& summaryOf(const std::vector<int>& split);

    /// The simulator's step has one of these two, which differ only where it chooses between two splits.
    std::array<const ScheduleSummary*, 2> summariesOf(const Pick& pick);
    double meanSeconds(const ScheduleGroup& group, const LayerBounds& layers, int stateOptions) const;
    TimeAndMemory meanBound(const ScheduleGroup& group, const LayerBounds& layers, int stateOptions) const;
    std::vector<Walk> sampledSchedules() const;
    std::vector<Pick> optionsFastestFirst(const Frontier& frontier) const;

    Scenario& m_scenario;
    LayerCache& m_cache;
    LowerBounds m_bounds;
    std::map<std::tuple<Schedule, PipelineShape, std::vector<int>>, ScheduleSummary> m_knownSummaries;

    const Choices* m_choices = nullptr;
    ScheduleGroup m_anySchedule;
    std::vector<ScheduleGroup> m_groups;                              ///< empty until they are needed
    std::vector<const ScheduleSummary*> m_summaries;                  ///< for each schedule, split as stated
    std::map<std::pair<int, int>, const ScheduleSummary*> m_balanced; ///< by schedule and layer memory options
    std::vector<StateBounds> m_states;
};

} // namespace shardscope
