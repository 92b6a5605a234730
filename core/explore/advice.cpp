#include "core/explore/advice.h"

#include "core/analysis/evaluation.h"
#include "core/explore/differences.h"
#include "core/scenario/validity.h"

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

/// Fewer bits would always win, at a cost in accuracy that we cannot simulate.
std::vector<double> valuesOf(const Scenario& scenario, std::string_view key)
{
    if (key == "quantize_activations")
        return {0, 8};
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

std::optional<Totals> totalsOf(const Scenario& scenario)
{
    try {
        return isValid(scenario) ? std::optional(Simulator(scenario).totals()) : std::nullopt;
    } catch (const InputError&) {
        return std::nullopt;
    }
}

std::optional<Suggestion> bestChange(const Scenario& scenario, std::span<const std::string_view> keys,
                                     const std::atomic<bool>* stop)
{
    std::optional<Suggestion> best;
    for (const std::string_view key : keys) {
        for (const double value : valuesOf(scenario, key)) {
            if (stop != nullptr && *stop)
                return std::nullopt;
            Scenario changed = withKnob(scenario, key, value);
            const std::optional<Totals> totals =
                isSingle(scenario.strategy, changed.strategy, key) ? totalsOf(changed) : std::nullopt;
            if (totals && !totals->overflowsHost && (!best || rankOf(*totals) < rankOf(best->totals)))
                best = Suggestion{std::move(changed), {}, *totals, {}};
        }
    }
    return best;
}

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
    std::vector<Suggestion> advice;
    for (const std::vector<std::string_view>& keys : knobsToTry) {
        std::optional<Suggestion> best = bestChange(scenario, keys, stop);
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
