#include "core/explore/advice.h"

#include "core/plan/validity.h"
#include "core/presets/presets.h"
#include "core/search/start_check.h"
#include "core/settings/differences.h"
#include "core/step/evaluation.h"
#include "core/trainers/trainer_rules.h"

namespace shardscope {
namespace {

constexpr std::size_t mostSuggestions = 3;

/// Less is within what the model can tell apart.
constexpr double leastGain = 0.005;

/// Of each line, only the best change is offered.
const std::vector<std::vector<std::string_view>> knobsToTry{{"tp"},
                                                            {"pp"},
                                                            {"cp"},
                                                            {"ep"},
                                                            {"micro_batch"},
                                                            {"sequence_parallel"},
                                                            {"cp_method"},
                                                            {"expert_split"},
                                                            {"schedule", "chunks"},
                                                            {"balance_stages"},
                                                            {"zero"},
                                                            {"shard_group"},
                                                            {"recompute"},
                                                            {"quantize_activations"},
                                                            {"offload_activations"},
                                                            {"offload_optimizer"},
                                                            {"offload_weights"},
                                                            {"embedding_parallel"},
                                                            {"mlp_parallel"},
                                                            {"transformer_parallel"}};

/// Quantizing changes the arithmetic, so it can only be taken off.
std::vector<double> valuesOf(const Scenario& scenario, std::string_view key)
{
    if (key == "quantize_activations")
        return {0};
    // The shorthand can say all that the main class could.
    if (const std::optional<LayerClass> layers = fromKey<LayerClass>(key.substr(0, key.rfind("_parallel"))))
        return hasClass(scenario.model, *layers) &&
                       (hasTables(scenario.model) || scenario.strategy.classes[*layers].isOwn())
                   ? valuesWorthTrying(scenario, key)
                   : std::vector<double>();
    return valuesWorthTrying(scenario, key);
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
    return {!totals.fits(), totals.fits() ? toSeconds(totals.stepTime) : totals.memoryShare};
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
    Adviser(const Scenario& scenario, const std::atomic<bool>* stop)
        : m_scenario(scenario), m_stop(stop), m_trainers(trainersFor(scenario)), m_stacks(trainerStacksFor(scenario))
    {
    }

    std::optional<Suggestion> bestChange(std::span<const std::string_view> keys) const
    {
        std::optional<Suggestion> best;
        for (const std::string_view key : keys) {
            for (const double value : valuesOf(m_scenario, key)) {
                if (m_stop != nullptr && *m_stop)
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

private:
    std::optional<Suggestion> suggestionOf(const Scenario& changed) const
    try {
        if (!isValid(changed))
            return std::nullopt;
        Simulator simulator(changed);
        StartCheck starts(changed, m_trainers, m_stacks);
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
    const std::atomic<bool>* m_stop;
    TrainerSet m_trainers;
    TrainerStacks m_stacks;
};

std::string effectOf(const Totals& changed, const Totals& now)
{
    if (!changed.fits())
        return "down to " + formatBytes(changed.peakMemoryBytes);
    const std::string gain = formatGain(toSeconds(now.stepTime) / toSeconds(changed.stepTime) - 1);
    return now.fits() ? gain : "fits, " + gain;
}

} // namespace

std::vector<Suggestion> adviceOn(const Scenario& scenario, const std::atomic<bool>* stop)
{
    const Totals now = Simulator(scenario).totals();
    const Adviser adviser(scenario, stop);
    std::vector<Suggestion> advice;
    for (const std::vector<std::string_view>& keys : knobsToTry) {
        std::optional<Suggestion> best = adviser.bestChange(keys);
        if (best && isWorthIt(best->totals, now) &&
            std::ranges::count(advice, best->scenario, &Suggestion::scenario) == 0)
            advice.push_back(std::move(*best));
    }
    std::ranges::stable_sort(advice, {}, [](const Suggestion& suggestion) { return rankOf(suggestion.totals); });
    advice.resize(std::min(advice.size(), mostSuggestions));
    for (Suggestion& suggestion : advice) {
        suggestion.change = describeChange(scenario, suggestion.scenario);
        suggestion.effect = effectOf(suggestion.totals, now);
    }
    return advice;
}

} // namespace shardscope
