#include "core/search/valid_choices.h"

namespace shardscope {
namespace {

void makePlain(Strategy& strategy)
{
    ScheduleChoice().applyTo(strategy);
    LayerOptions().applyTo(strategy);
    StateOptions().applyTo(strategy);
    strategy.layersPerStage.clear();
}

template <class Choice, class Check>
void keepValid(std::vector<Choice>& choices, Scenario& scenario, Check check, std::int64_t strategiesEach,
               RuleCounts& broken)
{
    std::erase_if(choices, [&](const Choice& choice) {
        choice.applyTo(scenario.strategy);
        const std::optional<Rule> rule = check(scenario);
        if (rule)
            broken[*rule] += strategiesEach;
        return rule.has_value();
    });
    Choice().applyTo(scenario.strategy);
}

} // namespace

void ValidChoices::begin(const Family& family)
{
    m_family = &family;
    m_options.clear();
    // Layer profiles and layer classes have rules of their own for each micro-batch.
    const bool mayRemember = m_scenario.model.profiles.empty() && !m_space.coversClasses() && !family.fillsGaps;
    if (!m_mayRemember || m_others != family.others)
        m_schedules.clear();
    m_mayRemember = mayRemember;
    m_others = family.others;
}

Choices ValidChoices::list(RuleCounts& broken)
{
    Strategy& strategy = m_scenario.strategy;
    const int batch = m_scenario.workload.globalBatch;
    // Where dp does not divide the batch, this is the only micro-batch that is asked about.
    const bool divides = batch % (std::int64_t{strategy.dp} * strategy.microBatch) == 0;
    if (!m_mayRemember || !divides)
        m_options.erase(strategy.pp);
    if (!m_mayRemember)
        m_schedules.clear();

    auto options = m_options.find(strategy.pp);
    if (options == m_options.end()) {
        // In one micro-batch no rule about their count is broken. The schedules are checked for those.
        const int microBatch = m_mayRemember && divides ? batch / strategy.dp : strategy.microBatch;
        options = m_options.emplace(strategy.pp, checkMemoryOptions(microBatch)).first;
    }
    const auto [known, isNew] = m_schedules.try_emplace({strategy.pp, microBatchCount(m_scenario), strategy.ep > 1});
    Schedules& schedules = known->second;
    if (isNew)
        schedules.listed = scheduleChoicesOf(m_scenario, m_space);
    if (isNew && m_family->fillsGaps)
        keepGapSchedules(schedules.listed, *m_family, m_space);

    const auto& [layers, states, brokenByOptions] = options->second;
    const std::int64_t validOptions = std::ssize(layers) * std::ssize(states);
    if (validOptions > 0 && !schedules.areChecked)
        checkSchedules(schedules);
    for (const Rule rule : allOf<Rule>())
        broken[rule] += std::ssize(schedules.listed) * brokenByOptions[rule] + validOptions * schedules.broken[rule];
    strategy.layersPerStage = m_space.layersPerStage;
    const Choices choices = validOptions > 0 ? Choices{schedules.valid, layers, states} : Choices();
    if (!divides)
        m_options.erase(options);
    return choices;
}

ValidChoices::MemoryOptions ValidChoices::checkMemoryOptions(int microBatch)
{
    Strategy& strategy = m_scenario.strategy;
    makePlain(strategy);
    std::swap(strategy.microBatch, microBatch);
    MemoryOptions options{layerOptionsOf(m_scenario, m_space), stateOptionsOf(m_scenario, m_space)};
    auto& [layers, states, broken] = options;
    if (const std::optional<Rule> rule = firstBrokenRule(m_scenario)) {
        broken[*rule] = std::ssize(layers) * std::ssize(states);
        layers.clear();
    } else {
        keepValid(layers, m_scenario, firstRuleAgainstMemoryOptions, std::ssize(states), broken);
        keepValid(states, m_scenario, firstRuleAgainstMemoryOptions, std::ssize(layers), broken);
    }
    strategy.microBatch = microBatch;
    return options;
}

void ValidChoices::checkSchedules(Schedules& schedules)
{
    makePlain(m_scenario.strategy);
    m_scenario.strategy.layersPerStage = m_space.layersPerStage;
    schedules.areChecked = true;
    schedules.valid = schedules.listed;
    keepValid(schedules.valid, m_scenario, firstBrokenRule, 1, schedules.broken);
}

} // namespace shardscope
