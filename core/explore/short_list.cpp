#include "core/explore/short_list.h"

#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/plan/validity.h"
#include "core/search/space.h"
#include "core/step/evaluation.h"
#include "core/step/uncertainty.h"
#include "core/trainers/trainer_rules.h"

#include <fmt/format.h>

#include <cmath>

namespace shardscope {
namespace {

/// A search is sure of so many of the best.
constexpr std::size_t bestCount = 10;
/// Twins differ by less than repeats of one real run do.
constexpr double twinShare = 0.03;
/// Other differences below this are not worth a word.
constexpr double leastShare = 0.005;
/// A plan with the degrees of one that is listed must save so much of its memory.
constexpr double leanerShare = 0.15;
/// Nobody would take one that is so many times worse than the best.
constexpr double mostTimesWorse = 1.5;

/// cp copies the model as dp does, so trading the one for the other makes no new plan.
auto degreesOf(const Run& run)
{
    return std::tuple(run.gpus(), run.globalBatch, run.tp, run.pp, run.details ? run.details->options->ep : 1,
                      describeStages(run));
}

std::size_t optionCountOf(const Scenario& scenario, const Run& run)
{
    return describeOptions(withRun(scenario, run).strategy).size();
}

/// Of the runs that a search is sure of, each group of twins under its simplest member, the best first.
std::vector<ListedPlan> foldedPlansOf(const Scenario& scenario, const RunTable& table, const Goal& goal)
{
    const Findings findings = findingsOf(table.runs, goal, bestCount);
    Rows rows = findings.best;
    append(rows, findings.front);
    append(rows, findings.bestOfStyles);
    std::ranges::sort(rows, {}, [&](std::size_t row) { return std::pair(scoreOf(table.runs[row], goal), row); });
    rows.erase(std::ranges::unique(rows).begin(), rows.end());

    std::vector<std::vector<Run>> groups;
    for (const std::size_t row : rows) {
        const Run& run = table.runs[row];
        const auto twins = std::ranges::find_if(groups, [&](const std::vector<Run>& group) {
            const Run& best = group.front();
            return degreesOf(best) == degreesOf(run) && best.fit() == run.fit() &&
                   scoreOf(run, goal) <= (1 + twinShare) * scoreOf(best, goal);
        });
        (twins != groups.end() ? *twins : groups.emplace_back()).push_back(run);
    }
    return mapped(groups, [&](std::vector<Run> group) {
        const auto simplest =
            std::ranges::min_element(group, {}, [&](const Run& run) { return optionCountOf(scenario, run); });
        ListedPlan plan{*simplest};
        group.erase(simplest);
        plan.twins = std::move(group);
        return plan;
    });
}

/// Where a step's time goes, in GPU-seconds a sample, so that other GPU counts and batches compare too.
struct Costs {
    explicit Costs(const Scenario& scenario)
        : result(simulateStep(scenario)), spread(spreadOf(scenario)), fit(fitOf(result.totals, spread))
    {
        const CategoryTimes times = breakdownOf(result, busiestStage(result)).overlapped;
        const double scale = 1.0 * deviceCount(scenario.cluster) / scenario.workload.globalBatch;
        parts = {scale * toSeconds(computeTime(times)), scale * toSeconds(times[TimeCategory::ExposedComm]),
                 scale * toSeconds(times[TimeCategory::Bubble])};
    }

    double total() const { return parts[0] + parts[1] + parts[2]; }

