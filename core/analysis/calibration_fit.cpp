#include "core/analysis/calibration_fit.h"

#include "core/engine/simulator.h"

#include <Eigen/Cholesky>
#include <cmath>

namespace shardscope {
namespace {

constexpr int factorCount = 5;
using Logs = Eigen::Matrix<double, factorCount, 1>;

/// How far a run is expected to be off, and how far each factor, both as logarithms. Their ratio holds the fit back.
constexpr double runSpread = 0.05;
constexpr std::array<double, factorCount> factorSpreads{0.15, 0.15, 0.5, 0.3, 0.5};

Factors factorsOf(const Logs& logs)
{
    return {std::exp(logs[0]), std::exp(logs[1]), std::exp(logs[2]), std::exp(logs[3]), std::exp(logs[4])};
}

double ratioOf(const Observation& observation, const Factors& factors)
{
    Scenario scenario = observation.scenario;
    scenario.cluster =
        calibrated(std::move(scenario.cluster), {.name = {}, .factors = factors}, scenario.workload.precision);
    return toSeconds(simulate(scenario, Detail::TotalsOnly).stepTime()) / observation.stepSeconds;
}

/// One for each run, and then one for each factor.
Eigen::VectorXd residualsOf(std::span<const Observation> observations, const Logs& logs)
{
    Eigen::VectorXd residuals(std::ssize(observations) + factorCount);
    for (int run = 0; run < std::ssize(observations); ++run)
        residuals[run] = std::log(ratioOf(observations[run], factorsOf(logs))) / runSpread;
    residuals.tail<factorCount>() = logs.cwiseQuotient(Logs(factorSpreads.data()));
    return residuals;
}

} // namespace

Factors fitFactors(std::span<const Observation> observations, const std::atomic<bool>* stop)
{
    constexpr int mostRounds = 20;
    constexpr int mostHalvings = 5;
    constexpr double nudge = 0.02;
    constexpr double farthestLog = 4;
    Logs logs = Logs::Zero();
    Eigen::VectorXd residuals = residualsOf(observations, logs);
    for (int round = 0; round < mostRounds && (stop == nullptr || !*stop); ++round) {
        Eigen::Matrix<double, Eigen::Dynamic, factorCount> slopes(residuals.size(), factorCount);
        for (int factor = 0; factor < factorCount; ++factor)
            slopes.col(factor) = (residuals - residualsOf(observations, logs - nudge * Logs::Unit(factor))) / nudge;
        Logs step = (slopes.transpose() * slopes).ldlt().solve(-slopes.transpose() * residuals);
        const double before = residuals.squaredNorm();
        for (int halving = 0; halving < mostHalvings; ++halving, step /= 2) {
            const Logs tried = (logs + step).cwiseMin(farthestLog).cwiseMax(-farthestLog);
            if (Eigen::VectorXd after = residualsOf(observations, tried); after.squaredNorm() < before) {
                logs = tried;
                residuals = std::move(after);
                break;
            }
        }
        if (residuals.squaredNorm() > 0.999 * before)
            break;
    }
    return factorsOf(logs);
}

double meanError(std::span<const Observation> observations, const Factors& factors)
{
    double sum = 0;
    for (const Observation& observation : observations)
        sum += std::abs(ratioOf(observation, factors) - 1);
    return sum / static_cast<double>(std::max<std::size_t>(1, observations.size()));
}

} // namespace shardscope
