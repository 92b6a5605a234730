#include "core/runs/serving_front.h"

#include "core/base/text.h"
#include "core/syntax/csv.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

/// A plan that gives a user a hair more than another is no choice worth offering.
constexpr double leastGainOnFront = 1.001;

std::string formatSeconds(double seconds)
{
    return formatDuration(fromSeconds(seconds));
}

std::string describeDegreesInUse(const Strategy& strategy)
{
    std::vector<std::string> degrees;
    for (const auto& [name, degree] : {std::pair("dp", strategy.dp), {"tp", strategy.tp}, {"pp", strategy.pp}}) {
        if (degree > 1)
            degrees.push_back(fmt::format("{} {}", name, degree));
    }
    return listed(
        {degrees.empty() ? "1 GPU" : joined(degrees, " × "), strategy.ep > 1 ? fmt::format("ep {}", strategy.ep) : ""});
}

Strategy layoutOf(const Run& run)
{
    Strategy strategy = run.details ? *run.details->options : Strategy();
    std::tie(strategy.dp, strategy.tp, strategy.pp) = std::tie(run.dp, run.tp, run.pp);
    return strategy;
}

} // namespace

double LatencyLimits::shareUsedBy(const Run& run) const
{
    const ServedRates rates = ratesOf(run);
    return std::max(firstTokenSeconds > 0 ? rates.firstTokenSeconds / firstTokenSeconds : 0,
                    tokenSeconds > 0 ? rates.tokenSeconds / tokenSeconds : 0);
}

std::string describe(const LatencyLimits& limits)
{
    std::vector<std::string> parts;
    if (limits.firstTokenSeconds > 0)
        parts.push_back(formatSeconds(limits.firstTokenSeconds) + " to the first token");
    if (limits.tokenSeconds > 0)
        parts.push_back(formatSeconds(limits.tokenSeconds) + " per token");
    return joined(parts, " and ");
}

double ServedRates::costOfMillionTokens(double pricePerGpuHour) const
{
    return pricePerGpuHour * 1e6 / (tokensPerSPerGpu * toSeconds(std::chrono::hours(1)));
}

ServedRates ratesOf(const Run& run)
{
    if (!run.details || !run.samplesPerS || run.details->tokenSeconds == 0)
        return {};
    const RunDetails& details = *run.details;
    return {.tokensPerSPerGpu = *run.samplesPerS * details.newTokens / static_cast<double>(run.gpus()),
            .tokensPerSPerUser = 1 / details.tokenSeconds,
            .requestsPerS = *run.samplesPerS,
            .firstTokenSeconds = details.firstTokenSeconds,
            .tokenSeconds = details.tokenSeconds};
}

bool haveSameLayout(const Run& one, const Run& other)
{
    return std::tie(one.dp, one.tp, one.pp) == std::tie(other.dp, other.tp, other.pp) &&
           layoutOf(one) == layoutOf(other);
}

std::string describeLayout(const Run& run)
{
    const Strategy strategy = layoutOf(run);
    const std::string own = describeDegreesInUse(strategy);
    return strategy.prefill.gpus == 0
               ? own
               : fmt::format("decode {} + prefill {}", own, describeDegreesInUse(prefillStrategyOf(strategy)));
}

Findings servingFindingsOf(std::span<const Run> runs, const LatencyLimits& limits, std::size_t bestCount)
{
    Rows all(runs.size());
    std::iota(all.begin(), all.end(), 0);
    const Rows fitting = filtered(all, [&](std::size_t row) { return !runs[row].overflows(); });
    Rows kept = filtered(fitting, [&](std::size_t row) { return limits.areKeptBy(runs[row]); });
    const std::vector<ServedRates> rates = mapped(runs, ratesOf);
    std::ranges::stable_sort(kept, std::greater(), [&](std::size_t row) {
        return std::pair(rates[row].tokensPerSPerGpu, rates[row].tokensPerSPerUser);
    });

    Findings findings;
    findings.fitting = fitting.size();
    for (const std::size_t row : kept) {
        if (findings.front.empty() ||
            rates[row].tokensPerSPerUser > leastGainOnFront * rates[findings.front.back()].tokensPerSPerUser)
            findings.front.push_back(row);
        const auto isAlike = [&](std::size_t other) { return haveSameLayout(runs[row], runs[other]); };
        if (findings.best.size() < bestCount && std::ranges::none_of(findings.best, isAlike))
            findings.best.push_back(row);
    }
    std::ranges::reverse(findings.front);
    if (kept.empty() && !fitting.empty())
        findings.closest =
            std::ranges::min(fitting, {}, [&](std::size_t row) { return limits.shareUsedBy(runs[row]); });
    else if (fitting.empty() && !all.empty())
        findings.closest = std::ranges::min(all, {}, [&](std::size_t row) { return runs[row].peakMemoryBytes; });
    return findings;
}

std::vector<std::vector<std::string>> servingTableOf(const RunTable& table, const Rows& rows)
{
    const double price = table.budget.pricePerGpuHour;
    std::vector<std::vector<std::string>> cells{
        {"Tokens/s/user", "Tokens/s/GPU", "First token", "Requests/s", "In flight"}};
    if (price > 0)
        cells.front().emplace_back("Cost/1M");
    cells.front().emplace_back("Layout");
    for (const std::size_t row : rows) {
        const Run& run = table.runs[row];
        const ServedRates rates = ratesOf(run);
        cells.push_back({formatNumber(rates.tokensPerSPerUser), formatCompact(rates.tokensPerSPerGpu),
                         formatSeconds(rates.firstTokenSeconds), formatCompact(rates.requestsPerS),
                         formatGrouped(run.globalBatch)});
        if (price > 0)
            cells.back().push_back(formatNumber(rates.costOfMillionTokens(price)));
        cells.back().push_back(describeLayout(run));
    }
    return cells;
}

void writeServingCsv(std::ostream& out, const RunTable& table, const LatencyLimits& limits)
{
    const Rows front = servingFindingsOf(table.runs, limits, 0).front;
    CsvWriter csv(out);
    csv.header({"gpus", "dp", "tp", "pp", "ep", "prefill_gpus", "prefill_tp", "prefill_pp", "prefill_ep", "concurrency",
                "new_tokens_per_s_per_gpu", "new_tokens_per_s_per_user", "requests_per_s", "time_to_first_token_s",
                "time_per_token_s", "peak_memory_bytes", "fits", "within_limits", "on_front"});
    for (std::size_t row = 0; row < table.runs.size(); ++row) {
        const Run& run = table.runs[row];
        const Strategy layout = layoutOf(run);
        const PrefillPool& pool = layout.prefill;
        const ServedRates rates = ratesOf(run);
        for (const int count : {static_cast<int>(run.gpus()), run.dp, run.tp, run.pp, layout.ep, pool.gpus, pool.tp,
                                pool.pp, pool.ep, run.globalBatch})
            csv.number(count);
        for (const double figure : {rates.tokensPerSPerGpu, rates.tokensPerSPerUser, rates.requestsPerS,
                                    rates.firstTokenSeconds, rates.tokenSeconds, run.peakMemoryBytes.value_or(0)})
            csv.number(figure);
        for (const bool holds : {!run.overflows(), limits.areKeptBy(run), hasItem(front, row)})
            csv.number(holds ? 1 : 0);
        csv.endRow();
    }
}

} // namespace shardscope
