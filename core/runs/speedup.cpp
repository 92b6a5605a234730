#include "core/runs/speedup.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

/// Higher is better. 0 where the run lacks the figure.
double meritOf(const Run& run, Objective by)
{
    if (by == Objective::Latency)
        return run.stepSeconds ? 1 / *run.stepSeconds : 0;
    return run.samplesPerS.value_or(0);
}

std::vector<StyleBest> bestsOf(std::span<const Run> runs, const Rows& rows, const Speedups& terms)
{
    EnumArray<StyleGroup, const Run*> best;
    EnumArray<StyleGroup, int> candidates;
    for (const std::size_t row : rows) {
        const Run& run = runs[row];
        if (!isEligible(run, terms.memoryLimitBytes) || meritOf(run, terms.by) == 0)
            continue;
        const StyleGroup style = groupOf(run.style());
        if (candidates[style]++ == 0 || meritOf(run, terms.by) > meritOf(*best[style], terms.by))
            best[style] = &run;
    }
    std::vector<StyleBest> bests;
    for (const StyleGroup style : allOf<StyleGroup>()) {
        if (best[style] != nullptr)
            bests.push_back({style, *best[style], candidates[style]});
    }
    return bests;
}

void compareWithBaseline(ModelSpeedups& model, Objective by)
{
    const StyleBest& baseline = *std::ranges::max_element(model.bests, {}, [by](const StyleBest& best) {
        return std::tuple(best.style == StyleGroup::Base, best.style != StyleGroup::Hybrid, meritOf(best.run, by));
    });
    if (baseline.style == StyleGroup::Hybrid)
        return;
    model.baseline = baseline.style;
    for (StyleBest& best : model.bests)
        best.speedup = meritOf(best.run, by) / meritOf(baseline.run, by);
}

} // namespace

bool isEligible(const Run& run, std::optional<double> memoryLimitBytes)
{
    const bool isWithin = !memoryLimitBytes || (run.peakMemoryBytes && run.peakMemoryBytes <= memoryLimitBytes);
    return !run.failed() && !run.overflows() && isWithin;
}

std::string ModelSpeedups::describeBaseline() const
{
    if (!baseline)
        return "no Base or pure strategy to compare with";
    return baseline == StyleGroup::Base ? "over Base"
                                        : fmt::format("over the best pure strategy, {}", keyOf(*baseline));
}

Speedups speedupsOf(std::span<const Run> runs, std::span<const std::size_t> rows, Objective by,
                    std::optional<double> memoryLimitBytes)
{
    Speedups speedups{by, memoryLimitBytes, {}};
    for (const Subject& subject : subjectsOf(runs, rows)) {
        ModelSpeedups model{subject.model, subject.label, bestsOf(runs, subject.rows, speedups), {}};
        if (model.bests.empty())
            continue;
        compareWithBaseline(model, by);
        speedups.hasSynthetic |= std::ranges::any_of(model.bests, &Run::isSynthetic, &StyleBest::run);
        speedups.models.push_back(std::move(model));
    }
    return speedups;
}

} // namespace shardscope
