#include "core/runs/series.h"

#include "core/base/ranges.h"
#include "core/runs/memory_methods.h"
#include "core/runs/speedup.h"

#include <map>
#include <set>

namespace shardscope {
namespace {

class SeriesBuilder {
public:
    explicit SeriesBuilder(std::optional<double> memoryLimitBytes) : m_limitBytes(memoryLimitBytes) {}

    void add(const Run& run, int batch)
    {
        const std::string_view benchmark = run.source->method;
        const BatchPoint own{batch, run.globalBatch, run.samplesPerS, run.stepSeconds, run.peakMemoryBytes};
        m_isBenchmark = m_isBenchmark || !benchmark.empty();
        if (!run.hasOnlyMemory() && !isEligible(run, benchmark.empty() ? m_limitBytes : std::nullopt)) {
            m_failed.insert(batch);
            if (run.overflows() && m_tooLarge.size() < fewestToFit)
                m_tooLarge.push_back(own);
            return;
        }
        BatchPoint& point = m_points.try_emplace({batch, benchmark}, own).first->second;
        if (run.hasOnlyMemory()) {
            point.peakMemoryBytes = run.peakMemoryBytes;
            return;
        }
        ++m_timedRuns;
        m_highestSamplesPerS = std::max(m_highestSamplesPerS, run.samplesPerS.value_or(0));
        const std::optional<double> formerPeak = point.peakMemoryBytes;
        if (!benchmark.empty() || run.samplesPerS > point.samplesPerS)
            point = own;
        if (!benchmark.empty() && !point.peakMemoryBytes)
            point.peakMemoryBytes = formerPeak;
    }

    BatchSeries build(std::string_view name, std::int64_t gpus) const
    {
        BatchSeries series{.name = std::string(name),
                           .gpus = gpus,
                           .timedRuns = m_timedRuns,
                           .highestSamplesPerS = m_highestSamplesPerS};
        std::vector<BatchPoint>& points = series.points;
        for (const auto& [key, point] : m_points) {
            if (points.empty() || points.back().batch != point.batch)
                points.push_back(point);
            else if (point.samplesPerS > points.back().samplesPerS)
                points.back() = point;
        }
        series.memory = fitOf(points, &BatchPoint::peakMemoryBytes);
        series.time = fitOf(points, &BatchPoint::stepSeconds);
        std::set<int> failed = m_failed;
        if (m_isBenchmark && m_limitBytes)
            cutAt(*m_limitBytes, series, failed);
        if (const auto beyond = failed.upper_bound(series.largestTimedBatch()); beyond != failed.end())
            series.failedBatch = *beyond;
        return series;
    }

private:
    /// A benchmark records memory at only some batches, and the fit stands in at the others.
    static void cutAt(double limitBytes, BatchSeries& series, std::set<int>& failed)
    {
        std::erase_if(series.points, [&](const BatchPoint& point) {
            const double fitted = series.memory ? series.memory->at(point.batch) : std::numeric_limits<double>::max();
            const bool isOver = point.peakMemoryBytes.value_or(fitted) > limitBytes;
            if (isOver)
                failed.insert(point.batch);
            return isOver;
        });
        series.highestSamplesPerS = series.bestSamplesPerS();
        series.timedRuns = static_cast<int>(
            std::ranges::count_if(series.points, &std::optional<double>::has_value, &BatchPoint::samplesPerS));
    }

    std::optional<LineFit> fitOf(std::vector<BatchPoint> points, std::optional<double> BatchPoint::* figure) const
    {
        if (points.size() < fewestToFit)
            append(points, m_tooLarge);
        std::vector<Sample> samples;
        for (const BatchPoint& point : points) {
            if (const std::optional<double>& value = point.*figure)
                samples.push_back({static_cast<double>(point.batch), *value});
        }
        return fitLine(samples);
    }

