#include "core/calibrate/calibrating.h"

#include "core/base/ranges.h"
#include "core/base/statistics.h"
#include "core/base/text.h"
#include "core/cost/network.h"
#include "core/plan/domains.h"
#include "core/presets/preset_nodes.h"
#include "core/presets/presets.h"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <numbers>

namespace shardscope {
namespace {

// More would only make the fit slower.
constexpr std::size_t mostObservations = 200;
constexpr std::size_t mostTimings = 400;
/// Up to so many measurements, each is held out by itself.
constexpr std::size_t mostFolds = 10;
constexpr std::size_t usualFolds = 5;
// No efficiency explains more than these.
constexpr double suspectError = 0.5;
constexpr double suspectFactor = 8;

template <class Item>
std::vector<Item> evenlyThinned(const std::vector<Item>& all, std::size_t most)
{
    std::vector<Item> some;
    const std::size_t count = std::min(most, all.size());
    some.reserve(count);
    for (std::size_t index = 0; index < count; ++index)
        some.push_back(all[index * all.size() / count]);
    return some;
}

/// Calls check(fitted, index) for each item, with what fit(others, fold, folds) makes of the folds that it is not in.
template <class Item, class Fit, class Check>
void crossValidate(const std::vector<Item>& items, Fit fit, Check check)
{
    const std::size_t folds = items.size() <= mostFolds ? items.size() : usualFolds;
    // The rows of a grid repeat with a period, which steps of the golden ratio cannot fall in with.
    const auto foldOf = [&](std::size_t index) {
        const double place = std::fmod(static_cast<double>(index) * std::numbers::phi, 1);
        return folds == items.size() ? index : static_cast<std::size_t>(place * usualFolds);
    };
    for (std::size_t fold = 0; fold < folds; ++fold) {
        std::vector<Item> others;
        for (std::size_t index = 0; index < items.size(); ++index) {
            if (foldOf(index) != fold)
                others.push_back(items[index]);
        }
        const auto fitted = fit(others, fold, folds);
        for (std::size_t index = 0; index < items.size(); ++index) {
            if (foldOf(index) == fold)
                check(fitted, index);
        }
    }
}

template <class Summary>
FitErrors errorsOf(std::span<const CheckedTime> times, Summary summary)
{
    FitErrors errors;
    for (const FitStage stage : allOf<FitStage>()) {
        const std::vector<double> each = mapped(times, [&](const CheckedTime& time) {
            return std::abs(time.predictedSeconds[stage] / time.pair.measured - 1);
        });
        errors[stage] = each.empty() ? 0 : summary(each);
    }
    return errors;
}

bool showsBandwidth(const CollectiveTest& test)
{
    const double shortest = std::ranges::min(test.timings, {}, &CollectiveTiming::seconds).seconds;
    return test.largest().bytes >= 16 * bytesPerMiB || test.largest().seconds > 4 * shortest;
}

/// Each collective borrows the marker of a style.
ParallelismStyle markerOf(Traffic traffic)
{
    constexpr std::array markers{ParallelismStyle::P, ParallelismStyle::DT, ParallelismStyle::TP, ParallelismStyle::DP,
                                 ParallelismStyle::D};
    return markers[static_cast<std::size_t>(traffic)];
}

class Calibrator {
public:
    Calibrator(const Measurements& measurements, Request request, Warnings& warnings, const Progress& progress)
        : m_measurements(measurements), m_request(std::move(request)), m_warnings(warnings), m_progress(progress)
    {
    }

    CalibrationReport run(std::string name) &&
    {
        // Scenarios are made without it, so that each try can apply its own.
        m_before = m_request.calibration.value_or(Calibration());
        if (m_request.calibration)
            m_request.calibration = Calibration{.name = {}, .conventions = m_before.conventions};
        Calibration& calibration = m_report.calibration = m_before;
        calibration.name = std::move(name);
        calibration.factors = {};

        chooseCluster();
        fitCollectives();
        fitRuns();
        if (m_report.runs.empty() && m_report.collectives.empty())
            throw InputError({}, "calibrate",
                             "there is nothing to fit to: " +
                                 (m_warnings.empty() ? "no run has a step time" : m_warnings.back()),
                             "Give measured runs, or the output of nccl-tests");
        describeSource();
        if (const auto mismatch = m_request.cluster ? describeMismatch(*m_request.cluster, calibration) : std::nullopt;
            mismatch && m_measurements.described.empty())
            m_warnings.push_back(*mismatch);
        return std::move(m_report);
    }

private:
    void chooseCluster()
    {
        const std::vector<CollectiveTest>& tests = m_measurements.tests;
        if (std::ranges::any_of(tests, [&](const CollectiveTest& test) { return test.device != tests.front().device; }))
            throw InputError({}, "calibrate", "the collectives were timed on different kinds of GPU",
                             "Make a calibration for each");
        if (const std::optional<std::string> device =
                tests.empty() ? std::nullopt : devicePresetLike(tests.front().device);
            device && !m_request.cluster)
            m_request.cluster = clusterWithDevice(*device);
        for (const RunConfig& log : m_measurements.logs) {
            if (!m_request.cluster && (log.cluster || log.showsUnknownGpu()))
                m_request.cluster = clusterOf(log, {});
        }
        if (!m_request.cluster && (!tests.empty() || !m_measurements.logs.empty()))
            m_warnings.push_back(fmt::format("{}, so {} is assumed; name the cluster if it is another",
                                             tests.empty() ? "a log does not say which GPUs it ran on"
                                                           : "there is no preset for the " + tests.front().device,
                                             defaultClusterName));
    }

