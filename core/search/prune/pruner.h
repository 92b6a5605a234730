#pragma once

#include "core/search/prune/prospects.h"

#include <map>

namespace shardscope {

struct Candidate {
    Pick pick;
    TimeAndMemory bound;
};

/// Chooses by their lower bounds which strategies to simulate.
class Pruner {
public:
    /// It refers to both, and leaves the scenario's schedule and memory options changed.
    Pruner(Scenario& scenario, LayerCache& cache) : m_scenario(scenario), m_cache(cache), m_priced(scenario, cache) {}

    /// To be called whenever the cache is cleared.
    void forgetLayers() { m_priced.forgetLayers(); }

    /// For the scenario's degrees and micro-batch. `choices` must last until the next call.
    void prepare(const Choices& choices);

    /// So that the landscape is seen and not only its peaks: the plainest strategy, and then for each schedule the
    /// memory options that look fastest among those that may fit. Interleaving is sampled at 2, 4, 8, ... chunks. There
    /// are as many as `effort` pays for, which is counted in forward passes.
    std::vector<Pick> samples(const Frontier& frontier, std::int64_t effort);

    /// The strategies of those prospects whose verdict is open, the most promising first. The others are added to
    /// `closed`.
    std::vector<Candidate> openCandidates(std::span<const Prospect> prospects, const Frontier& frontier,
                                          PruneCounts& closed);

private:
    /// The schedules that share a way to run the backward pass.
    struct ScheduleGroup {
        std::vector<int> schedules;
        ScheduleSet kinds;
        ScheduleSummary average;
    };

    struct ScheduleFacts {
        ScheduleSet kind;
        const ScheduleSummary* summary = nullptr; ///< split as stated; null until it is needed
    };

    class Pruning;
    struct Walk;

    /// Most choices of degrees are closed under any schedule at once, and never need this.
    void groupSchedules();

    /// `split` is empty for the stated one.
    const ScheduleSummary& summaryOf(const std::vector<int>& split);
    const ScheduleSummary& statedSummaryOf(int schedule);

    /// The simulator's step has one of these two, which differ only where it chooses between two splits.
    std::array<const ScheduleSummary*, 2> summariesOf(const Pick& pick);
    std::vector<Walk> sampledSchedules() const;
    std::vector<Pick> optionsFastestFirst(const Frontier& frontier);

    Scenario& m_scenario;
    LayerCache& m_cache;
    ChoiceBounds m_priced;
    std::map<std::tuple<Schedule, PipelineShape, std::vector<int>>, ScheduleSummary> m_knownSummaries;

    Choices m_choices;
    std::vector<ScheduleGroup> m_groups; ///< empty until they are needed
    std::vector<ScheduleFacts> m_schedules;
    std::map<std::pair<int, int>, const ScheduleSummary*> m_balanced; ///< by schedule and layer memory options
};

} // namespace shardscope
