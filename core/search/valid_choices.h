#pragma once

#include "core/plan/validity.h"
#include "core/search/candidates.h"

#include <map>

namespace shardscope {

using RuleCounts = EnumArray<Rule, std::int64_t>;

/// Lists the choices that break no rule, for one set of degrees after another. No rule ties two of the three choices
/// together, so each is checked with the plainest of the others.
class ValidChoices {
public:
    /// It refers to both, and leaves the scenario's schedule and memory options changed.
    ValidChoices(Scenario& scenario, const SearchSpace& space) : m_scenario(scenario), m_space(space) {}

    /// It refers to `family` until the next one begins.
    void begin(const Family& family);

    /// For the scenario's degrees and micro-batch; they last until the next call. The invalid strategies are added to
    /// `broken`, each under the first rule that it breaks.
    Choices list(RuleCounts& broken);

private:
    struct MemoryOptions {
        std::vector<LayerOptions> layers;
        std::vector<StateOptions> states;
        RuleCounts broken{}; ///< for each schedule
    };

    struct Schedules {
        std::vector<ScheduleChoice> listed;
        bool areChecked = false; ///< not until they are asked of valid degrees
        std::vector<ScheduleChoice> valid{};
        RuleCounts broken{}; ///< for each choice of memory options
    };

    MemoryOptions checkMemoryOptions(int microBatch);
    void checkSchedules(Schedules& schedules);

    Scenario& m_scenario;
    const SearchSpace& m_space;
    const Family* m_family = nullptr;
    Family::Others m_others;
    bool m_mayRemember = false;

    std::map<int, MemoryOptions> m_options;                      ///< of the family, by pp
    std::map<std::tuple<int, int, bool>, Schedules> m_schedules; ///< by pp, micro-batches, and whether there is ep
};

} // namespace shardscope
