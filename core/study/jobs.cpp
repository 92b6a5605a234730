#include "core/study/jobs.h"

#include "core/base/ranges.h"
#include "core/calibrate/calibrating.h"
#include "core/search/search.h"

#include <fmt/format.h>

#include <random>

namespace shardscope {
namespace {

constexpr std::array usualMicroBatchCounts{1, 2, 4, 8, 16, 32, 64, 128};

/// The standard fixes the generator's numbers but not what std::sample makes of them, and a seed is to mean the same
/// rows everywhere.
Rows sampleOf(Rows rows, std::size_t count, int seed)
{
    std::mt19937_64 generator(seed);
    count = std::min(count, rows.size());
    for (std::size_t index = 0; index < count; ++index)
        std::swap(rows[index], rows[index + generator() % (rows.size() - index)]);
    rows.resize(count);
    return rows;
}

class Worker {
public:
    Worker(const StudyJob& job, const JobInput& input, const std::stop_token& stop)
        : m_job(job), m_input(input), m_runs(input.table.runs), m_stop(stop)
    {
    }

    JobResult result() && { return std::move(m_result); }

    void operator()(const GridJob& grid)
    {
        for (const Model& model : m_job.models) {
            const Scenario scenario = scenarioOf(m_job, model);
            SearchSpace space = gridAround(scenario);
            if (!hasItem(grid.limits, SettingId::MicroBatch, &std::pair<SettingId, Allowed>::first))
                space.allowed[SettingId::MicroBatches] = Allowed::only(usualMicroBatchCounts);
            for (const auto& [dimension, allowed] : grid.limits)
                space.allowed[dimension] = allowed;
            SearchOutcome outcome = search(scenario, space, {.coverage = Coverage::Exhaustive}, {{}, m_stop});
            if (outcome.table.runs.empty() && !isStopped()) {
                const auto reasons = outcome.rejected.byReason();
                throw InputError({}, model.name,
                                 fmt::format("no strategy of the grid is valid{}{}", reasons.empty() ? "" : ": ",
                                             reasons.empty() ? "" : reasons.front().first),
                                 "Widen the grid");
            }
            if (!outcome.isComplete)
                m_result.notes.push_back(
                    fmt::format("the grid of {} was cut at {}", model.name, formatCount(mostRuns, "run")));
            appendRuns(m_result.table, std::move(outcome.table));
        }
    }

    void operator()(const BaselineJob& baseline)
    {
        for (const Model& model : m_job.models) {
            const Scenario scenario = scenarioOf(m_job, model);
            RunTable table = tableFor(scenario);
            for (const int gpus : baseline.gpus) {
                for (const int batch : baseline.globalBatches) {
                    if (!isStopped())
                        table.runs.push_back(pureRun(scenario, baseline, gpus, batch));
                }
            }
            appendRuns(m_result.table, std::move(table));
        }
    }

    void operator()(const SweepJob& job)
    {
        for (const Model& model : m_job.models) {
            const Scenario scenario = scenarioOf(m_job, model);
            requireValid(scenario, model.name);
            appendRuns(m_result.table, sweepBatches(scenario, job.sweep, m_stop));
        }
    }

    void operator()(const BestJob& best)
    {
        const auto rank = [&](std::size_t row) {
            const Run& run = m_runs[row];
            return std::pair(best.isPerBatch ? run.globalBatch : 0,
                             best.by == Objective::Latency
                                 ? run.stepSeconds.value_or(std::numeric_limits<double>::max())
                                 : -run.samplesPerS.value_or(0));
        };
        for (Subject& subject : subjectsOf(m_runs, eligibleRows())) {
            std::ranges::stable_sort(subject.rows, {}, rank);
            std::map<int, int> taken;
            for (const std::size_t row : subject.rows) {
                if (taken[rank(row).first]++ < best.count)
                    m_result.table.runs.push_back(m_runs[row]);
            }
        }
    }

    void operator()(const SampleJob& sample)
    {
        for (const Subject& subject : subjectsOf(m_runs, eligibleRows())) {
            Rows rows = sampleOf(subject.rows, sample.count, sample.seed);
            std::ranges::sort(rows, {}, [&](std::size_t row) { return std::pair(m_runs[row].peakMemoryBytes, row); });
            for (const std::size_t row : rows)
                m_result.table.runs.push_back(m_runs[row]);
        }
    }

