#pragma once

#include "core/search/prune/choice_bounds.h"
#include "core/search/prune/frontier.h"

#include <functional>

namespace shardscope {

/// A choice of memory options that may yet be among the best, as indices into Choices.
struct Prospect {
    int layerOptions = 0;
    int stateOptions = 0;
    ScheduleSet schedules; ///< under which it may be offered
};

/// The prospects of one family and pp, sifted for one micro-batch size after another without pricing it. A micro-batch
/// that is k times as large takes at most k times the time and the memory. So the prices of one size, of which all
/// others are divisors, put a lower bound under them all.
class Prospects {
public:
    /// It refers to both, and the degrees must be the same whenever it is called. `vetoed` counts the choices that are
    /// not in `all`.
    Prospects(Scenario& scenario, ChoiceBounds& bounds, const std::vector<Prospect>& all, std::int64_t vetoed);

    /// Until this is called, every prospect comes through each sifting.
    void priceAt(int commonMultiple, const Choices& choices);

    /// Narrows a prospect's schedules. It is asked once, and only about those that are otherwise open.
    using Vetting = std::function<ScheduleSet(const Prospect&)>;

    /// Those that are open at the scenario's micro-batch, which must be no smaller than at the last call. `closed`
    /// gets the count of the others.
    std::vector<Prospect> sift(const Frontier& frontier, const Vetting& vetting, PruneCounts& closed);

private:
    struct Entry {
        Prospect prospect;
        bool isVetted = false;
        std::size_t state = 0; ///< into m_states
        TimeAndMemory least{}; ///< at any size that is still to come
    };

    struct Verdicts {
        PruneVerdict now = PruneVerdict::Open;
        bool lasts = false; ///< it holds for every larger size
    };

    Verdicts judge(Entry& entry, const ScheduleSummary& average, const LayerBounds& layers,
                   const Frontier& frontier) const;

    Scenario& m_scenario;
    ChoiceBounds& m_choiceBounds;
    std::vector<Entry> m_entries;
    PruneCounts m_closed; ///< for good

    int m_pricedSize = 0;
    std::vector<const LayerBounds*> m_layers; ///< for each choice of layer options that has a prospect
    std::vector<StateBounds> m_states;
};

} // namespace shardscope