    void fitCollectives()
    {
        std::map<std::tuple<int, int, Traffic>, std::vector<CollectiveTiming>> groups;
        for (const CollectiveTest& test : m_measurements.tests) {
            if (!test.collective || test.group.ranks < 2 || test.largest().bytes <= 0) {
                m_warnings.push_back(fmt::format("{} on {} is nothing that we simulate, and is left out", test.name,
                                                 formatCount(test.group.ranks, "GPU")));
                continue;
            }
            if (!showsBandwidth(test)) {
                m_warnings.push_back(
                    fmt::format("{} stops at {}, too small to show a bandwidth, and is left out; run it with -e 1G",
                                test.name, formatBytes(test.largest().bytes)));
                continue;
            }
            std::ranges::copy_if(test.timings,
                                 std::back_inserter(groups[{test.group.nodes, test.group.ranks, *test.collective}]),
                                 [](const CollectiveTiming& timing) { return timing.bytes > 0; });
        }
        const NodeGroup nodes =
            calibrated(m_request.cluster.value_or(clusterPreset(defaultClusterName)), m_before, Precision::Bf16)
                .groups.front();
        std::vector<CollectiveFit> fits;
        for (const auto& [key, timings] : groups) {
            const auto [nodesUsed, ranks, collective] = key;
            fits.push_back(fitAndCheck(collective, {ranks, nodesUsed}, evenlyThinned(timings, mostTimings), nodes));
        }
        for (const CollectiveFit& old : m_before.collectiveFits) {
            if (!old.extrapolates || std::ranges::none_of(groups, [&](const auto& group) {
                    return nodes.needsNetwork(std::get<0>(group.first)) == nodes.needsNetwork(old.nodes);
                }))
                fits.push_back(old);
        }
        m_report.calibration.collectiveFits = std::move(fits);
    }

    CollectiveFit fitAndCheck(Traffic collective, TestedGroup group, const std::vector<CollectiveTiming>& timings,
                              const NodeGroup& nodes)
    {
        advance(m_progress, 0, 1);
        const auto secondsWith = [&](std::optional<CollectiveFit> fit, double bytes) {
            NodeGroup fitted = nodes;
            if (fit)
                fitted.collectiveFits = {*fit};
            return collectiveSeconds({kindOf(collective), bytes, placementOn(nodes, group.ranks, group.nodes)}, fitted);
        };
        const CollectiveFit fit = fitCollective(collective, group, timings);
        std::vector<CheckedTime>& checked = m_report.collectives.emplace_back(timings.size());
        crossValidate(
            timings,
            [&](const std::vector<CollectiveTiming>& others, std::size_t, std::size_t) {
                return others.empty() ? std::nullopt : std::optional(fitCollective(collective, group, others));
            },
            [&](const std::optional<CollectiveFit>& without, std::size_t index) {
                const auto [bytes, seconds, bus] = timings[index];
                const std::string id = fmt::format("{} of {} on {}", labelOf(collective), formatBytes(bytes),
                                                   formatCount(group.ranks, "GPU"));
                checked[index].pair = {id, "nccl-tests", id, markerOf(collective), seconds};
                checked[index].predictedSeconds[FitStage::Before] = secondsWith({}, bytes);
                checked[index].predictedSeconds[FitStage::Fitted] = secondsWith(fit, bytes);
                checked[index].predictedSeconds[FitStage::HeldOut] = secondsWith(without, bytes);
            });
        return fit;
    }

    void fitRuns()
    {
        const std::vector<Observation>& observations = m_report.observations =
            evenlyThinned(observationsOf(m_measurements, m_request, m_warnings), mostObservations);
        if (observations.empty())
            return;
        Calibration& calibration = m_report.calibration;
        const auto fit = [&](const std::vector<Observation>& some, std::size_t done, std::size_t total) {
            Calibration fitted = calibration;
            m_progress.tell(done, total);
            fitted.factors = fitFactors(some, calibration, {m_progress.stop});
            return fitted;
        };
        calibration = fit(observations, 0, 1);
        m_report.runs.resize(observations.size());
        crossValidate(observations, fit, [&](const Calibration& without, std::size_t index) {
            const Observation& run = observations[index];
            CheckedTime& checked = m_report.runs[index];
            checked.pair = {run.id, run.source, fmt::format("{}\n{}", run.id, describeDegrees(run.scenario.strategy)),
                            styleOf(run.scenario.strategy), run.stepSeconds};
            checked.predictedSeconds[FitStage::Before] = simulatedSeconds(run, m_before);
            checked.predictedSeconds[FitStage::Fitted] = simulatedSeconds(run, calibration);
            checked.predictedSeconds[FitStage::HeldOut] = simulatedSeconds(run, without);
        });
        judgeRuns();
    }

