#pragma once

#include "core/engine/layer_timing.h"
#include "core/plan/placement.h"

#include <functional>

namespace shardscope {

/// Neighbouring replicas of a stage that lie on the same node groups: on one, unless tp reaches across.
struct ReplicaKind {
    int replicas = 1;
    std::vector<int> groups;
};

std::vector<ReplicaKind> replicaKindsOf(const Scenario& scenario, const StageSite& site);

/// The time of one replica of that kind. More samples never take less; infinite where it cannot take so many.
using ShareTime = std::function<double(const ReplicaKind& kind, int samples)>;

/// The shares, in multiples of `unit`, that make the slowest replica as fast as it can be. Empty if there are none.
Shares dealSamples(int samples, int unit, std::span<const ReplicaKind> kinds, const ShareTime& seconds);

/// What every share must be a multiple of: 1, unless the model has no profile that small.
int shareUnitOf(const Model& model);

/// Whether the model's layers have a price at this tp and share on that group's device.
bool canBePriced(const Scenario& scenario, int group, int tp, int samples);

/// For a stage that states none: by speed where it lies on several groups, and else even.
Shares automaticShares(const Plan& plan, const Scenario& scenario, int stage, LayerCache& cache);

/// Places the stages that have degrees but no shares of their own by automaticShares.
void balanceShares(Plan& plan, const Scenario& scenario, LayerCache& cache);

} // namespace shardscope
