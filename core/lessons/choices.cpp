#include "core/lessons/choices.h"

#include "core/base/text.h"
#include "core/engine/own_order.h"
#include "core/lessons/teaching.h"
#include "core/plan/validity.h"
#include "core/search/search.h"
#include "core/settings/knobs.h"
#include "core/settings/settings.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <set>

namespace shardscope {
namespace {

/// One control's values, as a lesson would write them and as a learner reads them.
struct Dial {
    std::string key;
    std::string label;
    std::vector<std::pair<std::string, std::string>> values{};
    int start = 0;
    int solution = 0;
};

/// The start's value and the solution's, and those nearest to them.
Dial knobDial(const Challenge& challenge, const std::string& key)
{
    constexpr std::size_t mostValues = 5;
    Scenario start = challenge.start;
    Scenario solution = challenge.solution;
    const Knob knob = knobNamed(start, key);
    const std::array ends{knob.value(), knobNamed(solution, key).value()};
    std::vector<double> values = valuesWorthTrying(start, key);
    append(values, valuesWorthTrying(solution, key));
    append(values, ends);
    std::ranges::sort(values);
    values.erase(std::ranges::unique(values).begin(), values.end());
    if (!knob.domain().isSpelled() && values.size() > mostValues) {
        const auto apart = [](double one, double other) { return std::abs(std::log((one + 0.5) / (other + 0.5))); };
        // Powers of two are what people try.
        std::ranges::stable_sort(values, {}, [&](double value) {
            const double distance = std::min(apart(value, ends[0]), apart(value, ends[1]));
            return distance * (std::exp2(std::round(std::log2(value))) == value ? 1 : 8);
        });
        values.resize(mostValues);
        std::ranges::sort(values);
    }
    const auto indexOf = [&](double value) {
        return static_cast<int>(std::ranges::find(values, value) - values.begin());
    };
    return {key, knob.label,
            mapped(values,
                   [&](double value) { return std::pair(knob.domain().spell(value), knob.domain().describe(value)); }),
            indexOf(ends[0]), indexOf(ends[1])};
}

/// From the start's split to the solution's, and as far again.
Dial splitDial(const Challenge& challenge, Dial dial)
{
    const std::vector<int> from = statedSplit(challenge.start);
    const std::vector<int> to = simulateStep(challenge.solution, Detail::TotalsOnly).split;
    for (const double share : {0.0, 0.33, 0.67, 1.0, 1.33, 1.67}) {
        std::vector<int> split = share < 1 ? from : to;
        for (std::size_t part = 0; from.size() == to.size() && part < from.size(); ++part)
            split[part] = static_cast<int>(std::lround(std::lerp(from[part], to[part], share)));
        split.back() += sumOf(from, std::identity()) - sumOf(split, std::identity());
        if (const std::pair value(formatCounts(split), formatCounts(split)); !hasItem(dial.values, value))
            dial.values.push_back(value);
        dial.solution = share == 1 ? static_cast<int>(dial.values.size()) - 1 : dial.solution;
    }
    return dial;
}

/// The orders in which the last few stages, or all, run as in the solution.
Dial orderDial(const Challenge& challenge, Dial dial)
{
    const auto rowsIn = [](const Scenario& scenario) {
        return rowsOf(passOrderOf(expand(scenario, statedSplit(scenario))));
    };
    std::vector<std::string> rows = rowsIn(challenge.start);
    const std::vector<std::string> solved = rowsIn(challenge.solution);
    dial.values.emplace_back(joined(rows, "|"), "As at the start");
    for (std::size_t stage = rows.size() == solved.size() ? rows.size() - 1 : 0; stage > 0; --stage) {
        rows[stage] = solved[stage];
        dial.values.emplace_back(joined(rows, "|"), fmt::format("Reordered from stage {} on", stage));
    }
    dial.solution = static_cast<int>(dial.values.size());
    dial.values.emplace_back(joined(solved, "|"), "Reordered on every stage");
    return dial;
}

Dial dialOf(const Challenge& challenge, const std::string& key)
{
    const Setting* setting = settingNamed(key);
    if (key == "stack") {
        const auto nameIn = [](const Scenario& scenario) {
            return std::pair(scenario.stack.name, scenario.stack.name);
        };
        return {key, "Stack", {nameIn(challenge.start), nameIn(challenge.solution)}, 0, 1};
    }
    if (setting == nullptr || !setting->isText())
        return knobDial(challenge, key);
    const Dial empty{key, std::string(setting->label)};
    if (setting->id == SettingId::LayersPerStage)
        return splitDial(challenge, empty);
    if (setting->id == SettingId::OwnOrder)
        return orderDial(challenge, {key, "Order of passes"});
    const auto textIn = [&](const Scenario& scenario) {
        const std::string text = std::get<TextAccess>(setting->access).get(scenario);
        return std::pair(text, text.empty() ? std::string(setting->usual) : text);
    };
    return {key, empty.label, {textIn(challenge.start), textIn(challenge.solution)}, 0, 1};
}

std::size_t combinationsOf(std::span<const Dial> dials)
{
    std::size_t count = 1;
    for (const Dial& dial : dials)
        count = std::min<std::size_t>(count * dial.values.size(), std::numeric_limits<int>::max());
    return count;
}

/// Those that the solution turns, and as many of the others as there is room for.
std::vector<Dial> dialsOf(const Challenge& challenge, std::size_t mostCombinations)
{
    std::vector<Dial> dials =
        mapped(challenge.solutionKeys, [&](const std::string& key) { return dialOf(challenge, key); });
    std::vector<std::string> others = challenge.mayChange;
    if (hasItem(others, keyOf(KnobSection::Strategy)))
        others.insert(others.end(), {"dp", "tp", "pp"});
    for (const std::string& key : others) {
        const Setting* setting = settingNamed(key);
        if (setting == nullptr || !setting->isStored() || hasItem(dials, key, &Dial::key))
            continue;
        dials.push_back(dialOf(challenge, key));
        if (combinationsOf(dials) > mostCombinations)
            dials.pop_back();
    }
    return dials;
}

std::optional<Scenario> attemptAt(const Challenge& challenge, std::span<const Dial> dials, std::span<const int> picks)
try {
    nlohmann::json changes = nlohmann::json::object();
    for (std::size_t index = 0; index < dials.size(); ++index) {
        // Naming the stack would undo what the lesson has changed in it.
        if (dials[index].key != "stack" || picks[index] != dials[index].start)
            changes[dials[index].key] = dials[index].values[picks[index]].first;
    }
    Warnings unreported;
    Scenario attempt = withChanges(challenge.start, JsonNode::of(std::move(changes), "the challenge"), unreported);
    return isValid(attempt) && changesBeyond(challenge, attempt).empty() ? std::optional(std::move(attempt))
                                                                         : std::nullopt;
} catch (const InputError&) {
    return std::nullopt;
}

/// Leaves out the values that no choice has.
Choices withoutIdleValues(Choices choices)
{
    for (std::size_t control = 0; control < choices.controls.size(); ++control) {
        std::vector<std::string>& values = choices.controls[control].values;
        for (int value = static_cast<int>(values.size()) - 1; value >= 0; --value) {
            if (hasItem(choices.all, value, [control](const Choice& choice) { return choice.picks[control]; }))
                continue;
            values.erase(values.begin() + value);
            for (Choice& choice : choices.all)
                choice.picks[control] -= choice.picks[control] > value ? 1 : 0;
        }
    }
    return choices;
}

} // namespace

Choices choicesOf(const Challenge& challenge)
{
    constexpr std::size_t mostTried = 4000;
    constexpr std::size_t mostKept = 250;
    const std::vector<Dial> dials = dialsOf(challenge, mostTried / 4);
    Choices choices{
        mapped(dials,
               [](const Dial& dial) {
                   return ChoiceControl{dial.label,
                                        mapped(dial.values, [](const auto& value) { return value.second; })};
               }),
        {{mapped(dials, &Dial::start), challenge.start}, {mapped(dials, &Dial::solution), challenge.solution}}};
    std::vector<Choice> others;
    const std::size_t combinations = combinationsOf(dials);
    // An odd stride keeps all of a dial's values in play.
    for (std::size_t number = 0; number < combinations; number += combinations / mostTried * 30 + 1) {
        std::vector<int> picks;
        picks.reserve(dials.size());
        for (std::size_t rest = number; const Dial& dial : dials)
            picks.push_back(static_cast<int>(std::exchange(rest, rest / dial.values.size()) % dial.values.size()));
        std::optional<Scenario> attempt =
            hasItem(choices.all, picks, &Choice::picks) ? std::nullopt : attemptAt(challenge, dials, picks);
        if (attempt)
            others.push_back({std::move(picks), std::move(*attempt)});
    }
    // Where there are too many, those on the way from the start to the solution are kept.
    std::ranges::stable_sort(others, {}, [&](const Choice& choice) {
        int astray = 0;
        for (std::size_t index = 0; index < dials.size(); ++index)
            astray += choice.picks[index] != dials[index].start && choice.picks[index] != dials[index].solution ? 1 : 0;
        return astray;
    });
    append(choices.all, std::span(others).first(std::min(others.size(), mostKept)));
    return withoutIdleValues(std::move(choices));
}

Choices degreeChoicesOf(const Scenario& scenario)
{
    constexpr std::size_t mostKept = 30;
    constexpr std::array degrees{Degree::Data, Degree::Tensor, Degree::Pipeline};
    const auto degreesOf = [&](const Scenario& one) {
        return mapped(degrees, [&](Degree degree) { return degreeOf(one.strategy, degree); });
    };
    const auto apart = [](int one, int other) { return std::abs(std::log2(1.0 * one / other)); };
    const Strategy& own = scenario.strategy;
    std::vector<Run> runs = search(scenario, gridAround(scenario), {.coverage = Coverage::Exhaustive}).table.runs;
    std::ranges::stable_sort(runs, {}, [&](const Run& run) {
        return std::pair(apart(run.tp, own.tp) + apart(run.pp, own.pp), apart(run.microBatch(), own.microBatch));
    });
    Choices choices{{}, {{degreesOf(scenario), scenario}}};
    for (const Run& run : runs) {
        if (const std::vector picks{run.dp, run.tp, run.pp};
            choices.all.size() < mostKept && !hasItem(choices.all, picks, &Choice::picks))
            choices.all.push_back({picks, withRun(scenario, run)});
    }
    for (const Degree degree : degrees) {
        const std::size_t control = choices.controls.size();
        std::set<int> values;
        for (const Choice& choice : choices.all)
            values.insert(choice.picks[control]);
        for (Choice& choice : choices.all)
            choice.picks[control] = static_cast<int>(std::distance(values.begin(), values.find(choice.picks[control])));
        choices.controls.push_back({fmt::format("{} ({})", labelOf(degree), keyOf(degree)),
                                    mapped(values, [](int value) { return std::to_string(value); })});
    }
    return choices;
}

} // namespace shardscope
