#pragma once

#include "core/search/prune/pruner.h"
#include "core/search/search.h"
#include "core/search/start_check.h"
#include "core/step/uncertainty.h"

namespace shardscope {

/// Goes through one family after another, on one thread.
class FamilySearch {
public:
    /// Given each run as it is simulated. Returning false ends the family there.
    using Found = std::function<bool(Run)>;

    /// It refers to `space` and `options`.
    FamilySearch(Scenario scenario, const SearchSpace& space, const SearchOptions& options);

    /// What it simulates depends on nothing but the family and the frontier. Returns what it left out.
    Rejections run(const Family& family, Frontier frontier, bool isSampled, const Found& found);

private:
    bool keepValidChoices(const Family& family);
    template <class Choice>
    void keepValid(std::vector<Choice>& choices, std::int64_t strategiesEach);

    // These return whether to go on.
    bool simulateAll(const Found& found);
    bool simulateBest(Frontier& frontier, bool isSampled, const Found& found);

    /// Whether no trainer can start the scenario with these memory options, under any schedule; or with `pick` null,
    /// under any options.
    bool isHopeless(const Pick* pick);
    /// Counts the scenario if it is not.
    bool isOffered(const StartCheck::Verdict& verdict);
    /// Nothing if it is not offered, or if the host overflows: among the runs, which go by the GPUs' memory, it would
    /// look as if it fitted.
    std::optional<Run> simulate(const Pick& pick);

    Scenario m_scenario;
    const SearchSpace& m_space;
    const SearchOptions& m_options;

    bool m_mayPrune;
    bool m_needsTrainer; ///< it offers only what some trainer can start

    StartCheck m_starts;
    Simulator m_simulator{m_scenario};
    Pruner m_pruner{m_scenario, m_simulator.layers()};
    SpreadCache m_spreads;
    std::vector<std::pair<const Setting*, int>> m_others; ///< of the family that those are for
    Choices m_choices;
    Rejections m_rejections;
};

} // namespace shardscope
