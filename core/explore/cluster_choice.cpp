#include "core/explore/cluster_choice.h"

#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/explore/budget_flags.h"
#include "core/presets/presets.h"
#include "core/search/search.h"
#include "core/syntax/csv.h"
#include "core/trainers/trainer_rules.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

constexpr std::size_t mostOptions = 64;

std::vector<Scenario> onEachCluster(const Scenario& scenario, const Flags& flags)
{
    const std::optional<JsonNode> names = flagIn(flags, "--clusters");
    if (!names)
        return {scenario};
    const std::string text = names->text();
    return mapped(wordsOf(text, ", "), [&](std::string_view name) {
        Scenario moved = scenario;
        if (name != scenario.cluster.name)
            moved.cluster = clusterPreset(name);
        return moved;
    });
}

ClusterOption optionOn(Scenario scenario, int gpus, const Budget& budget, const std::stop_token& stop)
{
    SearchSpace space;
    space.allowed[SettingId::Gpus] = Allowed::oneOf(gpus);
    const SearchRequest request =
        searchAround(scenario, space, {.coverage = Coverage::Answer, .objective = Objective::Throughput});
    scenario = request.scenario;
    const RunTable table = search(scenario, request.space, request.options, {{}, stop}).table;
    ClusterOption option{scenario.cluster.name, gpus};
    if (const std::vector<ListedPlan> plans = shortListOf(scenario, table, Objective::Throughput); !plans.empty()) {
        const double tokensPerS = plans.front().run.samplesPerS.value_or(0) * tokensPerSample(scenario);
        option.plan = plans.front();
        option.days = daysOf(budget, tokensPerS, gpus);
        option.cost = costOf(budget, tokensPerS, gpus);
        option.goodput = goodputOf(budget.failures, gpus).share;
    }
    return option;
}

std::string formatCost(double cost)
{
    return formatValue(cost, RunColumn::Cost);
}

} // namespace

ClusterChoice clusterChoiceOf(const Scenario& scenario, const Flags& flags, const std::stop_token& stop)
{
    if (serves(scenario))
        throw InputError({}, "clusters", "a server has no days to finish in",
                         "Search each cluster with a price, for the cost of a million tokens");
    if (!flags.contains("--tokens"))
        throw InputError({}, "--tokens", "days need a token budget", "Give one, such as 2T");
    const std::vector<Scenario> scenarios = onEachCluster(scenario, flags);
    const std::optional<JsonNode> stated = flagIn(flags, "--gpu-counts");
    const std::vector<int> counts = stated ? parseAllowed(SettingId::Gpus, stated->text(), "--gpu-counts").among({})
                                           : std::vector{deviceCount(scenario.cluster)};
    if (counts.empty() || scenarios.empty() || counts.size() * scenarios.size() > mostOptions)
        throw InputError({}, "--gpu-counts",
                         fmt::format("there must be 1 to {} pairs of a cluster and a GPU count", mostOptions),
                         "Write counts such as 64..512");

    std::vector<Budget> budgets = mapped(scenarios, [&](const Scenario& each) { return budgetOf(flags, each); });
    const std::optional<JsonNode> deadline = flagIn(flags, "--days");
    ClusterChoice choice{scenario.model.name,
                         {},
                         !hasItem(budgets, 0.0, &Budget::pricePerGpuHour),
                         deadline ? parseAmount(deadline->text(), "--days") : 0};
    for (std::size_t index = 0; index < scenarios.size(); ++index) {
        budgets[index].pricePerGpuHour = choice.hasPrices ? budgets[index].pricePerGpuHour : 1;
        for (const int gpus : counts) {
            if (!stop.stop_requested())
                choice.options.push_back(optionOn(scenarios[index], gpus, budgets[index], stop));
        }
    }
    return choice;
}

std::string describeChoice(const ClusterChoice& choice)
{
    std::vector<ClusterOption> options =
        filtered(choice.options, [](const ClusterOption& option) { return option.plan.has_value(); });
    if (options.empty())
        return "Nothing fits on any of these, with this batch.";
    const auto least = [&](const auto& figureOf) {
        const ClusterOption& option = *std::ranges::min_element(options, {}, figureOf);
        return fmt::format("{} GPUs of {}, in {} days for {}{}.", formatGrouped(option.gpus), option.cluster,
                           formatNumber(option.days), formatCost(option.cost), choice.hasPrices ? "" : " GPU-hours");
    };
    const auto withCheapest = [&](std::string_view title, const std::string& option, std::string_view within) {
        const std::string cheapest = least(&ClusterOption::cost);
        return option == cheapest ? fmt::format("{} and cheapest{}: {}", title, within, option)
                                  : fmt::format("{}{}: {} Cheapest{}: {}", title, within, option, within, cheapest);
    };
    const std::string fastest = least(&ClusterOption::days);
    if (choice.deadlineDays == 0)
        return withCheapest("Fastest", fastest, "");
    const std::string within =
        fmt::format(" within {:g} {}", choice.deadlineDays, choice.deadlineDays == 1 ? "day" : "days");
    std::erase_if(options, [&](const ClusterOption& option) { return option.days > choice.deadlineDays; });
    if (options.empty())
        return fmt::format("None finishes{}. Fastest: {}", within, fastest);
    const std::string fewest = least([](const ClusterOption& option) { return std::pair(option.gpus, option.cost); });
    return fmt::format("{} Fastest: {}", withCheapest("Fewest GPUs", fewest, within), fastest);
}

std::vector<std::vector<std::string>> tableOf(const ClusterChoice& choice)
{
    std::vector<std::vector<std::string>> rows{
        {"Cluster", "GPUs", "Days", "Range", std::string(choice.costLabel()), "Goodput", "Memory", "Strategy"}};
    for (const auto& [cluster, gpus, plan, days, cost, goodput] : choice.options) {
        std::vector<std::string>& row = rows.emplace_back(std::vector{cluster, formatGrouped(gpus)});
        if (!plan) {
            row.insert(row.end(), {"", "", "", "", "nothing fits", ""});
            continue;
        }
        const auto [low, high] = boundsOf(days, plan->run.spread().time);
        row.insert(row.end(), {formatNumber(days), fmt::format("{} to {}", formatNumber(low), formatNumber(high)),
                               formatCost(cost), formatPercent(goodput), std::string(labelOf(plan->run.fit())),
                               describeBriefly(plan->run)});
    }
    return rows;
}

void writeClusterChoiceCsv(std::ostream& out, const ClusterChoice& choice)
{
    CsvWriter csv(out);
    csv.header({"cluster", "gpus", "days", "days_low", "days_high", choice.hasPrices ? "cost" : "gpu_hours", "goodput",
                "fit", "strategy"});
    for (const ClusterOption& option : choice.options) {
        const Run* run = option.plan ? &option.plan->run : nullptr;
        const auto [low, high] = boundsOf(option.days, run != nullptr ? run->spread().time : 0);
        csv.text(option.cluster).number(option.gpus);
        for (const double figure : {option.days, low, high, option.cost, option.goodput})
            csv.number(run != nullptr ? std::optional(figure) : std::nullopt);
        csv.text(keyOf(run != nullptr ? run->fit() : Fit::DoesNotFit))
            .text(run != nullptr ? describeInFull(*run) : "")
            .endRow();
    }
}

} // namespace shardscope