    void operator()(const RerunJob&)
    {
        m_result.table = rerun(m_input.table, m_job.memoryLimitBytes ? eligibleRows() : filteredRows(), m_job.request,
                               m_result.notes, m_stop);
    }

    void operator()(const CalibrateJob&)
    {
        Measurements measurements{.described = m_input.described};
        for (const std::size_t row : m_runs.empty() ? Rows() : eligibleRows())
            measurements.table.runs.push_back(m_runs[row]);
        CalibrationReport report;
        try {
            report = calibrate(measurements, m_job.request, m_job.name, m_result.notes, {m_stop});
        } catch (const Cancelled&) {
            return;
        }
        const FitErrors errors = meanErrorsOf(report.runs);
        if (errors[FitStage::Fitted] > 1)
            throw InputError(
                m_input.table.name, {},
                fmt::format("even after the fit the step times are off by {}", formatPercent(errors[FitStage::Fitted])),
                "Check the model, the cluster and the workload");
        m_result.notes.push_back(fmt::format("mean error {} before, and {} after by cross-validation",
                                             formatPercent(errors[FitStage::Before]),
                                             formatPercent(errors[FitStage::HeldOut])));
        for (const Observation& observation : report.observations) {
            const Scenario scenario = calibrated(observation.scenario, report.calibration);
            RunTable one = tableFor(scenario);
            one.runs = {runOf(simulateStep(scenario, Detail::TotalsOnly))};
            appendRuns(m_result.table, std::move(one));
        }
        m_result.calibration = std::move(report.calibration);
    }

    void operator()(const UnfitJob&) {}

private:
    bool isStopped() const { return m_stop.stop_requested(); }

    Run pureRun(const Scenario& scenario, const BaselineJob& baseline, int gpus, int batch)
    {
        Run wanted;
        wanted.globalBatch = batch;
        (baseline.degree == Degree::Data     ? wanted.dp
         : baseline.degree == Degree::Tensor ? wanted.tp
                                             : wanted.pp) = gpus;
        std::vector<int> counts{1};
        if (wanted.pp > 1 && baseline.microBatches)
            counts = {*baseline.microBatches};
        else if (wanted.pp > 1)
            std::ranges::copy_if(std::span(usualMicroBatchCounts).subspan(1), std::back_inserter(counts),
                                 [batch](int count) { return batch % count == 0; });
        std::vector<Run> runs;
        for (const int count : counts) {
            wanted.microBatches = count;
            runs.push_back(runAsStated(withRun(scenario, wanted), count, m_result.notes));
        }
        return std::ranges::max(runs, {},
                                [](const Run& run) { return std::pair(isEligible(run, {}), run.samplesPerS); });
    }

    Rows filteredRows() const
    {
        Rows rows = allRows(m_runs);
        std::erase_if(rows, [&](std::size_t row) { return !m_job.filter.accepts(m_runs[row]); });
        if (rows.empty())
            throw InputError(m_input.table.name, {}, m_runs.empty() ? "there are no runs" : "no run passes the filter",
                             "Give runs that it can work on");
        return rows;
    }

    Rows eligibleRows() const
    {
        Rows rows = filteredRows();
        std::erase_if(rows, [&](std::size_t row) { return !isEligible(m_runs[row], m_job.memoryLimitBytes); });
        if (rows.empty())
            throw InputError(m_input.table.name, {},
                             m_job.memoryLimitBytes ? "no run is known to have worked within the memory limit"
                                                    : "every run failed or does not fit",
                             "Give other runs, or a higher limit");
        return rows;
    }

    const StudyJob& m_job;
    const JobInput& m_input;
    const std::vector<Run>& m_runs;
    std::stop_token m_stop;
    JobResult m_result;
};

} // namespace

JobResult doJob(const StudyJob& job, const JobInput& input, const std::stop_token& stop)
{
    Worker worker(job, input, stop);
    std::visit(worker, job.work);
    return std::move(worker).result();
}

} // namespace shardscope
