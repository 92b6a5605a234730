#include "tests/fit/fitter.h"

#include "core/open/predict.h"

#include <Eigen/Cholesky>
#include <cmath>
#include <future>

namespace shardscope::fit {
namespace {

/// Errors below this count as squares, which lets the search settle.
constexpr double smoothedError = 0.02;

/// Moving a constant by its whole spread costs as much as this error in one source.
constexpr double priorWeight = 0.005;

/// A verdict is pushed until it is right by this share of the device's memory.
constexpr double verdictMargin = 0.01;
constexpr double verdictWeight = 4;

/// One that is wrong by more is of a run with settings that its row does not give, and no constant should make up for
/// it.
constexpr double hopelessVerdict = 0.1;

/// The same for the order of two runs, as a share of the time.
constexpr double rankMargin = 0.01;
constexpr double rankWeight = 1;

constexpr double logStep = 0.01;
constexpr int mostIterations = 12;

/// The first token's time is ruled by queues, and is the least sure figure of a serving run.
constexpr double firstTokenWeight = 0.4;

/// Time, memory and the fit verdict; or the figures of a serving run.
using Terms = std::array<double, 3>;

Terms residualsOf(const MeasuredRun& run, const Prediction& prediction, double capacityBytes)
{
    if (run.serves()) {
        Terms terms{};
        std::ranges::transform(allOf<ServedFigure>(), terms.begin(), [&](ServedFigure figure) {
            return std::log(prediction.served[figure] / run.served[figure].value_or(prediction.served[figure]));
        });
        return terms;
    }
    const auto logError = [&](Measure quantity) {
        const std::optional<double> measured = measuredValue(run, quantity);
        return measured ? std::log(predictedValue(prediction, quantity) / *measured) : 0;
    };
    const double wrongBy = (run.fitted == false ? -1 : 1) * prediction.overshootBytes / capacityBytes;
    return {logError(Measure::Time), logError(Measure::Memory),
            std::clamp(wrongBy + verdictMargin, 0.0, hopelessVerdict)};
}

std::vector<Terms> weightsOf(std::span<const MeasuredRun> runs, const RunFilter& isLeftOut)
{
    const auto has = [](const MeasuredRun& run) {
        if (run.serves())
            return Terms{run.served[ServedFigure::PerToken] ? 1.0 : 0, run.served[ServedFigure::Throughput] ? 1.0 : 0,
                         run.served[ServedFigure::FirstToken] ? 1.0 : 0};
        return Terms{measuredValue(run, Measure::Time) ? 1.0 : 0, measuredValue(run, Measure::Memory) ? 1.0 : 0,
                     run.fitted ? 1.0 : 0};
    };
    std::map<std::string, Terms> counts;
    for (const MeasuredRun& run : runs)
        std::ranges::transform(counts[run.source], has(run), counts[run.source].begin(), std::plus());
    std::vector<Terms> weights;
    for (const MeasuredRun& run : runs) {
        Terms& weight = weights.emplace_back();
        for (std::size_t term = 0; term < weight.size() && !isLeftOut(run); ++term)
            weight[term] = has(run)[term] / std::max(1.0, counts[run.source][term]);
        weight.back() *= run.serves() ? firstTokenWeight : verdictWeight;
    }
    return weights;
}

} // namespace

/// The loss at one point, with its gradient and curvature in the logarithms of the constants.
struct Fitter::Problem {
    struct RunPoint {
        Terms residuals{};
        std::array<Eigen::VectorXd, Terms().size()> slopes;
    };

    const Fitter& fitter;
    const std::vector<Terms>& weights;
    const std::vector<double>& values;
    Eigen::Index size = std::ssize(values);
    double loss = 0;
    Eigen::VectorXd gradient = Eigen::VectorXd::Zero(size);
    Eigen::MatrixXd curvature = Eigen::MatrixXd::Zero(size, size);

    Terms residuals(std::size_t run, std::span<const double> at) const
    {
        return residualsOf(fitter.m_runs[run], fitter.predictRun(run, at),
                           fitter.m_scenarios[run].cluster.groups.front().device.memoryBytes);
    }

    RunPoint pointOf(std::size_t run, bool withSlopes) const
    {
        RunPoint point;
        point.slopes.fill(Eigen::VectorXd::Zero(size));
        if (weights[run] == Terms{})
            return point;
        point.residuals = residuals(run, values);
        for (const std::size_t constant : withSlopes ? fitter.m_constantsOfRun[run] : std::vector<std::size_t>()) {
            // Downwards, since no constant is near its lower limit.
            std::vector<double> moved = values;
            moved[constant] *= std::exp(-logStep);
            const Terms there = residuals(run, moved);
            for (std::size_t term = 0; term < there.size(); ++term)
                point.slopes[term][static_cast<Eigen::Index>(constant)] =
                    (point.residuals[term] - there[term]) / logStep;
        }
        return point;
    }

