#include "core/lessons/teaching.h"

#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/lessons/formula.h"
#include "core/presets/presets.h"
#include "core/runs/run_table.h"
#include "core/settings/differences.h"
#include "core/step/schedule_chart.h"
#include "core/tensors/collective_play.h"
#include "core/tensors/sharding.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

using Unit = Amount::Unit;

struct Named {
    std::string key;
    std::string label;
    Amount amount;
};

Unit unitOf(Metric metric)
{
    return isTime(metric)             ? Unit::Seconds
           : isShare(metric)          ? Unit::Share
           : metric == Metric::Memory ? Unit::Bytes
                                      : Unit::Rate;
}

Unit unitOf(const Knob& knob)
{
    const std::string& key = knob.key;
    if (key.ends_with("_per_s"))
        return key.ends_with("bytes_per_s") ? Unit::BytesPerS : Unit::Rate;
    return key.ends_with("_bytes") ? Unit::Bytes : key.ends_with("_s") ? Unit::Seconds : Unit::Plain;
}

std::vector<Named> figuresIn(const Evaluation& evaluation, const Exhibit& exhibit)
{
    const auto& [result, bars, readings, timeline] = evaluation;
    const StageSummary& tightest = result.stages[result.tightestStage()];
    const auto plain = [](auto count) { return Amount{static_cast<double>(count), Unit::Plain}; };
    std::vector<Named> names{{"fits", "It fits in memory", {readings.fits ? 1.0 : 0.0, Unit::Truth}},
                             {"capacity", "Capacity", {readings.capacityBytes, Unit::Bytes}},
                             {"host_memory", "Host memory", {tightest.hostBytes, Unit::Bytes}},
                             {"compute", "Compute", {toSeconds(computeTime(bars.overlapped)), Unit::Seconds}},
                             {"serialized", "Serialized time", {toSeconds(bars.serialized.total()), Unit::Seconds}},
                             {"micro_batches", "Micro-batches", plain(result.plan.microBatches)},
                             {"in_flight", "Micro-batches in flight", plain(tightest.microBatchesInFlight)},
                             {"parameters", "Parameters", plain(parameterCount(result.scenario.model))},
                             {"layers", "Layers", plain(layerCount(result.scenario.model))},
                             {"nodes", "Nodes", plain(nodeCount(result.scenario.cluster))},
                             {"gpus", "GPUs", plain(deviceCount(result.scenario.cluster))}};
    for (const Metric metric : allOf<Metric>())
        names.push_back(
            {std::string(keyOf(metric)), std::string(labelOf(metric)), {readings.values[metric], unitOf(metric)}});
    for (const TimeCategory kind : allOf<TimeCategory>())
        names.push_back(
            {fmt::format("time.{}", keyOf(kind)),
             fmt::format("{} time", labelOf(kind)),
             {toSeconds(std::max(reportedTime(bars.serialized, kind), bars.overlapped[kind])), Unit::Seconds}});
    for (const MemoryUse use : allOf<MemoryUse>())
        names.push_back(
            {fmt::format("memory.{}", keyOf(use)), std::string(labelOf(use)), {tightest.memory[use], Unit::Bytes}});
    if (const std::optional<PassTimes> times = passTimesOf(exhibit.flags)) {
        const ScheduleChart chart = scheduleChartOf(result.scenario, *times);
        names.insert(names.end(), {{"grid.length", "Units of time", plain(toSeconds(chart.length))},
                                   {"grid.bubble", "Bubble", {chart.bubble(), Unit::Share}},
                                   {"grid.held", "Most micro-batches held", plain(std::ranges::max(chart.held))}});
    }
    return names;
}

/// All that a formula can name.
std::vector<Named> namesIn(const Evaluation& evaluation, const Exhibit& exhibit)
{
    std::vector<Named> names = figuresIn(evaluation, exhibit);
    Scenario scenario = evaluation.result.scenario;
    for (const Knob& knob : knobsOf(scenario))
        names.push_back({knob.key, knob.label, {knob.value(), unitOf(knob)}});
    return names;
}

