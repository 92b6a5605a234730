#include "core/calibrate/calibration_fit.h"

#include "core/engine/simulator.h"

#include <Eigen/Cholesky>
#include <cmath>

namespace shardscope {
namespace {

/// How far a factor's logarithm is expected to be from 0, if the presets suit the cluster and if they do not.
struct Prior {
    double Factors::* factor;
    double near;
    double far;
};

constexpr auto priors = std::to_array<Prior>({{&Factors::compute, 0.008, 0.15},
                                              {&Factors::attention, 0.02, 0.25},
                                              {&Factors::memory, 0.06, 0.2},
                                              {&Factors::launch, 0.2, 0.5},
                                              {&Factors::insideBandwidth, 0.15, 0.3},
                                              {&Factors::networkBandwidth, 0.12, 0.4},
                                              {&Factors::latency, 0.7, 0.7},
                                              {&Factors::host, 0.02, 0.3}});

/// That the presets do not suit, before any run is seen.
constexpr double oddsOfFar = 0.06;

// A run's own logarithmic error follows Student's t, whose tails allow for the odd one.
constexpr double runSpread = 0.04;
constexpr double degreesOfFreedom = 3;

constexpr int factorCount = priors.size();
using Logs = Eigen::Matrix<double, factorCount, 1>;
using Square = Eigen::Matrix<double, factorCount, factorCount>;
using Slopes = Eigen::Matrix<double, Eigen::Dynamic, factorCount>;

Factors factorsOf(const Logs& logs)
{
    Factors factors;
    for (int index = 0; index < factorCount; ++index)
        factors.*priors[index].factor = std::exp(logs[index]);
    return factors;
}

struct Estimate {
    Logs logs = Logs::Zero();
    double logEvidence = 0; ///< of the runs under its prior, but for a constant
};

class Fitter {
public:
    Fitter(std::span<const Observation> observations, const Calibration& base, const Progress& progress)
        : m_observations(observations), m_base(base), m_progress(progress)
    {
    }

    /// Solves the problem as if the times were linear in the factors, and does so again from there.
    Estimate fit(double Prior::* spread) const
    {
        constexpr int mostRounds = 10;
        constexpr int undampedRounds = 4;
        constexpr double longestStep = 0.7;
        constexpr double settled = 0.02;

        Logs spreads;
        for (int index = 0; index < factorCount; ++index)
            spreads[index] = priors[index].*spread;
        Estimate estimate;
        for (int round = 0; round < mostRounds; ++round) {
            const Eigen::VectorXd misses = missesAt(estimate.logs);
            const Slopes slopes = slopesAt(estimate.logs, misses);
            const Estimate target = solveLinear(slopes, misses + slopes * estimate.logs, spreads);
            const Logs step = (target.logs - estimate.logs).cwiseMin(longestStep).cwiseMax(-longestStep);
            // Where overlap begins or ends the times have a kink, across which whole steps would swing for ever.
            estimate = {estimate.logs + step / (round < undampedRounds ? 1 : 2), target.logEvidence};
            if (step.cwiseAbs().maxCoeff() < settled)
                break;
        }
        return estimate;
    }

private:
    /// The logarithm of each run's observed time over its simulated one.
    Eigen::VectorXd missesAt(const Logs& logs) const
    {
        advance(m_progress, 0, 1);
        Calibration calibration = m_base;
        calibration.factors = factorsOf(logs);
        Eigen::VectorXd misses(std::ssize(m_observations));
        for (int run = 0; const Observation& observation : m_observations)
            misses[run++] = std::log(observation.stepSeconds / simulatedSeconds(observation, calibration));
        return misses;
    }

    Slopes slopesAt(const Logs& logs, const Eigen::VectorXd& misses) const
    {
        constexpr double nudge = 0.03;
        Slopes slopes(misses.size(), factorCount);
        for (int factor = 0; factor < factorCount; ++factor)
            slopes.col(factor) = (missesAt(logs - nudge * Logs::Unit(factor)) - misses) / nudge;
        return slopes;
    }

    /// Least squares, with each run weighed again by how far off it is expected to stay; the evidence is Laplace's.
    static Estimate solveLinear(const Slopes& slopes, const Eigen::VectorXd& misses, const Logs& spreads)
    {
        constexpr int weighings = 12;
        constexpr double scale = degreesOfFreedom * runSpread * runSpread;
        const Square pull = spreads.cwiseAbs2().cwiseInverse().asDiagonal();
        Eigen::ArrayXd weights = Eigen::ArrayXd::Constant(misses.size(), 1 / (runSpread * runSpread));
        Estimate estimate;
        for (int weighing = 0; weighing < weighings; ++weighing) {
            const Slopes weighted = weights.matrix().asDiagonal() * slopes;
            const Eigen::LDLT<Square> certainty(weighted.transpose() * slopes + pull);
            estimate.logs = certainty.solve(weighted.transpose() * misses);
            const Eigen::ArrayXd left = (misses - slopes * estimate.logs).array().square();
            const Square covariance = certainty.solve(Square::Identity());
            weights = (degreesOfFreedom + 1) /
                      (scale + left + (slopes * covariance).cwiseProduct(slopes).rowwise().sum().array());
            estimate.logEvidence =
                -((degreesOfFreedom + 1) * (left / scale).log1p().sum() + estimate.logs.dot(pull * estimate.logs) +
                  certainty.vectorD().array().log().sum()) /
                    2 -
                spreads.array().log().sum();
        }
        return estimate;
    }

    std::span<const Observation> m_observations;
    const Calibration& m_base;
    const Progress& m_progress;
};

} // namespace

double simulatedSeconds(const Observation& observation, const Calibration& calibration)
{
    return toSeconds(simulateStep(calibrated(observation.scenario, calibration), Detail::TotalsOnly).stepTime());
}

Factors fitFactors(std::span<const Observation> observations, const Calibration& base, const Progress& progress)
{
    if (observations.empty())
        return {};
    const Fitter fitter(observations, base, progress);
    const Estimate near = fitter.fit(&Prior::near);
    const Estimate far = fitter.fit(&Prior::far);
    const double chanceOfFar = 1 / (1 + std::exp(near.logEvidence - far.logEvidence) / oddsOfFar);
    return factorsOf(near.logs + chanceOfFar * (far.logs - near.logs));
}

} // namespace shardscope
