#pragma once

#include "core/search/candidates.h"

namespace shardscope {

/// What a search space leaves open to plans whose stages have degrees of their own.
struct StageSpace {
    /// `space` must be suited to the scenario.
    StageSpace(const Scenario& scenario, SearchSpace space);

    SearchSpace limits;
    std::vector<int> tps;
    std::vector<int> microBatchCounts;  ///< the likeliest first
    std::vector<Schedule> schedules;    ///< with one chunk a stage
    std::vector<bool> sequenceParallel; ///< the likelier first
    std::vector<LayerOptions> layerOptions;
    std::vector<StateOptions> stateOptions;

    bool isEmpty() const;

    /// A stage with these degrees and stated shares.
    bool allows(const StageShape& stage) const;
};

} // namespace shardscope
