#pragma once

#include "core/explore/advice.h"
#include "core/explore/comparison.h"
#include "core/explore/figure_data.h"
#include "core/explore/knob_sweep.h"

#include <stop_token>

namespace shardscope {

/// All that is simulated for a report on a scenario.
struct ScenarioReport {
    Attachments attachments;
    std::shared_ptr<const Evaluation> evaluation;
    Advice advice;
    std::shared_ptr<const RunTable> grid;
    Comparison comparison; ///< empty without pins
    std::shared_ptr<const KnobSweep> sweep;
    std::vector<std::pair<ResultFigure, std::shared_ptr<const FigureData>>> results;
    Warnings notes; ///< on figures that this scenario cannot have
};

/// Throws InputError if the scenario breaks a rule.
ScenarioReport reportOn(const Scenario& scenario, const Attachments& attachments, const std::stop_token& stop = {});

} // namespace shardscope
