#include "core/explore/advice.h"

#include "core/base/ranges.h"
#include "core/open/edits.h"
#include "core/plan/validity.h"
#include "core/search/start_check.h"
#include "core/settings/differences.h"
#include "core/step/evaluation.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

constexpr std::size_t mostSuggestions = 3;

/// Less is within what the model can tell apart.
constexpr double leastGain = 0.005;

/// Of each group, only the best change is offered.
std::vector<std::vector<const Setting*>> settingsToTry()
{
    std::vector<std::vector<const Setting*>> groups;
    for (const Setting* setting : settingsWith(Use::Advised)) {
        // dp follows from the other degrees, and the chunks are a part of the choice of schedule.
        if (setting->id == SettingId::Chunks)
            groups.back().push_back(setting);
        else if (setting->id != SettingId::Dp)
            groups.push_back({setting});
    }
    return groups;
}

std::vector<double> valuesOf(const Scenario& scenario, const Setting& setting)
{
    if (serves(scenario) && !setting.has(Use::Served))
        return {};
    if (setting.has(Use::Lossy))
        return {setting.defaultValue()};
    // dp, tp and ZeRO can say all that the main class could.
    const bool isCoveredByDegrees =
        setting.group == SettingGroup::Classes && !hasTables(scenario.model) && setting.valueIn(scenario) == 0;
    return isCoveredByDegrees || !setting.existsIn(scenario) ? std::vector<double>()
                                                             : valuesWorthTrying(scenario, setting.key);
}

bool isSingle(const Strategy& from, const Strategy& to, std::string_view key)
{
    const auto moved = std::ranges::count_if(
        allOf<Degree>(), [&](Degree degree) { return degreeOf(from, degree) != degreeOf(to, degree); });
    return from != to && (!fromKey<Degree>(key) || (moved <= 2 && from.microBatch == to.microBatch));
}

/// Lower is better.
std::pair<bool, double> rankOf(const Totals& totals)
{
    return {!totals.fits(), totals.fits() ? 1 / totals.samplesPerS : totals.memoryShare};
}

bool isWorthIt(const Totals& changed, const Totals& now)
{
    if (changed.overflowsHost || changed.fits() != now.fits())
        return changed.fits();
    return rankOf(changed).second * (1 + leastGain) < rankOf(now).second;
}

/// Weighs changes to one scenario.
class Adviser {
public:
    Adviser(const Scenario& scenario, const std::stop_token& stop)
        : m_scenario(scenario), m_stop(stop), m_trainers(trainersFor(scenario)), m_stacks(trainerStacksFor(scenario))
    {
    }

    std::optional<Suggestion> bestChange(std::span<const Setting* const> settings) const
    {
        std::optional<Suggestion> best;
        for (const Setting* setting : settings) {
            const std::string_view key = setting->key;
            for (const double value : valuesOf(m_scenario, *setting)) {
                if (m_stop.stop_requested())
                    return std::nullopt;
                const Scenario changed = withKnob(m_scenario, key, value);
                std::optional<Suggestion> found =
                    isSingle(m_scenario.strategy, changed.strategy, key) ? suggestionOf(changed) : std::nullopt;
                if (found && (!best || rankOf(found->totals) < rankOf(best->totals)))
                    best = std::move(found);
            }
        }
        return best;
    }

    /// A plan that no trainer can start seldom has a neighbour that one can, and must not pass for the best.
    std::string describeDeadEnd(bool fits) const
    {
        Simulator simulator(m_scenario);
        StartCheck starts(m_scenario, simulator.orders(), m_trainers, m_stacks);
        const TrainerSet byRules = starts.byRules(simulator.layers()).trainers;
        const auto all = allOf<Trainer>();
        const auto firstOf = [&](TrainerSet trainers) {
            return firstWhere(all, [&](Trainer one) { return trainers.contains(one); });
        };
        if (const Trainer* trainer = firstOf(m_trainers); trainer != nullptr && byRules.empty())
            return fmt::format("No trainer can start this plan ({}: {}).", labelOf(*trainer),
                               starts.firstObjection(*trainer, simulator.layers()));
        if (const Trainer* trainer = firstOf(byRules);
            trainer != nullptr && fits && starts.thatHoldIt(byRules, 0).empty()) {
            Scenario asRun = m_scenario;
            asRun.stack = stackFor(m_scenario, *trainer);
            return fmt::format("Under {} this plan needs {}, and does not fit.", labelOf(*trainer),
                               formatBytes(Simulator(asRun).totals().peakMemoryBytes));
        }
        return fmt::format("No single change that can be launched {}.", fits ? "is faster" : "needs less memory");
    }

private:
    std::optional<Suggestion> suggestionOf(const Scenario& changed) const
    try {
        if (!isValid(changed))
            return std::nullopt;
        Simulator simulator(changed);
        StartCheck starts(changed, simulator.orders(), m_trainers, m_stacks);
        const Totals totals = simulator.totals();
        const TrainerSet byRules = starts.byRules(simulator.layers()).trainers;
        const TrainerSet trainers = totals.fits() ? starts.thatHoldIt(byRules, 0) : byRules;
        if (totals.overflowsHost || (trainers.empty() && !m_trainers.empty()))
            return std::nullopt;
        return Suggestion{changed, {}, totals, {}, trainers};
    } catch (const InputError&) {
        return std::nullopt;
    }

    const Scenario& m_scenario;
    std::stop_token m_stop;
    TrainerSet m_trainers;
    TrainerStacks m_stacks;
};

std::string effectOf(const Totals& changed, const Totals& now)
{
    if (!changed.fits())
        return "down to " + formatBytes(changed.peakMemoryBytes);
    const std::string gain = formatGain(changed.samplesPerS / now.samplesPerS - 1);
    return now.fits() ? gain : "fits, " + gain;
}

} // namespace

Advice adviceOn(const Scenario& scenario, const std::stop_token& stop)
{
    const Totals now = Simulator(scenario).totals();
    const Adviser adviser(scenario, stop);
    std::vector<Suggestion> advice;
    for (const std::vector<const Setting*>& settings : settingsToTry()) {
        std::optional<Suggestion> best = adviser.bestChange(settings);
        if (best && isWorthIt(best->totals, now) && !hasItem(advice, best->scenario, &Suggestion::scenario))
            advice.push_back(std::move(*best));
    }
    std::ranges::stable_sort(advice, {}, [](const Suggestion& suggestion) { return rankOf(suggestion.totals); });
    advice.resize(std::min(advice.size(), mostSuggestions));
    for (Suggestion& suggestion : advice) {
        suggestion.change = describeChange(scenario, suggestion.scenario);
        suggestion.effect = effectOf(suggestion.totals, now);
    }
    return {advice, advice.empty() && !stop.stop_requested() ? adviser.describeDeadEnd(now.fits()) : ""};
}

} // namespace shardscope
