#pragma once

#include "core/scenario/scenario.h"

namespace shardscope {

/// Where one sample is too little work for a GPU: in inference, and with short samples.
bool wantsLargeMicroBatch(const Scenario& scenario);

/// What a practitioner would set, for the scenario's batch and degrees. That is 1 unless it wants a large one. Else it
/// is the largest that fits in memory and keeps a pipeline busy; unless tokens are generated, it is also no larger
/// than it takes to fill a GPU.
int usualMicroBatch(Scenario scenario);

/// A micro-batch that was the usual one is the usual one again after a change of the model or the mode, or where it no
/// longer divides the batch. So is any micro-batch once inference begins.
Scenario withMicroBatchFollowing(Scenario scenario, const Scenario& before);

} // namespace shardscope