/// A bare name is of the scenario that is on show.
class Scene {
public:
    Scene(const Evaluation& before, const Evaluation& after, const Exhibit& exhibit)
        : m_sides{&before, &after}, m_names{namesIn(before, exhibit), namesIn(after, exhibit)}
    {
    }

    void showAfter() { m_shown = 1; }

    const Named& find(std::string_view name) const
    {
        const auto [side, key] = sideOf(name);
        const auto found = std::ranges::find(m_names[side], key, &Named::key);
        if (found != m_names[side].end())
            return *found;
        const std::optional<std::string> meant = nearestWord(key, mapped(m_names[side], &Named::key));
        throw InputError({}, {}, fmt::format("nothing is called \"{}\"", name),
                         meant ? fmt::format("Did you mean {}?", *meant) : "`shardscope manual keys` lists the names");
    }

    Amount valueOf(std::string_view formula) const
    {
        return evaluate(formula, [this](std::string_view name) { return find(name).amount; });
    }

    bool holds(std::string_view formula) const
    {
        const Amount truth = valueOf(formula);
        if (truth.unit != Unit::Truth)
            throw InputError({}, {}, fmt::format("\"{}\" compares nothing", formula), "Write it like mfu > 40%");
        return truth.value != 0;
    }

    void fill(std::string& text) const
    {
        for (std::size_t open = text.find("{{"); open != std::string::npos; open = text.find("{{", open)) {
            // Any braces before those two are TeX's.
            open = std::min(text.find_first_not_of('{', open), text.size()) - 2;
            const std::size_t close = text.find("}}", open);
            if (close == std::string::npos)
                throw InputError({}, {}, "a formula's {{ is not closed", "End it with }}");
            const std::string value = textOf(trimmed(std::string_view(text).substr(open + 2, close - open - 2)));
            text.replace(open, close + 2 - open, value);
            open += value.size();
        }
    }

private:
    std::pair<std::size_t, std::string_view> sideOf(std::string_view name) const
    {
        if (name.starts_with("before.") || name.starts_with("after."))
            return {name.starts_with("after.") ? 1 : 0, name.substr(name.find('.') + 1)};
        return {m_shown, name};
    }

    std::string textOf(std::string_view formula) const
    {
        const auto [side, key] = sideOf(formula);
        return key == "strategy" ? describeInFull(m_sides[side]->result) : formatAmount(valueOf(formula));
    }

    std::array<const Evaluation*, 2> m_sides;
    std::array<std::vector<Named>, 2> m_names;
    std::size_t m_shown = 0;
};

GoalState stateOf(std::string_view goal, const Scene& scene)
{
    const bool isMet = scene.holds(goal);
    const std::string_view left = leftSideOf(goal);
    const bool isName = left.find_first_of("+-*/( ") == std::string_view::npos && !parseNumber(left);
    const std::string label(isName ? scene.find(left).label : left);
    const std::string_view rest = trimmed(trimmed(goal).substr(left.size()));
    if (rest.empty())
        return {label, {}, isMet};

    const std::string_view comparer = rest.substr(0, rest.find_first_not_of("<>=!"));
    const std::string_view sign = comparer == "<="   ? "≤"
                                  : comparer == ">=" ? "≥"
                                  : comparer == "==" ? "="
                                  : comparer == "!=" ? "≠"
                                                     : comparer;
    const Amount reading = scene.valueOf(left);
    const Amount wanted{scene.valueOf(rest.substr(comparer.size())).value, reading.unit};
    return {fmt::format("{} {} {}", label, sign, formatAmount(wanted)), formatAmount(reading), isMet};
}

/// In what has no knob: calibrations, and the further groups of a mixed cluster.
bool differBeyondKnobs(const Cluster& one, const Cluster& other)
{
    if (isMixed(one) || isMixed(other))
        return one != other;
    return one.groups.front().collectiveFits != other.groups.front().collectiveFits;
}

