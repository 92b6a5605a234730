#pragma once

#include "core/scenario/calibration.h"

#include <atomic>

namespace shardscope {

/// A valid scenario, and how long its step really took.
struct Observation {
    Scenario scenario;
    double stepSeconds = 0;
};

/// The factors that bring the simulated times nearest to the observed ones, by least squares of their logarithms. Each
/// is held near 1, so that a few runs cannot overfit.
Factors fitFactors(std::span<const Observation> observations, const std::atomic<bool>* stop = nullptr);

/// The mean relative error of the step time.
double meanError(std::span<const Observation> observations, const Factors& factors);

} // namespace shardscope
