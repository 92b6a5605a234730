#pragma once

#include "core/search/candidates.h"
#include "core/search/prune/floor.h"
#include "core/search/prune/frontier.h"

#include <map>

namespace shardscope {

/// The valid choices for one family and pp. Each combination of them is a strategy.
struct Choices {
    std::vector<ScheduleChoice> schedules;
    std::vector<LayerSavers> layerSavers;
    std::vector<StateSavers> stateSavers;

    std::int64_t count() const { return std::ssize(schedules) * std::ssize(layerSavers) * std::ssize(stateSavers); }
};

/// Indices into Choices.
struct Pick {
    int schedule = 0;
    int layerSavers = 0;
    int stateSavers = 0;

    bool operator==(const Pick&) const = default;
};

struct Candidate {
    Pick pick;
    Standing floor;
};

/// Chooses by their floors which strategies to simulate.
class Sieve {
public:
    /// It refers to both, and leaves the scenario's schedule and savers changed.
    Sieve(Scenario& scenario, LayerCache& cache) : m_scenario(scenario), m_cache(cache), m_floors(scenario, cache) {}

    /// For the scenario's degrees. `choices` must last until the next call.
    void prepare(const Choices& choices);

    /// So that the landscape is seen and not only its peaks: the plainest strategy, and then for each schedule the
    /// savers that look fastest among those that may fit. Interleaving is sampled at 2, 4, 8, ... chunks. There are as
    /// many as `effort` pays for, which is counted in forward passes.
    std::vector<Pick> samples(const Frontier& frontier, std::int64_t effort) const;

    /// Those whose prospect is open, the most promising first. The others are added to `closed`.
    std::vector<Candidate> openCandidates(const Frontier& frontier, ProspectCounts& closed);

private:
    /// The schedules that share a way to run the backward pass.
    struct ScheduleGroup {
        std::vector<int> schedules;
        Outline average;
        std::vector<LayerFloors> layers; ///< for each of the layer savers
        LayerFloors leastLayers;         ///< under any of them
    };

    class Sifting;
    struct Walk;

    /// `split` is empty for the stated one.
    const Outline& outlineOf(const std::vector<int>& split);

    /// The simulator's step has one of these two, which differ only where it chooses between two splits.
    std::array<const Outline*, 2> outlinesOf(const Pick& pick);
    Standing meanFloor(const ScheduleGroup& group, const LayerFloors& layers, int stateSavers) const;
    std::vector<Walk> sampledSchedules() const;
    std::vector<Pick> saversFastestFirst(const Frontier& frontier) const;

    Scenario& m_scenario;
    LayerCache& m_cache;
    Floors m_floors;
    std::map<std::tuple<Schedule, PipelineShape, std::vector<int>>, Outline> m_knownOutlines;

    const Choices* m_choices = nullptr;
    std::vector<ScheduleGroup> m_groups;
    std::vector<const Outline*> m_outlines;                   ///< for each schedule, split as stated
    std::map<std::pair<int, int>, const Outline*> m_balanced; ///< by schedule and layer savers
    std::vector<StateFloors> m_states;
};

} // namespace shardscope