/// Throws InputError if its flags ask for what the scenario has not.
void requireShowable(const Exhibit& exhibit, const Result& result)
{
    if (exhibit.focus == Focus::Sharding)
        chosenStepOf(shardingOf(result, exhibit.flags), exhibit.flags);
    if (exhibit.focus == Focus::Collective)
        chosenRoundOf(collectivePlayOf(result, exhibit.flags), exhibit.flags);
}

std::vector<std::string> faultsIn(const LessonStep& step)
{
    filledIn(step);
    const Evaluation before(step.before);
    const Evaluation after(step.after);
    requireShowable(step.exhibit, before.result);
    requireShowable(step.exhibit, after.result);
    Scene scene(before, after, step.exhibit);
    scene.showAfter();
    std::vector<std::string> faults;
    for (const std::string& claim : step.claims) {
        if (!scene.holds(claim))
            faults.push_back(fmt::format("the claim \"{}\" does not hold: its left side is {}", claim,
                                         formatAmount(scene.valueOf(leftSideOf(claim)))));
    }
    return faults;
}

std::vector<std::string> faultsIn(const Challenge& challenge)
{
    filledIn(challenge);
    const Evaluation start(challenge.start);
    requireShowable(challenge.exhibit, start.result);
    const ChallengeState solved = judge(challenge, start, Evaluation(challenge.solution));
    std::vector<std::string> faults;
    if (judge(challenge, start, start).isSolved())
        faults.emplace_back("the challenge is solved from the start");
    for (const auto& [goal, reading, isMet] : solved.goals) {
        if (!isMet)
            faults.push_back(
                fmt::format("the solution misses the goal \"{}\"{}", goal, reading.empty() ? "" : ", with " + reading));
    }
    for (const std::string& change : solved.toPutBack)
        faults.push_back(fmt::format("the solution changes what may_change does not allow; put back {}", change));
    return faults;
}

} // namespace

LessonStep filledIn(LessonStep step)
{
    const Evaluation before(step.before);
    const Evaluation after(step.after);
    Scene scene(before, after, step.exhibit);
    scene.fill(step.text);
    scene.fill(step.question);
    for (Answer& answer : step.answers)
        scene.fill(answer.text);
    scene.showAfter();
    scene.fill(step.outcome);
    return step;
}

Challenge filledIn(Challenge challenge)
{
    const Evaluation start(challenge.start);
    const Evaluation solution(challenge.solution);
    const Scene scene(start, solution, challenge.exhibit);
    scene.fill(challenge.text);
    scene.fill(challenge.hint);
    return challenge;
}

bool covers(std::span<const std::string> keys, std::string_view key, KnobSection section)
{
    // These say the same thing in other words, or go with it.
    constexpr auto companions = std::to_array<std::array<std::string_view, 2>>(
        {{"chunks", "schedule"}, {"microbatches", "micro_batch"}, {"micro_batch", "microbatches"}});
    return hasItem(keys, key) || hasItem(keys, keyOf(section)) ||
           std::ranges::any_of(companions, [&](const auto& pair) { return pair[0] == key && hasItem(keys, pair[1]); });
}

std::vector<std::string> changesBeyond(const Challenge& challenge, const Scenario& attempt)
{
    const auto mayChange = [&](std::string_view key) { return hasItem(challenge.mayChange, key); };
    const std::vector<Fact> given = factsOf(challenge.start);
    const std::vector<Fact> now = factsOf(attempt);
    std::vector<std::string> changes;
    for (std::size_t row = 0; row < given.size(); ++row) {
        const auto& [key, label, section, text] = given[row];
        // Splitting a backward pass takes a schedule that allows for it.
        const bool followsOrder = key == "schedule" && mayChange("pass_order") && !attempt.strategy.passOrder.empty();
        if (text != now[row].text && !covers(challenge.mayChange, key, section) && !followsOrder)
            changes.push_back(fmt::format("{} to {}", label, text.empty() ? "nothing" : text));
    }
    // The model's figures have no knobs.
    if (changes.empty() && attempt.model != challenge.start.model && !mayChange("model"))
        changes.emplace_back("the model");
    if (changes.empty() && differBeyondKnobs(attempt.cluster, challenge.start.cluster) && !mayChange("cluster"))
        changes.emplace_back("the cluster");
    return changes;
}

