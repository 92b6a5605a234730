#include "core/search/trainer_sieve.h"

#include "core/plan/plan.h"

namespace shardscope {
namespace {

constexpr SettingSet batchSettings{SettingId::MicroBatch, SettingId::MicroBatches};
constexpr SettingSet scheduleSettings{SettingId::Schedule, SettingId::OverlapExperts};
constexpr SettingSet memorySettings{SettingId::Recompute, SettingId::RecomputeLayers, SettingId::ActivationBits,
                                    SettingId::Zero,      SettingId::ShardGroup,      SettingId::Offload};

} // namespace

TrainerSet TrainerSieve::allowingDegrees()
{
    LayerOptions().applyTo(m_scenario.strategy);
    StateOptions().applyTo(m_scenario.strategy);
    return allowing(m_candidates, memorySettings);
}

std::string TrainerSieve::objectionToDegrees(Trainer trainer)
{
    return objectionsOf(trainer, memorySettings, Wording::Spelled).at(0).words.cause;
}

TrainerSet TrainerSieve::allowingMemoryOptions(TrainerSet trainers)
{
    const SchedulesByTrainer& schedules = schedulesByTrainer();
    TrainerSet worthAsking;
    for (const Trainer trainer : allOf<Trainer>()) {
        if (trainers.contains(trainer) && schedules[trainer].any())
            worthAsking.insert(trainer);
    }
    return allowing(worthAsking, {});
}

ScheduleSet TrainerSieve::schedulesOf(TrainerSet trainers)
{
    const SchedulesByTrainer& schedules = schedulesByTrainer();
    ScheduleSet all;
    for (const Trainer trainer : allOf<Trainer>())
        all |= trainers.contains(trainer) ? schedules[trainer] : ScheduleSet();
    return all;
}

std::vector<BrokenRule> TrainerSieve::objectionsOf(Trainer trainer, SettingSet open, Wording wording)
{
    open = open | batchSettings | scheduleSettings | SettingSet{SettingId::Chunks};
    ScheduleChoice().applyTo(m_scenario.strategy);
    std::vector<BrokenRule> broken = rulesBroken(m_scenario, statedSplit(m_scenario), trainer, wording);
    std::erase_if(broken,
                  [&](const BrokenRule& rule) { return m_limited.includes(rule.about) || open.meets(rule.about); });
    return broken;
}

TrainerSet TrainerSieve::allowing(TrainerSet trainers, SettingSet open)
{
    TrainerSet allowed;
    for (const Trainer trainer : allOf<Trainer>()) {
        if (trainers.contains(trainer) && objectionsOf(trainer, open, Wording::Omitted).empty())
            allowed.insert(trainer);
    }
    return allowed;
}

const TrainerSieve::SchedulesByTrainer& TrainerSieve::schedulesByTrainer()
{
    const Strategy& strategy = m_scenario.strategy;
    // A rule that ties pp to an option asks only whether there is a pipeline.
    int flags = strategy.activationBits;
    for (const bool isOn : {strategy.pp > 1, strategy.ep > 1, strategy.offload.activations, strategy.offload.optimizer,
                            strategy.offload.weights})
        flags = 2 * flags + (isOn ? 1 : 0);
    const auto [known, isNew] =
        m_known.try_emplace({flags, static_cast<int>(strategy.zero), static_cast<int>(strategy.recompute),
                             strategy.recomputeLayers, strategy.shardGroup});
    for (const Trainer trainer : allOf<Trainer>()) {
        if (isNew && m_candidates.contains(trainer))
            known->second[trainer] = askForSchedules(trainer);
    }
    return known->second;
}

ScheduleSet TrainerSieve::askForSchedules(Trainer trainer)
{
    Strategy& strategy = m_scenario.strategy;
    const SettingSet options = scheduleSettings | memorySettings;
    const auto stands = [&](const BrokenRule& rule) {
        return !m_limited.includes(rule.about) && options.meets(rule.about) &&
               (options | SettingSet{SettingId::Pp}).includes(rule.about);
    };
    // No rule that stands depends on the split.
    const std::vector<int> split = evenSplit(m_scenario.model, strategy.pp);
    ScheduleSet schedules;
    for (const bool overlapsExperts : {false, true}) {
        for (const Schedule schedule : allOf<Schedule>()) {
            ScheduleChoice{.schedule = schedule, .overlapsExperts = overlapsExperts}.applyTo(strategy);
            if (overlapsExperts != pairsForExperts(strategy))
                continue;
            const std::vector<BrokenRule> broken = rulesBroken(m_scenario, split, trainer, Wording::Omitted);
            if (std::ranges::none_of(broken, stands))
                schedules |= scheduleSetOf(strategy);
            else if (std::ranges::any_of(broken, [&](const BrokenRule& rule) {
                         return stands(rule) && !scheduleSettings.meets(rule.about);
                     }))
                return {};
        }
    }
    return schedules;
}

} // namespace shardscope