    void addTerm(double weight, double residual, const Eigen::VectorXd& slopes)
    {
        const double smoothed = std::hypot(residual, smoothedError);
        loss += weight * (smoothed - smoothedError);
        gradient += weight / smoothed * residual * slopes;
        curvature += weight / smoothed * slopes * slopes.transpose();
    }

    /// A run that is predicted to beat its group's fastest costs in proportion to how much slower it really was.
    void addRanking(const std::vector<RunPoint>& points)
    {
        for (const std::vector<std::size_t>& group : rankedGroups(fitter.m_runs)) {
            const auto seconds = [&](std::size_t run) { return fitter.m_runs[run].stepSeconds.value_or(1); };
            const std::size_t best = std::ranges::min(group, {}, seconds);
            for (const std::size_t run : group) {
                const double slower = std::log(seconds(run) / seconds(best));
                const double wrongBy = points[best].residuals[0] - points[run].residuals[0] - slower + rankMargin;
                if (wrongBy > 0 && weights[run][0] > 0)
                    addTerm(rankWeight * slower, wrongBy, points[best].slopes[0] - points[run].slopes[0]);
            }
        }
    }

    void addPriors()
    {
        for (Eigen::Index index = 0; index < size; ++index) {
            const Constant& constant = fitter.m_constants[index];
            const double stiffness = 2 * priorWeight / std::pow(std::log(constant.spread), 2);
            const double offset = std::log(values[index] / constant.prior);
            loss += stiffness * offset * offset / 2;
            gradient[index] += stiffness * offset;
            curvature(index, index) += stiffness;
        }
    }

    void evaluate(bool withSlopes)
    {
        std::vector<RunPoint> points(weights.size());
        const auto everyOther = [&](std::size_t first) {
            for (std::size_t run = first; run < points.size(); run += 2)
                points[run] = pointOf(run, withSlopes);
        };
        std::future<void> helper = std::async(std::launch::async, everyOther, 1);
        everyOther(0);
        helper.get();
        for (std::size_t run = 0; run < points.size(); ++run) {
            for (std::size_t term = 0; term < Terms().size(); ++term)
                addTerm(weights[run][term], points[run].residuals[term], points[run].slopes[term]);
        }
        addRanking(points);
        addPriors();
    }
};

Fitter::Fitter(std::vector<MeasuredRun> runs, std::vector<Constant> constants)
    : m_runs(std::move(runs)), m_constants(std::move(constants))
{
    RunScenarios scenarios;
    for (const MeasuredRun& run : m_runs) {
        const Scenario& scenario = m_scenarios.emplace_back(scenarios.scenarioOf(run));
        std::vector<std::size_t>& applying = m_constantsOfRun.emplace_back();
        for (std::size_t index = 0; index < m_constants.size(); ++index) {
            if (m_constants[index].appliesTo(scenario))
                applying.push_back(index);
        }
    }
}

std::vector<double> Fitter::fit(const RunFilter& isLeftOut) const
{
    const std::vector<Terms> weights = weightsOf(m_runs, isLeftOut);
    std::vector<double> values;
    std::ranges::transform(m_constants, std::back_inserter(values), &Constant::prior);
    Scenario scratch = m_scenarios.front();
    for (int iteration = 0; iteration < mostIterations; ++iteration) {
        Problem here{*this, weights, values};
        here.evaluate(true);
        const Eigen::VectorXd step = here.curvature.ldlt().solve(-here.gradient);
        // Reweighted steps tend to fall short, so longer ones are tried too.
        std::vector<double> best = values;
        double least = here.loss;
        for (const double length : {2.0, 1.0, 0.5, 0.2}) {
            std::vector<double> next = values;
            for (std::size_t index = 0; index < next.size(); ++index)
                next[index] = m_constants[index].assign(
                    scratch, values[index] * std::exp(length * step[static_cast<Eigen::Index>(index)]));
            Problem there{*this, weights, next};
            there.evaluate(false);
            if (there.loss < least) {
                least = there.loss;
                best = next;
            }
        }
        values = best;
        if (least > (1 - 1e-4) * here.loss)
            break;
    }
    return values;
}

Predictions Fitter::predict(std::span<const double> values) const
{
    Predictions predictions;
    for (std::size_t run = 0; run < m_runs.size(); ++run)
        predictions.emplace_back(predictRun(run, values));
    return predictions;
}

Prediction Fitter::predictRun(std::size_t run, std::span<const double> values) const
{
    Scenario scenario = m_scenarios[run];
    for (const std::size_t constant : m_constantsOfRun[run])
        m_constants[constant].assign(scenario, values[constant]);
    return predictionOf(simulateStep(scenario, Detail::TotalsOnly), m_runs[run]);
}

} // namespace shardscope::fit