bool LessonScene::offers(SettingId id) const
{
    const Setting& setting = settingOf(id);
    return covers(controls, setting.key,
                  id == SettingId::Gpus    ? KnobSection::Cluster
                  : setting.isOfStrategy() ? KnobSection::Strategy
                                           : KnobSection::Workload);
}

bool LessonScene::offersFiguresOf(KnobSection part) const
{
    return std::ranges::any_of(factsOf(scenario), [&](const Fact& fact) {
        return fact.section == part && fact.key != settingOf(SettingId::Gpus).key && covers(controls, fact.key, part);
    });
}

Holds LessonScene::holding(Holds holds) const
{
    int freeDegrees = 0;
    for (const Degree degree : allOf<Degree>()) {
        holds.locked[degree] = holds.locked[degree] || !offers(settingOf(degree));
        freeDegrees += holds.locked[degree] ? 0 : 1;
    }
    // One degree alone can only move with the GPU count.
    holds.gpuCount = (challenge && !offers(SettingId::Gpus)) || (holds.gpuCount && freeDegrees > 1);
    return holds;
}

ChallengeState judge(const Challenge& challenge, const Evaluation& start, const Evaluation& attempt)
{
    Scene scene(start, attempt, challenge.exhibit);
    scene.showAfter();
    ChallengeState state{{}, changesBeyond(challenge, attempt.result.scenario)};
    for (const std::string& goal : challenge.goals)
        state.goals.push_back(stateOf(goal, scene));
    return state;
}

std::vector<std::string> faultsOf(const Lesson& lesson)
{
    std::vector<std::string> faults;
    const auto check = [&](const auto& part) {
        const std::string line = fmt::format("line {}", part.line);
        try {
            for (const std::string& fault : faultsIn(part))
                faults.push_back(located(lesson.file, line, fault));
        } catch (const InputError& error) {
            faults.push_back(located(lesson.file, line, error.what()));
        }
    };
    std::ranges::for_each(lesson.steps, check);
    if (lesson.challenge)
        check(*lesson.challenge);
    return faults;
}

TextRows formulaNames()
{
    Exhibit schedule;
    schedule.flags["--pass-times"] = "1,1,1";
    TextRows rows{{"name", "is"}};
    for (const Named& figure : figuresIn(Evaluation(exampleScenario()), schedule))
        rows.push_back({figure.key, figure.label});
    return rows;
}

std::string handoutOf(const Lesson& lesson)
{
    std::string text = fmt::format("# {}\n\n{}\n", lesson.title, lesson.summary);
    for (const LessonStep& written : lesson.steps) {
        const LessonStep step = filledIn(written);
        text += fmt::format("\n## {}\n\n{}\n", step.title, step.text);
        if (step.question.empty())
            continue;
        text += fmt::format("\n### {}\n\n", step.question);
        for (const Answer& answer : step.answers)
            text += fmt::format("- [{}] {}\n", answer.isRight ? 'x' : ' ', answer.text);
        text += fmt::format("\n{}\n", step.outcome);
    }
    if (!lesson.challenge)
        return text;

    const Challenge challenge = filledIn(*lesson.challenge);
    text += fmt::format("\n## {}\n\n{}\n\n", challenge.title, challenge.text);
    for (const GoalState& state : judge(challenge, Evaluation(challenge.start), Evaluation(challenge.solution)).goals)
        text += fmt::format("- {}{}\n", state.goal,
                            state.reading.empty() ? "" : fmt::format(" (the solution has {})", state.reading));
    if (!challenge.hint.empty())
        text += fmt::format("\nHint: {}\n", challenge.hint);
    return text + fmt::format("\nA solution: {}.\n", describeChange(challenge.start, challenge.solution));
}

} // namespace shardscope
