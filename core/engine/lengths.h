#pragma once

#include "core/plan/plan.h"

namespace shardscope {

/// The micro-batches of the replica that has most to do, which the others end up waiting for.
struct UnevenBatches {
    std::vector<LengthShares> variants; ///< from the lightest; each stands for one or more micro-batches
    std::vector<int> variantOf;         ///< by micro-batch
    LengthShares mean;                  ///< over all samples of the step, without padding
};

/// Draws the lengths of a step's documents from a fixed seed, so that every strategy gets the same.
class LengthDraw {
public:
    /// The scenario must have lengths that vary. The samples are kept until its global batch changes.
    UnevenBatches batchesOf(const Scenario& scenario);

private:
    std::vector<LengthShares> m_samples;
};

} // namespace shardscope