    void judgeRuns()
    {
        for (const Field& field : fieldsOf(m_report.calibration.factors)) {
            if (const double factor = field.binding.get(); std::max(factor, 1 / factor) > suspectFactor)
                m_warnings.push_back(
                    fmt::format("a factor of {} on the {} suggests another model or cluster than the one named",
                                formatNumber(factor), lowercase(field.label)));
        }
        const FitErrors errors = meanErrorsOf(m_report.runs);
        if (errors[FitStage::Fitted] > suspectError)
            m_warnings.push_back(fmt::format(
                "even after the fit the step times are off by {}; check the model, the cluster and the workload",
                formatPercent(errors[FitStage::Fitted])));
        else if (m_report.runs.size() == 1)
            m_warnings.emplace_back("one run cannot be cross-validated, and moves the factors only part of the way");
        else if (errors[FitStage::HeldOut] > errors[FitStage::Before])
            m_warnings.emplace_back(
                "held out, the runs are predicted no better than before; the presets may serve as well");
    }

    void describeSource()
    {
        Calibration& calibration = m_report.calibration;
        const std::vector<Observation>& runs = m_report.observations;
        std::vector<std::string> parts;
        if (!runs.empty())
            parts.push_back(formatCount(std::ssize(runs), "run"));
        if (!m_report.collectives.empty())
            parts.push_back(formatCount(std::ssize(m_report.allCollectives()), "timed collective"));
        calibration.source = "Fitted to " + joined(parts, " and ");

        const auto deviceOf = [](const Observation& run) { return run.scenario.cluster.groups.front().device.name; };
        if (const std::vector<CollectiveTest>& tests = m_measurements.tests; !tests.empty())
            calibration.device = devicePresetLike(tests.front().device).value_or(tests.front().device);
        else if (std::ranges::all_of(runs, [&](const Observation& run) {
                     return deviceOf(run) == deviceOf(runs.front()) && !isMixed(run.scenario.cluster);
                 }))
            calibration.device = deviceOf(runs.front());
        // Runs that were all simulated with another tool's stack tie the fit to that tool's ways.
        const Conventions theirs = distirCalibrationConventions();
        const auto hasTheirStack = [&](const Observation& run) { return run.scenario.stack.name == theirs.stack; };
        if (!runs.empty())
            calibration.conventions = std::ranges::all_of(runs, hasTheirStack) ? theirs : Conventions();
    }

    const Measurements& m_measurements;
    Request m_request;
    Warnings& m_warnings;
    const Progress& m_progress;
    Calibration m_before;
    CalibrationReport m_report;
};

} // namespace

FitErrors meanErrorsOf(std::span<const CheckedTime> times)
{
    return errorsOf(times, [](const std::vector<double>& each) {
        return std::accumulate(each.begin(), each.end(), 0.0) / static_cast<double>(each.size());
    });
}

FitErrors medianErrorsOf(std::span<const CheckedTime> times)
{
    return errorsOf(times, median);
}

std::vector<CheckedTime> CalibrationReport::allCollectives() const
{
    std::vector<CheckedTime> all;
    for (const std::vector<CheckedTime>& times : collectives)
        append(all, times);
    return all;
}

Agreement CalibrationReport::agreementAt(FitStage stage) const
{
    const std::vector<CheckedTime> times = runs.empty() ? allCollectives() : runs;
    Agreement agreement{.measure = Measure::Time};
    for (const CheckedTime& time : times)
        agreement.pairs.emplace_back(time.pair).predicted = time.predictedSeconds[stage];
    agreement.meanError = meanErrorsOf(times)[stage];
    agreement.summary = runs.empty() ? fmt::format("median error {}", formatPercent(medianErrorsOf(times)[stage]))
                                     : fmt::format("mean error {}", formatPercent(agreement.meanError));
    if (runs.empty()) {
        agreement.title = "Collective time";
        for (const Traffic traffic : allOf<Traffic>())
            agreement.markerLabels[markerOf(traffic)] = labelOf(traffic);
    }
    return agreement;
}

CalibrationReport calibrate(const Measurements& measurements, Request request, std::string name, Warnings& warnings,
                            const Progress& progress)
{
    return Calibrator(measurements, std::move(request), warnings, progress).run(std::move(name));
}

} // namespace shardscope
