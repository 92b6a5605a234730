#pragma once

#include "core/plan/plan.h"

namespace shardscope {

// Which domain of each tier a rank lies in. Ranks fill the domains in order.

/// How a job takes the domains of one tier.
struct DomainUse {
    int segmentDevices = 1; ///< neighbouring ranks that must share a domain, as with Slurm's --segment
    int usedDevices = 1;    ///< whole segments; the rest of a domain is left to other jobs
};

/// A domain of several nodes is filled only so far that no group which fits in one straddles two.
std::array<DomainUse, maxTiers - 1> domainUseOf(const Scenario& scenario, const NodeGroup& nodes);

/// The GPUs in use in each domain.
PerTier domainSizesOf(const Scenario& scenario, const NodeGroup& nodes);

/// The rank of a stage's device, counted there in the order tp, cp, dp. The stages must be uniform.
int rankOf(const Strategy& strategy, int stage, int device);

bool areStagesPlacedAlike(const Scenario& scenario);

/// A group that lies evenly on so many neighbouring nodes.
Placement placementOn(const NodeGroup& nodes, int ranks, int nodeCount);

bool crossesNetwork(const Placement& group, const NodeGroup& nodes);

} // namespace shardscope
