#pragma once

#include "core/search/candidates.h"
#include "core/trainers/trainer_rules.h"

#include <map>

namespace shardscope {

/// Rules trainers out for many strategies at once, by the settings that each rule is about. It never rules out one that
/// StartCheck would name.
class TrainerSieve {
public:
    /// It refers to `scenario`, and leaves its schedule changed. A rule that is only about `limited` rules out nobody.
    TrainerSieve(Scenario& scenario, TrainerSet candidates, SettingSet limited)
        : m_scenario(scenario), m_candidates(candidates), m_limited(limited)
    {
    }

    /// Those that may start the scenario's degrees with some micro-batch, schedule and memory options.
    TrainerSet allowingDegrees();
    /// Why that trainer is not among them.
    std::string objectionToDegrees(Trainer trainer);
    /// Those of `trainers` that may start its degrees and memory options with some micro-batch and schedule.
    TrainerSet allowingMemoryOptions(TrainerSet trainers);

    /// The schedules under which one of `trainers` may start its memory options. It is quick, since it leaves out the
    /// rules about the degrees, and remembers.
    ScheduleSet schedulesOf(TrainerSet trainers);

    /// After a change to other than the degrees, the micro-batch, the schedule and the memory options.
    void forget() { m_known.clear(); }

private:
    using SchedulesByTrainer = EnumArray<Trainer, ScheduleSet>;

    /// The rules that are broken whatever becomes of the `open` settings, the micro-batch and the schedule.
    std::vector<BrokenRule> objectionsOf(Trainer trainer, SettingSet open, Wording wording);
    TrainerSet allowing(TrainerSet trainers, SettingSet open);
    const SchedulesByTrainer& schedulesByTrainer();
    ScheduleSet askForSchedules(Trainer trainer);

    Scenario& m_scenario;
    TrainerSet m_candidates;
    SettingSet m_limited;
    std::map<std::array<int, 5>, SchedulesByTrainer> m_known;
};

} // namespace shardscope