    std::optional<double> m_limitBytes;
    std::map<std::pair<int, std::string_view>, BatchPoint> m_points; ///< by batch, and by a benchmark's method
    std::vector<BatchPoint> m_tooLarge; ///< simulated all the same, and so of use where too few fit
    std::set<int> m_failed;
    bool m_isBenchmark = false;
    int m_timedRuns = 0;
    double m_highestSamplesPerS = 0;
};

/// The known names come first, in their own order; single savers before their combinations.
std::pair<std::ptrdiff_t, std::ptrdiff_t> placeOf(std::string_view name, Lines lines)
{
    const std::span<const EnumName> names =
        lines == Lines::ByMethod ? std::span<const EnumName>(methodNames) : enumNames<StyleGroup>;
    const auto found = std::ranges::find(names, name, &EnumName::key);
    return {found == names.end() ? std::ssize(names) : std::ranges::count(name, '+'), found - names.begin()};
}

Lines linesFor(std::span<const Run> runs, const Rows& rows)
{
    const auto hasMethod = [&](std::size_t row) {
        return !runs[row].source->method.empty() || methodOf(runs[row]) != exactMethod;
    };
    return std::ranges::any_of(rows, hasMethod) ? Lines::ByMethod : Lines::ByStyle;
}

SeriesSet setOf(std::span<const Run> runs, const Subject& subject, Lines lines, std::optional<double> memoryLimitBytes)
{
    const RunSource& source = *runs[subject.rows.front()].source;
    SeriesSet set{subject.model, subject.label, subject.conditions(), subject.platform, lines};
    set.capacityBytes = source.capacityBytes;
    set.plannedBytes = memoryLimitBytes      ? memoryLimitBytes
                       : source.plannedBytes ? source.plannedBytes
                                             : usableOf(source.capacityBytes, source.headroom);

    std::map<std::pair<std::string_view, std::int64_t>, SeriesBuilder> builders;
    for (const std::size_t row : subject.rows) {
        const Run& run = runs[row];
        const bool byMethod = lines == Lines::ByMethod;
        builders.try_emplace({byMethod ? methodOf(run) : keyOf(groupOf(run.style())), run.gpus()}, memoryLimitBytes)
            .first->second.add(run, byMethod ? run.microBatch() : std::max(1, run.globalBatch));
        set.hasSynthetic = set.hasSynthetic || run.isSynthetic();
    }
    for (const auto& [key, builder] : builders)
        set.series.push_back(builder.build(key.first, key.second));
    std::ranges::stable_sort(set.series, {},
                             [lines](const BatchSeries& series) { return placeOf(series.name, lines); });
    return set;
}

} // namespace

const BatchPoint* BatchSeries::fastest() const
{
    const auto best = std::ranges::max_element(points, {}, &BatchPoint::samplesPerS);
    return best != points.end() && best->samplesPerS ? &*best : nullptr;
}

double BatchSeries::bestSamplesPerS() const
{
    const BatchPoint* best = fastest();
    return best != nullptr ? best->samplesPerS.value_or(0) : 0;
}

int BatchSeries::largestTimedBatch() const
{
    const auto last = std::find_if(points.rbegin(), points.rend(),
                                   [](const BatchPoint& point) { return point.samplesPerS.has_value(); });
    return last == points.rend() ? 0 : last->batch;
}

std::vector<std::int64_t> SeriesSet::gpuCounts() const
{
    std::set<std::int64_t> counts;
    for (const BatchSeries& one : series) {
        if (one.timedRuns > 0)
            counts.insert(one.gpus);
    }
    return {counts.begin(), counts.end()};
}

std::vector<SeriesSet> seriesOf(std::span<const Run> runs, std::span<const std::size_t> rows,
                                std::optional<Lines> lines, std::optional<double> memoryLimitBytes)
{
    return mapped(subjectsOf(runs, rows), [&](const Subject& subject) {
        return setOf(runs, subject, lines ? *lines : linesFor(runs, subject.rows), memoryLimitBytes);
    });
}

} // namespace shardscope
