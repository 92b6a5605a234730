#include "core/search/summary.h"

#include <fmt/format.h>

namespace shardscope {

SearchSummary summarise(const SearchOutcome& outcome, Objective objective, std::size_t bestCount)
{
    return {.findings = findingsOf(outcome.table.runs, {objective, outcome.table.budget.failures}, bestCount),
            .fitOnMoreGpus = {},
            .leftOutUnstartable = outcome.rejected.unstartable + outcome.rejected.tooLargeForTrainers > 0};
}

bool foundNoFit(const SearchOutcome& outcome, const SearchSummary& summary)
{
    return summary.findings.closest || (outcome.table.runs.empty() && outcome.rejected.tooLargeForHost > 0);
}

void lookForMoreGpus(SearchSummary& summary, const SearchOutcome& outcome, const Scenario& scenario,
                     const SearchSpace& space, const SearchOptions& options, const std::stop_token& stop)
{
    if (!foundNoFit(outcome, summary) || !outcome.isComplete || isMixed(scenario.cluster))
        return;
    summary.fitOnMoreGpus = firstFitOnMoreGpus(scenario, space, options, stop);
    summary.lookedForMoreGpus = !stop.stop_requested();
}

std::string describeCounts(const RunTable& table, const Findings& findings)
{
    const std::vector<Run>& runs = table.runs;
    return fmt::format("{} simulated{}, {} fit", formatCount(std::ssize(runs), "strategy", "strategies"),
                       runs.size() == mostRuns ? " (the limit of one search)" : "",
                       formatGrouped(static_cast<std::int64_t>(findings.fitting)));
}

std::string describeGain(const RunTable& table, const Findings& findings)
{
    if (!findings.bestPerStage)
        return {};
    if (!findings.bestUniform)
        return "No uniform plan that fits was found to compare with.";
    const double gain = gainOverUniform(table.runs, findings).value_or(1);
    const Run& uniform = table.runs[*findings.bestUniform];
    if (gain <= 1)
        return "Stages of their own gain nothing over the best uniform plan.";
    return fmt::format("Stages of their own are {:.2f}× as fast as the best uniform plan ({} a step: {}).", gain,
                       formatDuration(fromSeconds(uniform.stepSeconds.value_or(0))), describeBriefly(uniform));
}

std::string describeNoFit(const RunTable& table, const SearchSummary& summary)
{
    std::string text = "Nothing fits: every valid strategy offloads more than the host holds.";
    const std::optional<std::size_t> row = summary.findings.closest;
    if (row && !table.capacityBytes)
        text = fmt::format("Nothing fits every GPU's own memory. The smallest needs up to {}: {}.",
                           formatBytes(table.runs[*row].peakMemoryBytes.value_or(0)), describeInFull(table.runs[*row]));
    else if (row && table.runs[*row].serves())
        text = fmt::format("Nothing fits in the part of a GPU that the server may use. The closest needs {}: {}.",
                           formatBytes(table.runs[*row].peakMemoryBytes.value_or(0)), describeLayout(table.runs[*row]));
    else if (row)
        text = fmt::format(
            "Nothing fits. The closest needs {} of the {} {}: {}.",
            formatBytes(table.runs[*row].peakMemoryBytes.value_or(0)), formatBytes(table.usableBytes().value_or(0)),
            table.headroom > 0 ? "that the headroom leaves" : "that a GPU has", describeInFull(table.runs[*row]));
    if (const std::optional<Run>& run = summary.fitOnMoreGpus)
        text += fmt::format(" {} GPUs would do: {}.", formatGrouped(run->gpus()), describeInFull(*run));
    else if (summary.lookedForMoreGpus)
        text += " With this batch and these limits, more GPUs would not do either.";
    if (summary.leftOutUnstartable)
        text += " What no trainer can start was left out: --for any, or Whole space in the window, tries that too.";
    return text;
}

std::string describeEmptySearch(const Rejections& rejected)
{

    const auto reasons = rejected.byReason();
    std::string text = reasons.empty()
                           ? "the given values rule each other out, or no split of the GPUs and the batch has them"
                           : "no split of the GPUs and the batch is valid";
    for (const auto& [reason, count] : reasons)
        text += fmt::format("; {}", reason);
    return text;
}

} // namespace shardscope
