#include "core/explore/figure_data.h"

#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/open/predict.h"
#include "core/search/search.h"

#include <fmt/format.h>

#include <set>

namespace shardscope {
namespace {

using RunPointers = std::vector<const Run*>;

Rows rowsOfSubject(const RunTable& table, const Rows& rows, const std::string& name)
{
    Rows chosen;
    std::vector<std::string> labels;
    for (const Subject& subject : subjectsOf(table.runs, rows)) {
        labels.push_back(subject.label);
        if (lowercase(subject.model) == lowercase(name) || lowercase(subject.label) == lowercase(name))
            append(chosen, subject.rows);
    }
    if (chosen.empty() && !rows.empty())
        throw InputError(table.name, {}, fmt::format("no run is of \"{}\"", name),
                         "Choose one of " + joined(labels, "; "));
    std::ranges::sort(chosen);
    return chosen;
}

Rows rowsAskedFor(const RunTable& table, const FigureRequest& request)
{
    Rows rows = rowsFor(table, request.query);
    if (!request.subject.empty())
        rows = rowsOfSubject(table, rows, request.subject);
    if (request.gpus)
        std::erase_if(rows, [&](std::size_t row) { return table.runs[row].gpus() != request.gpus; });
    if (rows.empty())
        throw InputError(table.name, {}, table.runs.empty() ? "there are no runs" : "no run is left to draw",
                         table.runs.empty() ? "Open results that have some" : "Widen the filter");
    return rows;
}

[[noreturn]] void refuseEmpty(const RunTable& table, const FigureRequest& request)
{
    if (request.memoryLimitBytes)
        throw InputError(
            table.name, {},
            fmt::format("no run is known to have worked within {}", formatBytes(*request.memoryLimitBytes)),
            "Raise the memory limit, or leave it out");
    if (std::ranges::all_of(table.runs, &Run::overflows))
        throw InputError(table.name, {}, "nothing fits in memory, so there is nothing to draw",
                         "Split the model further, with tp, pp or ZeRO");
    throw InputError(table.name, {}, "every run failed or does not fit, so there is nothing to draw",
                     "`shardscope inspect` counts the rows");
}

Tradeoffs tradeoffsOf(const std::shared_ptr<const RunTable>& table, Rows rows, const FigureRequest& request)
{
    if (request.memoryLimitBytes)
        std::erase_if(rows, [&](std::size_t row) { return !isEligible(table->runs[row], request.memoryLimitBytes); });
    Tradeoffs tradeoffs{scatterOf(table, std::move(rows), request.query.objective, request.query.colouredBy), {}};
    if (tradeoffs.whole.points.empty())
        refuseEmpty(*table, request);
    tradeoffs.facets = facetsOf(tradeoffs.whole);
    return tradeoffs;
}

/// Where nothing is known to be measured, it is the last file that may be.
Rows measuredAmong(const RunTable& table, const Rows& rows, std::string& note)
{
    Rows measured = filtered(rows, [&](std::size_t row) { return table.runs[row].isMeasured(); });
    if (!measured.empty())
        return measured;
    std::map<std::string_view, bool> mayBeMeasured;
    const RunSource* last = nullptr;
    for (const std::size_t row : rows) {
        const Run& run = table.runs[row];
        const auto [file, isNew] = mayBeMeasured.try_emplace(run.source->path);
        if (isNew)
            file->second = !run.source->path.empty() && !soundsSimulated(run.source->name);
        file->second = file->second && !run.details;
    }
    for (const std::size_t row : rows)
        last = mayBeMeasured[table.runs[row].source->path] ? &*table.runs[row].source : last;
    if (last == nullptr)
        throw InputError(table.name, {}, "there are no measured runs to compare with",
                         "Add a file of them, or mark one with --measured, or with Files in the window");
    note = fmt::format("{} is taken as measured", last->name);
    std::ranges::copy_if(rows, std::back_inserter(measured),
                         [&](std::size_t row) { return table.runs[row].source->path == last->path; });
    return measured;
}

RunPointers pointersTo(const RunTable& table, const Rows& rows)
{
    return mapped(rows, [&](std::size_t row) { return &table.runs[row]; });
}

/// Each with the presets that its own GPU and framework select.
Agreement accuracyOfDescribed(const RunTable& table, const Rows& rows, Measure measure, const std::stop_token& stop)
{
    if (measure == Measure::Throughput)
        throw InputError(table.name, {}, "these runs record their step time", "Choose that, or their peak memory");
    const MeasuredTable described{table.name,
                                  mapped(rows, [&](std::size_t row) { return *table.runs[row].source->described; })};
    Warnings failures;
    const Predictions predictions = predict(described, failures, RunScenarios(), {stop});
    if (stop.stop_requested())
        throw Cancelled();
    Agreement agreement = agreementOf(described, predictions, measure);
    for (std::string& failure : failures)
        agreement.lone.push_back({std::move(failure), table.name, "not simulated", {}, {}});
    return agreement;
}

Agreement accuracyOf(const RunTable& table, const Rows& rows, const FigureRequest& request, const std::stop_token& stop)
{
    if (std::ranges::all_of(rows, [&](std::size_t row) { return table.runs[row].source->described != nullptr; }))
        return accuracyOfDescribed(table, rows, request.measure, stop);
    std::string note;
    const Rows measured = measuredAmong(table, rows, note);
    Rows simulated;
    std::ranges::set_difference(rows, measured, std::back_inserter(simulated));
    Agreement agreement;
    if (simulated.empty()) {
        Warnings unreported;
        RunTable own = rerun(table, measured, request.ofRows, unreported, stop);
        for (std::size_t index = 0; index < own.runs.size(); ++index)
            own.runs[index].model = table.runs[measured[index]].model;
        agreement = agreementOf(pointersTo(own, allRows(own.runs)), pointersTo(table, measured), request.measure);
        // A row that was measured twice has been simulated twice.
        std::erase_if(agreement.lone, [](const LoneRun& run) { return run.reason == notMeasured; });
        const Platform platform = own.runs.empty() ? Platform() : own.runs.front().source->platform;
        note += fmt::format("{}simulated on {} with the {} stack, {}{}", note.empty() ? "" : "; ", platform.cluster,
                            platform.stack, lowercase(labelOf(fromKey<Mode>(platform.mode).value_or(Mode::Train))),
                            platform.sequence > 1 ? fmt::format(" at sequence {}", platform.sequence) : "");
    } else {
        agreement = agreementOf(pointersTo(table, simulated), pointersTo(table, measured), request.measure);
    }
    agreement.note = note;
    if (agreement.pairs.empty())
        throw InputError(table.name, {},
                         fmt::format("no configuration has both a measured and a simulated {}{}",
                                     lowercase(labelOf(request.measure)),
                                     agreement.lone.empty() ? ""
                                                            : fmt::format(". The first row without a partner: {}",
                                                                          describe(agreement.lone.front()))),
                         "Give files of the same runs, or the measured one alone");
    return agreement;
}

std::vector<SeriesSet> timedSeriesOf(const RunTable& table, const Rows& rows, const FigureRequest& request)
{
    std::vector<SeriesSet> sets = seriesOf(table.runs, rows, request.lines, request.memoryLimitBytes);
    std::erase_if(sets, [](const SeriesSet& set) { return set.gpuCounts().empty(); });
    if (sets.empty())
        refuseEmpty(table, request);
    return sets;
}

/// The set with most to show, on its fewest GPUs unless others are wanted.
Batches batchesOf(std::vector<SeriesSet> sets, std::optional<int> wantedGpus)
{
    const auto fullest = std::ranges::max_element(sets, {}, [](const SeriesSet& set) {
        const std::int64_t gpus = set.gpuCounts().front();
        return std::ranges::count_if(set.series, [gpus](const BatchSeries& series) {
            return series.gpus == gpus && series.memory && series.time;
        });
    });
    const auto shown = static_cast<std::size_t>(fullest - sets.begin());
    const std::vector<std::int64_t> counts = fullest->gpuCounts();
    const std::int64_t gpus = wantedGpus && hasItem(counts, *wantedGpus) ? *wantedGpus : counts.front();
    return {std::move(sets), shown, gpus};
}

} // namespace

FigureData analyse(const std::shared_ptr<const RunTable>& table, const FigureRequest& request,
                   const std::stop_token& stop)
{
    Rows rows = rowsAskedFor(*table, request);
    switch (request.kind) {
    case ResultFigure::Tradeoff: return tradeoffsOf(table, std::move(rows), request);
    case ResultFigure::Accuracy: return accuracyOf(*table, rows, request, stop);
    case ResultFigure::Scaling: return Scaling{timedSeriesOf(*table, rows, request)};
    case ResultFigure::Batch: return batchesOf(timedSeriesOf(*table, rows, request), request.shownGpus);
    case ResultFigure::Speedup: break;
    }
    Speedups speedups = speedupsOf(table->runs, rows, request.query.objective, request.memoryLimitBytes);
    if (speedups.models.empty())
        refuseEmpty(*table, request);
    if (std::ranges::none_of(speedups.models, [](const ModelSpeedups& model) { return model.baseline.has_value(); }))
        throw InputError(table->name, {}, "there are only hybrids, so no Base or pure strategy to compare them with",
                         "Add runs with at most one degree above 1");
    return speedups;
}

RunTable runsFor(const FigureRequest& request, const Scenario& scenario, Sweep sweep, const std::stop_token& stop)
{
    if (serves(scenario))
        throw InputError({}, keyOf(request.kind), "the figure is over batches, which a server does not have",
                         "Search for its front, or sweep its concurrency");
    const bool scales = request.kind == ResultFigure::Scaling;
    if (request.kind != ResultFigure::Speedup && request.lines != Lines::ByStyle) {
        if (sweep.gpus.empty() && scales)
            sweep.gpus = scalingCountsOf(scenario);
        sweep.memoryLimitBytes = request.memoryLimitBytes;
        return sweepBatches(scenario, sweep, stop);
    }
    const int own = deviceCount(scenario.cluster);
    std::set<int> counts(sweep.gpus.begin(), sweep.gpus.end());
    if (counts.empty()) {
        counts = {own};
        for (int gpus = 1; gpus < own && !isMixed(scenario.cluster) && request.kind != ResultFigure::Batch;
             gpus = scales ? 2 * gpus : own)
            counts.insert(gpus);
    }
    SearchSpace space = gridAround(scenario);
    if (!isMixed(scenario.cluster))
        space.allowed[SettingId::Gpus] = Allowed::only(std::vector(counts.begin(), counts.end()));
    if (request.kind == ResultFigure::Batch) {
        std::vector<int> batches{scenario.workload.globalBatch};
        while (batches.back() % 2 == 0)
            batches.push_back(batches.back() / 2);
        space.allowed[SettingId::GlobalBatch] = Allowed::only(batches);
    }
    return withOwnSource(search(scenario, space, {.coverage = Coverage::Exhaustive}, {{}, stop}).table);
}

} // namespace shardscope
