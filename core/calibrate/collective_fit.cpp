#include "core/base/statistics.h"
#include "core/calibrate/calibration_fit.h"
#include "core/cost/network.h"

#include <cmath>

namespace shardscope {
namespace {

// Where only large messages were timed, the latency and the ramp are held near these.
constexpr double usualLatencySeconds = 30e-6;
constexpr double usualRamp = 0.3;
constexpr double pull = 0.02;

constexpr int rampSteps = 20;
constexpr double rampStep = 0.1;
constexpr int kneesPerDoubling = 8;
constexpr int smallestKneeLog = 8;
constexpr int largestKneeLog = 32;

} // namespace

/// The knee is the size at which the latency equals the time on the wire. Given it and the ramp, all times are in
/// proportion to the latency, whose best value is then a median.
CollectiveFit fitCollective(Traffic collective, TestedGroup group, std::span<const CollectiveTiming> timings)
{
    const double busShare = busBytesOf({kindOf(collective), 1, {group.ranks, 1}});
    CollectiveFit best{collective, group.ranks, group.nodes};
    double leastLoss = HUGE_VAL;
    std::vector<double> logLatencies(timings.size());
    for (int knee = smallestKneeLog * kneesPerDoubling; knee <= largestKneeLog * kneesPerDoubling; ++knee) {
        const double kneeBytes = std::exp2(1.0 * knee / kneesPerDoubling);
        for (int step = 0; step <= rampSteps; ++step) {
            const double ramp = step * rampStep;
            std::ranges::transform(timings, logLatencies.begin(), [&](const CollectiveTiming& timing) {
                return std::log(timing.seconds / transferSeconds(1, timing.bytes / kneeBytes, ramp));
            });
            const double logLatency = median(logLatencies);
            double loss = pull * (std::abs(logLatency - std::log(usualLatencySeconds)) + std::abs(ramp - usualRamp));
            for (const double own : logLatencies)
                loss += std::abs(own - logLatency);
            if (loss >= leastLoss)
                continue;
            leastLoss = loss;
            best.latencySeconds = std::min(1.0, std::exp(logLatency));
            best.busBytesPerS = std::clamp(busShare * kneeBytes / std::exp(logLatency), 1e6, 1e15);
            best.ramp = ramp;
        }
    }
    return best;
}

} // namespace shardscope
