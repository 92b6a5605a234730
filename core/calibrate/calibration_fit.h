#pragma once

#include "core/base/progress.h"
#include "core/scenario/calibration.h"

namespace shardscope {

/// A valid scenario, and how long its step really took.
struct Observation {
    Scenario scenario;
    double stepSeconds = 0;
    std::string id{};
    std::string source{};
};

double simulatedSeconds(const Observation& observation, const Calibration& calibration);

/// The factors that bring the simulated times near the observed ones, given the rest of `base`. They stay by 1 unless
/// the runs show that the cluster really differs, and one odd run moves them little. `progress` can only stop it.
Factors fitFactors(std::span<const Observation> observations, const Calibration& base, const Progress& progress = {});

} // namespace shardscope
