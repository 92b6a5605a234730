#include "core/search/start_check.h"

#include "core/engine/balance.h"
#include "core/trainers/trainer_info.h"

namespace shardscope {

StartCheck::StartCheck(const Scenario& scenario, const std::shared_ptr<OrderCache>& orders, TrainerSet candidates,
                       const TrainerStacks& stacks, SettingSet limited)
    : m_scenario(scenario), m_candidates(candidates), m_limited(limited)
{
    std::shared_ptr<Software> last;
    for (const Trainer trainer : allOf<Trainer>()) {
        const std::optional<Stack>& stack = stacks[trainer];
        if (!candidates.contains(trainer) || !stack || *stack == scenario.stack)
            continue;
        if (!last || last->scenario.stack != *stack)
            last = std::make_shared<Software>(
                Scenario{scenario.model, scenario.cluster, scenario.strategy, scenario.workload, *stack}, orders);
        m_software[trainer] = last;
    }
}

std::vector<BrokenRule> StartCheck::objectionsOf(Trainer trainer, TrainerCheck& check) const
{
    std::vector<BrokenRule> broken = check.brokenOf(trainer);
    // The simulator may keep the even split in place of the balanced one.
    if (broken.empty() && m_scenario.strategy.balanceStages)
        return rulesBroken(m_scenario, statedSplit(m_scenario), trainer,
                           check.isSpelled() ? Wording::Spelled : Wording::Omitted);
    return broken;
}

StartCheck::Verdict StartCheck::byRules(LayerCache& layers) const
{
    if (m_candidates.empty())
        return {};
    const std::vector<int> split = splitOf(m_scenario, layers);
    TrainerCheck check(m_scenario, split, Wording::Omitted);
    const auto isOfLimits = [this](const BrokenRule& rule) { return m_limited.includes(rule.about); };
    Verdict verdict;
    bool limitsExcludeAll = true;
    for (const Trainer trainer : allOf<Trainer>()) {
        if (!m_candidates.contains(trainer))
            continue;
        const std::vector<BrokenRule> broken = objectionsOf(trainer, check);
        if (broken.empty())
            verdict.trainers.insert(trainer);
        limitsExcludeAll = limitsExcludeAll && std::ranges::any_of(broken, isOfLimits);
        verdict.isAskedFor = verdict.isAskedFor || std::ranges::all_of(broken, isOfLimits);
    }
    verdict.isAskedFor = verdict.isAskedFor && limitsExcludeAll;
    return verdict;
}

std::string StartCheck::firstObjection(Trainer trainer, LayerCache& layers) const
{
    const std::vector<int> split = splitOf(m_scenario, layers);
    TrainerCheck check(m_scenario, split, Wording::Spelled);
    return objectionsOf(trainer, check).at(0).words.cause;
}

TrainerSet StartCheck::thatHoldIt(TrainerSet trainers, double headroom)
{
    for (const Trainer trainer : allOf<Trainer>()) {
        if (m_software[trainer])
            m_software[trainer]->fits.reset();
    }
    TrainerSet holding;
    for (const Trainer trainer : allOf<Trainer>()) {
        if (!trainers.contains(trainer))
            continue;
        Software* software = m_software[trainer].get();
        if (software != nullptr && !software->fits) {
            software->scenario.strategy = m_scenario.strategy;
            software->scenario.workload = m_scenario.workload;
            scaleTo(software->scenario.cluster, deviceCount(m_scenario.cluster));
            software->fits = software->simulator.fits(headroom);
        }
        if (software == nullptr || software->fits.value_or(false))
            holding.insert(trainer);
    }
    return holding;
}

void StartCheck::forgetLayers()
{
    for (const Trainer trainer : allOf<Trainer>()) {
        if (m_software[trainer])
            m_software[trainer]->simulator.layers().clear();
    }
}

} // namespace shardscope