    Result result;
    Spread spread;
    Fit fit;
    std::array<double, 3> parts{};
};

/// The part that explains most of the difference in that direction.
std::string causeOf(const Costs& own, const Costs& other)
{
    const double sign = own.total() > other.total() ? 1 : -1;
    const std::size_t part = std::ranges::max(std::array<std::size_t, 3>{0, 1, 2}, {}, [&](std::size_t index) {
        return sign * (own.parts[index] - other.parts[index]);
    });
    const Costs& slower = sign > 0 ? own : other;
    const Costs& faster = sign > 0 ? other : own;
    const bool recomputes = slower.result.plan.recompute > faster.result.plan.recompute;
    const std::array<std::string_view, 3> names{recomputes ? "recomputation" : "time in kernels",
                                                "exposed communication", "pipeline bubble"};
    return fmt::format("{} {}", sign > 0 ? "more" : "less", names[part]);
}

std::string describeSpeed(const Costs& own, const Costs& other)
{
    const double gain = own.result.samplesPerS() / other.result.samplesPerS() - 1;
    const int gpus = deviceCount(own.result.scenario.cluster);
    // What is slower is read beside the step times, so it is the time that grows by that much.
    const std::string size = gain < 0 ? formatPercent(1 / (1 + gain) - 1) + " slower" : formatPercent(gain) + " faster";
    if (gpus != deviceCount(other.result.scenario.cluster))
        return fmt::format("{} on {}, at {} GPU-hours", size, formatCount(gpus, "GPU"),
                           formatGain(own.total() / other.total() - 1));
    return std::abs(gain) < leastShare ? "As fast" : fmt::format("{}, from {}", size, causeOf(own, other));
}

std::string describeTrade(const Costs& own, const Costs& other)
{
    const double more = own.result.peakMemoryBytes() / other.result.peakMemoryBytes() - 1;
    const std::string memory = std::abs(more) < leastShare ? "the same memory"
                                                           : fmt::format("{} {} memory", formatPercent(std::abs(more)),
                                                                         more < 0 ? "less" : "more");
    return fmt::format("{}; it needs {}{}.", describeSpeed(own, other), memory,
                       own.fit == Fit::Tight ? ", and may not fit" : "");
}

std::string describeWinner(const Costs& own, bool passedOverTight)
{
    const double lost = std::max(own.parts[1], own.parts[2]) / own.total();
    const double spareBytes = -own.result.stages[own.result.tightestStage()].overshootBytes();
    return fmt::format("{}; it loses {} to {}, and has {} to spare.",
                       own.fit == Fit::Tight ? "The best, but it may not fit"
                       : passedOverTight     ? "The best that is safe in memory"
                                             : "The best",
                       formatPercent(lost),
                       own.parts[1] >= own.parts[2] ? "exposed communication" : "the pipeline bubble",
                       formatBytes(spareBytes));
}

/// The best of each choice of degrees comes before any that only saves memory on degrees that are there already.
std::vector<ListedPlan> differentOnes(std::vector<ListedPlan> plans,
                                      const std::function<double(const ListedPlan&)>& rankOf)
{
    std::ranges::stable_sort(plans, {}, rankOf);
    std::vector<ListedPlan> chosen;
    const auto take = [&](const auto& isWanted, std::size_t most) {
        for (const ListedPlan& plan : plans) {
            if (chosen.size() < most && !hasItem(chosen, plan.run, &ListedPlan::run) && isWanted(plan))
                chosen.push_back(plan);
        }
    };
    const auto allChosen = [&](const auto& holds) { return std::ranges::all_of(chosen, holds, &ListedPlan::run); };
    const auto hasNewDegrees = [&](const ListedPlan& plan) {
        return allChosen([&](const Run& run) { return degreesOf(run) != degreesOf(plan.run); });
    };
    const auto isLeaner = [&](const ListedPlan& plan) {
        return allChosen([&](const Run& run) {
            return plan.run.peakMemoryBytes < (1 - leanerShare) * run.peakMemoryBytes.value_or(0);
        });
    };
    const auto offersSomething = [&](const ListedPlan& plan) {
        TrainerSet served;
        for (const ListedPlan& other : chosen)
            served.insert(other.run.trainers());
        const Run& first = chosen.front().run;
        return plan.run.samplesPerS > first.samplesPerS || plan.run.peakMemoryBytes < first.peakMemoryBytes ||
               plan.run.gpus() < first.gpus() || !served.includes(plan.run.trainers());
    };
    take(hasNewDegrees, 1);
    // Whoever will risk it should see the fastest, though it is tight.
    take(
        [&](const ListedPlan& plan) {
            return plan.run.fit() == Fit::Tight && plan.run.samplesPerS > chosen.front().run.samplesPerS;
        },
        2);
    take([&](const ListedPlan& plan) { return hasNewDegrees(plan) && offersSomething(plan); }, mostListedPlans - 1);
    take(isLeaner, mostListedPlans);
    take(hasNewDegrees, mostListedPlans);
    std::ranges::stable_sort(chosen, {}, rankOf);
    return chosen;
}

} // namespace

std::vector<ListedPlan> shortListOf(const Scenario& scenario, const RunTable& table, Objective objective)
{
    const Goal goal{objective, table.budget.failures};
    std::vector<ListedPlan> plans = foldedPlansOf(scenario, table, goal);
    if (plans.empty())
        return plans;
    const Run& best = table.runs[bestFirst(table.runs, goal, 1).front()];
    const Spread spread = best.spread();
    const double error = objective == Objective::Memory ? spread.memory : spread.time;
    const auto timesWorse = [&](const ListedPlan& plan) { return scoreOf(plan.run, goal) / scoreOf(best, goal); };
    const auto rankOf = [&](const ListedPlan& plan) {
        return timesWorse(plan) * (plan.run.fit() == Fit::Tight ? 1 + error : 1);
    };
    std::erase_if(plans, [&](const ListedPlan& plan) { return timesWorse(plan) > mostTimesWorse; });
    plans = differentOnes(std::move(plans), rankOf);

    const Costs first(withRun(scenario, plans.front().run));
    for (ListedPlan& plan : plans) {
        plan.scenario = withRun(scenario, plan.run);
        plan.ties = timesWorse(plan) <= 1 + error;
        plan.trade = &plan == &plans.front() ? describeWinner(first, best.fit() == Fit::Tight)
                                             : describeTrade(Costs(plan.scenario), first);
    }
    return plans;
}

std::string titleOf(const ListedPlan& plan, std::size_t place)
{
    const int microBatch = plan.run.microBatch();
    return fmt::format("{}. {}{}{}", place + 1, place > 0 && plan.ties ? "Tie: " : "", describeBriefly(plan.run),
                       microBatch > 1 ? fmt::format(", micro-batch {}", microBatch) : "");
}

std::string describeFigures(const Run& run, const Budget& budget)
{
    const Spread spread = run.spread();
    return listed(
        {fmt::format("{} ±{:.0f}%", formatDuration(fromSeconds(run.stepSeconds.value_or(0))), 100 * spread.time),
         fmt::format("{} ±{:.0f}%", formatBytes(run.peakMemoryBytes.value_or(0)), 100 * spread.memory),
         std::string(labelOf(run.fit())), describeBudgetUse(run, budget)});
}

std::string whyNot(const Scenario& other, const Scenario& winner)
{
    if (const std::vector<Violation> broken = violations(other); !broken.empty())
        return fmt::format("It cannot run: {}.", broken.front().cause);
    if (other == winner)
        return "It is the first of the list.";
    const Costs own(other);
    const Costs first(winner);
    if (own.result.totals.memoryShare > 1)
        return fmt::format("It does not fit: it needs {} too much.",
                           formatBytes(own.result.stages[own.result.tightestStage()].overshootBytes()));
    if (own.fit == Fit::DoesNotFit)
        return "It does not fit: more is offloaded than the host holds.";
    const double slower = first.result.samplesPerS() / own.result.samplesPerS();
    std::string text = describeTrade(own, first);
    const TrainerSet trainers = trainersFor(other);
    const auto starts = [&](Trainer trainer) {
        return trainers.contains(trainer) && rulesBroken(other, own.result.split, trainer).empty();
    };
    if (!trainers.empty() && std::ranges::none_of(allOf<Trainer>(), starts))
        text += " No trainer can start it.";
    else if (slower <= 1 + first.spread.time && slower * (1 + first.spread.time) >= 1)
        text += " The two tie, within our error.";
    return text;
}

} // namespace shardscope
