#pragma once

#include "core/analysis/accuracy.h"
#include "core/scenario/calibration.h"
#include "core/scenario/input_error.h"

#include <functional>
#include <map>

namespace shardscope {

/// Told how far the work is. Returning false stops it.
using Progress = std::function<bool(std::size_t done, std::size_t total)>;

/// Turns measured runs into scenarios, with the presets that their GPU and their framework select.
class RunScenarios {
public:
    /// With a stack, every run gets that one.
    explicit RunScenarios(std::optional<Stack> stack = {}, std::optional<Calibration> calibration = {});

    /// The run did take place, so the stack's rules of divisibility are lifted. Throws InputError for a GPU or
    /// a setting that we lack.
    Scenario scenarioOf(const MeasuredRun& run);

    /// The preset whose `frameworks` has the closest match, or else the default one.
    const Stack& stackFor(std::string_view framework) const;

private:
    const Cluster& clusterWith(const std::string& device);

    std::vector<Stack> m_stacks; ///< the default first
    std::optional<Calibration> m_calibration;
    std::map<std::string, Cluster> m_clusters;
};

/// A run that cannot be simulated gets a warning in place of a prediction.
Predictions predict(const MeasuredTable& table, Warnings& warnings, RunScenarios scenarios = RunScenarios(),
                    const Progress& progress = {});

} // namespace shardscope
