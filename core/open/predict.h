#pragma once

#include "core/base/input_error.h"
#include "core/base/progress.h"
#include "core/open/request.h"
#include "core/runs/accuracy.h"
#include "core/scenario/calibration.h"

#include <map>

namespace shardscope {

/// Turns measured runs into scenarios, with the presets that their GPU and their framework select.
class RunScenarios {
public:
    /// With a stack, every run gets that one.
    explicit RunScenarios(std::optional<Stack> stack = {}, std::optional<Calibration> calibration = {});

    /// The run did take place, so the stack's rules of divisibility are lifted. Throws InputError for a GPU or
    /// a setting that we lack.
    Scenario scenarioOf(const MeasuredRun& run);

    /// The preset whose `frameworks` has the closest match, or else the default one for training or for serving.
    const Stack& stackFor(std::string_view framework, bool serves = false) const;

private:
    std::vector<Stack> m_stacks; ///< the default first
    bool m_namesStack;
    std::optional<Calibration> m_calibration;
    std::map<std::string, Cluster> m_clusters;
};

/// The run of a log that has steps. `request` may say what it ran on. Throws InputError.
MeasuredRun measuredRunOf(const RunConfig& log, Request request, Warnings& warnings);

/// A run that cannot be simulated gets a warning in place of a prediction.
Predictions predict(const MeasuredTable& table, Warnings& warnings, RunScenarios scenarios = RunScenarios(),
                    const Progress& progress = {});

} // namespace shardscope
