#pragma once

#include "core/runs/accuracy.h"
#include "tests/fit/constants.h"

namespace shardscope::fit {

using RunFilter = std::function<bool(const MeasuredRun&)>;

/// Finds the constants that bring predictions closest to measurements: least absolute log error, with each source
/// counting the same, penalties on wrong fit verdicts and wrong winners, and a pull towards the priors.
class Fitter {
public:
    Fitter(std::vector<MeasuredRun> runs, std::vector<Constant> constants);

    /// A value for each constant. The search starts from the priors, so a run that is left out has no part in it.
    std::vector<double> fit(const RunFilter& isLeftOut = [](const MeasuredRun&) { return false; }) const;

    Predictions predict(std::span<const double> values) const;

private:
    struct Problem;

    Prediction predictRun(std::size_t run, std::span<const double> values) const;

    std::vector<MeasuredRun> m_runs;
    std::vector<Constant> m_constants;
    std::vector<Scenario> m_scenarios;
    std::vector<std::vector<std::size_t>> m_constantsOfRun;
};

} // namespace shardscope::fit
