#include "core/runs/ranking.h"

#include "core/base/ranges.h"

namespace shardscope {
namespace {

/// Lower is better. The row settles ties, so that no order depends on how it was sorted.
struct Rank {
    double first = 0;
    double second = 0;
    std::size_t row = 0;

    auto operator<=>(const Rank&) const = default;
};

bool isRanked(const Run& run)
{
    return !run.failed() && !run.overflows();
}

Rank rankOf(std::span<const Run> runs, std::size_t row, const Goal& goal)
{
    const Run& run = runs[row];
    const double second =
        goal.objective == Objective::Memory ? -run.samplesPerS.value_or(0) : run.peakMemoryBytes.value_or(0);
    return {scoreOf(run, goal), second, row};
}

Goal besidesMemory(const Goal& goal)
{
    return goal.objective == Objective::Memory ? Goal() : goal;
}

} // namespace

double scoreOf(const Run& run, const Goal& goal)
{
    const double secondsEach = 1 / run.samplesPerS.value_or(0);
    const auto gpus = [&] { return static_cast<double>(run.gpus()); };
    switch (goal.objective) {
    case Objective::Latency: return run.stepSeconds.value_or(std::numeric_limits<double>::max());
    case Objective::Memory: return run.peakMemoryBytes.value_or(0);
    case Objective::Cost: return gpus() * secondsEach / goodputOf(goal.failures, gpus()).share;
    case Objective::Days: return secondsEach / goodputOf(goal.failures, gpus()).share;
    case Objective::Throughput: break;
    }
    return secondsEach;
}

RunColumn columnOf(Objective objective, const Budget& budget)
{
    switch (objective) {
    case Objective::Latency: return RunColumn::StepTime;
    case Objective::Memory: return RunColumn::Memory;
    case Objective::Cost:
        return budget.tokens > 0 && budget.pricePerGpuHour > 0 ? RunColumn::Cost : RunColumn::Throughput;
    case Objective::Days: return budget.tokens > 0 ? RunColumn::Days : RunColumn::Throughput;
    default: return RunColumn::Throughput;
    }
}

Rows allRows(std::span<const Run> runs)
{
    Rows rows(runs.size());
    std::iota(rows.begin(), rows.end(), std::size_t{0});
    return rows;
}

Rows bestFirst(std::span<const Run> runs, const Goal& goal, std::size_t count)
{
    std::vector<Rank> ranks;
    for (std::size_t row = 0; row < runs.size(); ++row) {
        if (isRanked(runs[row]))
            ranks.push_back(rankOf(runs, row, goal));
    }
    const std::span best = std::span(ranks).first(std::min(count, ranks.size()));
    std::partial_sort(ranks.begin(), ranks.begin() + std::ssize(best), ranks.end());
    return mapped(best, &Rank::row);
}

Rows paretoFront(std::span<const Run> runs, std::span<const std::size_t> rows, const Goal& goal)
{
    // Kept by rising memory, so that most runs cost one binary search of a short list.
    std::vector<Rank> front;
    for (const std::size_t row : rows) {
        if (!isRanked(runs[row]) || !runs[row].peakMemoryBytes)
            continue;
        const Rank rank = rankOf(runs, row, besidesMemory(goal));
        const auto larger = std::ranges::upper_bound(front, rank.second, {}, &Rank::second);
        if (larger != front.begin() && *std::prev(larger) < rank)
            continue;
        const auto first = std::ranges::lower_bound(front, rank.second, {}, &Rank::second);
        const auto end = std::find_if(first, front.end(), [&](const Rank& other) { return other < rank; });
        front.insert(front.erase(first, end), rank);
    }
    return mapped(front, &Rank::row);
}

Rows paretoFront(std::span<const Run> runs, const Goal& goal)
{
    return paretoFront(runs, allRows(runs), goal);
}

Rows bestOfStyles(std::span<const Run> runs, std::span<const std::size_t> rows, const Goal& goal)
{
    EnumArray<ParallelismStyle, std::optional<Rank>> ofStyle;
    for (const std::size_t row : rows) {
        const Rank rank = rankOf(runs, row, besidesMemory(goal));
        if (std::optional<Rank>& best = ofStyle[runs[row].style()]; isRanked(runs[row]) && (!best || rank < *best))
            best = rank;
    }
    std::vector<Rank> ranks;
    for (const ParallelismStyle style : allOf<ParallelismStyle>()) {
        if (const std::optional<Rank>& best = ofStyle[style])
            ranks.push_back(*best);
    }
    std::sort(ranks.begin(), ranks.end());
    return mapped(ranks, &Rank::row);
}

std::optional<double> gainOverUniform(std::span<const Run> runs, const Findings& findings)
{
    if (!findings.bestPerStage || !findings.bestUniform)
        return std::nullopt;
    return runs[*findings.bestPerStage].samplesPerS.value_or(0) / runs[*findings.bestUniform].samplesPerS.value_or(1);
}

Findings findingsOf(std::span<const Run> runs, const Goal& goal, std::size_t bestCount)
{
    Rows rows = allRows(runs);
    Findings findings{.fitting = static_cast<std::size_t>(std::ranges::count_if(runs, isRanked)),
                      .best = bestFirst(runs, goal, bestCount),
                      .front = paretoFront(runs, rows, goal),
                      .bestOfStyles = bestOfStyles(runs, rows, goal),
                      .closest = {}};
    if (!findings.best.empty()) {
        const Run& best = runs[findings.best.front()];
        for (const std::size_t row : rows) {
            const Run& run = runs[row];
            // Layers that are balanced over unlike devices are a stage's own too.
            const bool isOwn = run.hasPerStageDegrees() || (run.details && !run.details->devices.empty());
            std::optional<std::size_t>& fastest = isOwn ? findings.bestPerStage : findings.bestUniform;
            if (isRanked(run) && run.globalBatch == best.globalBatch && run.gpus() == best.gpus() &&
                (!fastest || run.samplesPerS > runs[*fastest].samplesPerS))
                fastest = row;
        }
    }
    if (findings.fitting > 0)
        return findings;
    std::erase_if(rows, [&](std::size_t row) { return !runs[row].peakMemoryBytes; });
    if (!rows.empty())
        findings.closest =
            std::ranges::min(rows, std::less(), [&](std::size_t row) { return rankOf(runs, row, Objective::Memory); });
    return findings;
}

} // namespace shardscope
