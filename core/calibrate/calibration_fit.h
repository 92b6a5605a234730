#pragma once

#include "core/base/progress.h"
#include "core/formats/nccl/nccl_log.h"
#include "core/open/input.h"
#include "core/open/row_scenarios.h"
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

/// By the least absolute error of the logarithms, so that a size at which NCCL changes its protocol does not bend the
/// rest. There must be a timing, and each must have bytes.
CollectiveFit fitCollective(Traffic collective, TestedGroup group, std::span<const CollectiveTiming> timings);

/// All that can be calibrated on.
struct Measurements {
    RunTable table{};                     ///< rows that name their model, and leave the rest to a request
    std::vector<MeasuredRun> described{}; ///< rows that state their whole scenario
    std::vector<RunConfig> logs{};        ///< they state all but their cluster
    std::vector<CollectiveTest> tests{};
};

/// Throws InputError for an input that holds none.
Measurements measurementsIn(std::vector<Input> inputs, Warnings& warnings);

/// Whether it has rows of a model that is no preset, which the request must then bring.
bool namesNoPreset(const Measurements& measurements);

/// The runs that have a step time and a valid strategy. Logs need the request's cluster.
std::vector<Observation> observationsOf(const Measurements& measurements, const Request& request, Warnings& warnings);

} // namespace shardscope
