#include "core/explore/serving_answer.h"

#include "core/base/text.h"

#include <fmt/format.h>

#include <cmath>

namespace shardscope {
namespace {

/// The replicas that share their experts run together or not at all.
int independentPartsOf(const Strategy& strategy)
{
    return strategy.dp / std::max(1, strategy.ep / strategy.tp);
}

/// As many copies of the run's smallest self-contained part as take that rate, each with the same load. Nothing if
/// that needs too many GPUs.
std::optional<Scenario> scaledToRate(const Scenario& searched, const Run& run, double requestsPerS)
{
    Scenario scenario = withRun(searched, run);
    Strategy& strategy = scenario.strategy;
    const int own = independentPartsOf(strategy);
    const int parts = strategy.prefill.gpus > 0 ? std::gcd(own, independentPartsOf(prefillStrategyOf(strategy))) : own;
    const double busyParts = std::min(parts, run.globalBatch);
    const double copies = std::ceil(requestsPerS / (run.samplesPerS.value_or(0) / busyParts));
    const double concurrency = std::round(run.globalBatch / busyParts * copies);
    if (copies * static_cast<double>(run.gpus()) / parts > maxDevices || concurrency > maxConcurrency)
        return std::nullopt;
    const auto scale = [&](int& count) { count = count / parts * static_cast<int>(copies); };
    for (NodeGroup& nodes : scenario.cluster.groups)
        scale(nodes.devices);
    scale(strategy.dp);
    scale(strategy.prefill.gpus);
    scenario.workload.serving.concurrency = static_cast<int>(concurrency);
    return scenario;
}

/// Copies can lie worse on the network than the original, so each is simulated before it is offered.
std::optional<Run> fewestGpusFor(const ServingGoal& goal, const Scenario& searched, const RunTable& table)
{
    std::vector<Scenario> candidates;
    for (const std::size_t row : servingFindingsOf(table.runs, goal.limits, table.runs.size()).best) {
        if (std::optional<Scenario> scaled = scaledToRate(searched, table.runs[row], goal.requestsPerS))
            candidates.push_back(std::move(*scaled));
    }
    std::ranges::stable_sort(candidates, {}, [](const Scenario& one) { return deviceCount(one.cluster); });
    for (const Scenario& candidate : candidates) {
        Run run = runOf(candidate, Simulator(candidate).totals());
        if (goal.limits.areKeptBy(run) && run.samplesPerS >= goal.requestsPerS)
            return run;
    }
    return std::nullopt;
}

std::string describePlan(const Run& run, double pricePerGpuHour)
{
    const ServedRates rates = ratesOf(run);
    return fmt::format("{} at concurrency {}, with {} tokens/s per GPU, {} per user, the first token after {}{}",
                       describeLayout(run), formatGrouped(run.globalBatch), formatCompact(rates.tokensPerSPerGpu),
                       formatNumber(rates.tokensPerSPerUser), formatDuration(fromSeconds(rates.firstTokenSeconds)),
                       pricePerGpuHour > 0 ? fmt::format(", and a cost of {} for a million tokens",
                                                         formatNumber(rates.costOfMillionTokens(pricePerGpuHour)))
                                           : "");
}

} // namespace

ServingGoal servingGoalOf(const Flags& flags)
{
    constexpr double shortestSeconds = 1e-6;
    constexpr double longestSeconds = 1e6;
    ServingGoal goal;
    for (const auto& [flag, seconds] :
         {std::pair(firstTokenFlag, &goal.limits.firstTokenSeconds), {perTokenFlag, &goal.limits.tokenSeconds}}) {
        if (const std::optional<JsonNode> value = flagIn(flags, flag))
            *seconds = value->valueIn(reals(shortestSeconds, longestSeconds, {"s", 1}));
    }
    if (const std::optional<JsonNode> rate = flagIn(flags, requestRateFlag))
        goal.requestsPerS = parseAmount(rate->text(), requestRateFlag);
    return goal;
}

ServingAnswer servingAnswerOf(const Scenario& scenario, const SearchSpace& space, SearchOptions options,
                              const ServingGoal& goal, const Budget& budget, const SearchListener& listener)
{
    options.limits = goal.limits;
    ServingAnswer answer{goal, search(scenario, space, options, listener), {}, {}};
    RunTable& table = answer.outcome.table;
    table.budget = {.pricePerGpuHour = budget.pricePerGpuHour};
    answer.summary.findings = servingFindingsOf(table.runs, goal.limits, options.ranked);
    if (answer.summary.findings.fitting == 0)
        lookForMoreGpus(answer.summary, answer.outcome, scenario, space, options, listener.stop);
    if (goal.requestsPerS == 0)
        return answer;

    // A model that needs more GPUs than were searched still has a fewest for the rate.
    if (const std::optional<Run>& larger = answer.summary.fitOnMoreGpus) {
        SearchSpace roomier = space;
        roomier.allowed[SettingId::Gpus] = Allowed::oneOf(larger->gpus(), 2 * larger->gpus());
        answer.forRate = fewestGpusFor(goal, scenario, search(scenario, roomier, options, {{}, listener.stop}).table);
    } else {
        answer.forRate = fewestGpusFor(goal, scenario, table);
    }
    return answer;
}

std::vector<std::string> describe(const ServingAnswer& answer)
{
    const RunTable& table = answer.outcome.table;
    const Findings& findings = answer.summary.findings;
    const double price = table.budget.pricePerGpuHour;
    const std::string limits = describe(answer.goal.limits);
    std::vector<std::string> sentences;
    if (table.runs.empty()) {
        sentences.push_back(fmt::format("Nothing to search: {}.", describeEmptySearch(answer.outcome.rejected)));
    } else if (findings.fitting == 0) {
        sentences.push_back(describeNoFit(table, answer.summary));
    } else if (findings.closest) {
        const Run& closest = table.runs[*findings.closest];
        sentences.push_back(
            fmt::format("No plan keeps within {}. The nearest is {}.", limits, describePlan(closest, price)));
    } else {
        const Run& best = table.runs[findings.best.front()];
        sentences.push_back(
            fmt::format("Most per GPU{}: {}.", limits.empty() ? "" : " within " + limits, describePlan(best, price)));
    }
    if (const std::optional<Run>& run = answer.forRate)
        sentences.push_back(fmt::format("Fewest GPUs for {} requests/s: {}, as {}.",
                                        formatCompact(answer.goal.requestsPerS), formatGrouped(run->gpus()),
                                        describePlan(*run, price)));
    else if (answer.goal.requestsPerS > 0 && !findings.best.empty())
        sentences.push_back(fmt::format("No copies of these layouts take {} requests/s on {} GPUs or fewer.",
                                        formatCompact(answer.goal.requestsPerS), formatGrouped(maxDevices)));
    return sentences;
}

} // namespace shardscope
