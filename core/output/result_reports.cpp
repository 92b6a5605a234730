#include "core/output/reports.h"
#include "core/runs/payoff.h"
#include "core/syntax/csv.h"

namespace shardscope {
namespace {

/// A list of flat objects with the same keys, which become the header.
void writeObjects(std::ostream& out, const JsonValue& objects)
{
    if (objects.empty())
        return;
    CsvWriter csv(out);
    for (const auto& item : objects.front().items())
        csv.text(item.key());
    csv.endRow();
    for (const JsonValue& object : objects) {
        for (const JsonValue& value : object) {
            if (value.is_string())
                csv.text(value.get_ref<const std::string&>());
            else if (value.is_boolean())
                csv.number(value.get<bool>() ? 1 : 0);
            else
                csv.number(value.is_null() ? std::nullopt : std::optional(value.get<double>()));
        }
        csv.endRow();
    }
}

JsonValue bestsJson(const Speedups& speedups)
{
    JsonValue bests = JsonValue::array();
    for (const ModelSpeedups& model : speedups.models) {
        const std::optional<StyleGroup> group = model.baseline;
        const JsonValue baseline = group ? JsonValue(keyOf(*group)) : JsonValue();
        for (const auto& [style, run, candidates, speedup] : model.bests)
            bests.push_back({{"model", model.model},
                             {"style", keyOf(style)},
                             {"speedup", numberOrNull(speedup)},
                             {"baseline", baseline},
                             {"samples_per_s", numberOrNull(run.samplesPerS)},
                             {"step_time_s", numberOrNull(run.stepSeconds)},
                             {"peak_memory_bytes", numberOrNull(run.peakMemoryBytes)},
                             {"global_batch", run.globalBatch > 0 ? JsonValue(run.globalBatch) : JsonValue()},
                             {"degrees", describeStrategy(run)},
                             {"candidates", candidates},
                             {"label", model.label},
                             {"synthetic", run.isSynthetic()}});
    }
    return bests;
}

void addFit(JsonValue& object, const std::optional<LineFit>& fit, std::array<const char*, 3> keys)
{
    const std::array members{&LineFit::slope, &LineFit::intercept, &LineFit::rSquared};
    for (std::size_t index = 0; index < keys.size(); ++index)
        object[keys[index]] = fit ? JsonValue((*fit).*members[index]) : JsonValue();
}

JsonValue seriesJson(const SeriesSet& set, const BatchSeries& series)
{
    const BatchPoint* best = series.fastest();
    const auto ifTimed = [best](auto value) { return best != nullptr ? JsonValue(value) : JsonValue(); };
    const Payoff payoff = payoffOf(set, series);
    JsonValue object{{"network", set.model},
                     {"method", series.name},
                     {"gpus", series.gpus},
                     {"max_samples_per_s", ifTimed(series.bestSamplesPerS())},
                     {"max_samples_per_s_any_row", ifTimed(series.highestSamplesPerS)},
                     {"best_batch", ifTimed(best != nullptr ? best->batch : 0)},
                     {"largest_batch", ifTimed(series.largestTimedBatch())},
                     {"failed_batch", series.failedBatch ? JsonValue(*series.failedBatch) : JsonValue()},
                     {"device", set.platform.cluster},
                     {"precision", set.platform.precision},
                     {"label", set.label},
                     {"timed_runs", series.timedRuns}};
    addFit(object, series.memory, {"memory_bytes_per_sample", "memory_fixed_bytes", "memory_r_squared"});
    addFit(object, series.time, {"time_s_per_sample", "time_fixed_s", "time_r_squared"});
    object.update({{"planned_bytes", numberOrNull(set.plannedBytes)},
                   {"largest_batch_by_fit", numberOrNull(payoff.largestBatch)},
                   {"score_bytes_per_s", numberOrNull(payoff.scoreBytesPerS)},
                   {"point_bytes_per_s", numberOrNull(payoff.pointBytesPerS)},
                   {"score_over_point", numberOrNull(payoff.scoreOverPoint())},
                   {"gain", numberOrNull(payoff.gain)},
                   {"synthetic", set.hasSynthetic},
                   {"verdict", verdictOn(set, series)}});
    return object;
}

} // namespace

JsonValue speedupsJson(const Speedups& speedups)
{
    return {{"by", keyOf(speedups.by)},
            {"memory_limit_bytes", numberOrNull(speedups.memoryLimitBytes)},
            {"best", bestsJson(speedups)}};
}

JsonValue agreementJson(const Agreement& agreement)
{
    JsonValue unpaired = JsonValue::array();
    for (const LoneRun& run : agreement.lone)
        unpaired.push_back({{"id", run.id}, {"source", run.source}, {"reason", run.reason}});
    return {{"quantity", keyOf(agreement.measure)},
            {"pairs", agreement.pairs.size()},
            {"mean_error", agreement.meanError},
            {"worst_error", agreement.worstError},
            {"pearson", numberOrNull(agreement.pearson)},
            {"spearman", numberOrNull(agreement.spearman)},
            {"note", agreement.note},
            {"unpaired", std::move(unpaired)}};
}

JsonValue seriesJson(std::span<const SeriesSet> sets)
{
    JsonValue list = JsonValue::array();
    for (const SeriesSet& set : sets) {
        for (const BatchSeries& series : set.series)
            list.push_back(seriesJson(set, series));
    }
    return list;
}

void writeSpeedupCsv(std::ostream& out, const Speedups& speedups)
{
    writeObjects(out, bestsJson(speedups));
}

void writeAgreementCsv(std::ostream& out, const Agreement& agreement)
{
    constexpr std::array<std::string_view, enumCount<Measure>> units{"samples_per_s", "s", "bytes"};
    const std::string unit(units[static_cast<std::size_t>(agreement.measure)]);
    CsvWriter csv(out);
    csv.header({"id", "source", "measured_" + unit, "predicted_" + unit, "unpaired"});
    for (const RunPair& pair : agreement.pairs)
        csv.text(pair.id).text(pair.source).number(pair.measured).number(pair.predicted).text({}).endRow();
    for (const LoneRun& run : agreement.lone)
        csv.text(run.id).text(run.source).number(run.measured).number(run.predicted).text(run.reason).endRow();
}

void writeSeriesCsv(std::ostream& out, std::span<const SeriesSet> sets)
{
    writeObjects(out, seriesJson(sets));
}

void writeBatchCsv(std::ostream& out, std::span<const SeriesSet> sets)
{
    JsonValue rows = JsonValue::array();
    for (const SeriesSet& set : sets) {
        for (const BatchSeries& series : set.series) {
            JsonValue whole = seriesJson(set, series);
            whole.erase("verdict");
            for (const BatchPoint& point : series.points) {
                JsonValue row{{"network", {}},
                              {"method", {}},
                              {"gpus", {}},
                              {"batch", point.batch},
                              {"global_batch", point.globalBatch},
                              {"samples_per_s", numberOrNull(point.samplesPerS)},
                              {"step_time_s", numberOrNull(point.stepSeconds)},
                              {"peak_memory_bytes", numberOrNull(point.peakMemoryBytes)}};
                row.update(whole);
                rows.push_back(std::move(row));
            }
        }
    }
    writeObjects(out, rows);
}

} // namespace shardscope
