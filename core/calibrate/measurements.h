#pragma once

#include "core/calibrate/calibration_fit.h"
#include "core/open/input.h"
#include "core/open/row_scenarios.h"

namespace shardscope {

/// All that can be calibrated on.
struct Measurements {
    RunTable table{};                     ///< rows that name their model, and leave the rest to a request
    std::vector<MeasuredRun> described{}; ///< rows that state their whole scenario
    std::vector<RunConfig> logs{};        ///< they state all but their cluster
    std::vector<CollectiveTest> tests{};
};

/// Throws InputError for an input that holds none.
Measurements measurementsIn(std::vector<Input> inputs, Warnings& warnings);

/// The runs that have a step time and a valid strategy. Logs need the request's cluster.
std::vector<Observation> observationsOf(const Measurements& measurements, const Request& request, Warnings& warnings);

} // namespace shardscope
