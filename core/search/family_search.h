#pragma once

#include "core/search/prune/pruner.h"
#include "core/search/search.h"
#include "core/search/start_check.h"
#include "core/search/trainer_sieve.h"
#include "core/search/valid_choices.h"
#include "core/step/uncertainty.h"

namespace shardscope {

/// Goes through one family after another, on one thread.
class FamilySearch {
public:
    /// Given each run as it is simulated. Returning false ends the family there.
    using Found = std::function<bool(Run)>;
    /// Whether to sample the landscape at the family's micro-batch of that index.
    using IsSampled = std::function<bool(std::size_t)>;

    /// It refers to `space` and `options`.
    FamilySearch(Scenario scenario, const SearchSpace& space, const SearchOptions& options,
                 const std::shared_ptr<OrderCache>& orders);

    /// What it simulates depends on nothing but the arguments. Returns what it left out.
    Rejections run(const Family& family, Frontier frontier, const IsSampled& isSampled, const Found& found);

private:
    /// One pp of the family.
    struct Pipeline {
        int pp = 1;
        int dp = 1;
        std::vector<ClassStrategies> classes;
        TrainerSet trainers{};   ///< that may start it
        std::string objection{}; ///< of the trainer that was asked for, if that cannot
        std::optional<Prospects> prospects{};
    };

    std::vector<Pipeline> begin(const Family& family);
    void applyMemoryOptions(int layerOptions, int stateOptions);
    /// Whether trainers' rules may be asked about many strategies at once.
    bool sieves() const;
    std::vector<Prospect> siftProspects(Pipeline& pipeline, const Frontier& frontier, PruneCounts& closed);
    Prospects& listProspects(Pipeline& pipeline);

    // These return whether to go on.
    bool simulateAll(const Found& found);
    bool simulateBest(Pipeline& pipeline, Frontier& frontier, bool isSampled, const Found& found);

    /// Counts strategies that no trainer can start, or the one that was asked for cannot.
    void rejectUnstartable(std::int64_t count, std::string_view objection);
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

    Simulator m_simulator;
    StartCheck m_starts;
    TrainerSieve m_sieve;
    ValidChoices m_valid{m_scenario, m_space};

    Pruner m_pruner{m_scenario, m_simulator.layers()};
    SpreadCache m_spreads;
    Family::Others m_others; ///< of the family that the sieve and the spreads are for

    // For the bounds of a whole family.
    int m_commonMultiple = 0; ///< of its micro-batches; 0 where that tells nothing of the others
    LayerCache m_commonLayers{m_scenario};
    ChoiceBounds m_commonBounds{m_scenario, m_commonLayers};

    Choices m_choices;
    Rejections m_rejections;
};

} // namespace shardscope
