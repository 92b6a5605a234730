#pragma once

#include "core/plan/plan.h"

namespace shardscope {

/// A stage's ranks, and how it uses them.
struct StageSite {
    int firstRank = 0;
    int dp = 1;
    int tp = 1;
    int cp = 1;
    int samples = 1;                 ///< of a micro-batch, over all its replicas
    std::span<const Share> shares{}; ///< empty: even

    int devices() const { return dp * tp * cp; }
};

/// It refers to the strategy, whose GPU count must be valid.
StageSite siteOf(const Strategy& strategy, int stage);

/// How many of that stage's devices share one expert.
int expertTpAt(const Scenario& scenario, const StageSite& site);

/// Fills `rankClasses`, reusing its storage.
void findRankClasses(std::vector<RankClass>& rankClasses, const Scenario& scenario, const StageSite& site);

/// Maps a stage's ranks to devices, and so fills in its rank classes, its layouts and its replicas.
void placeStage(StagePlan& plan, const Scenario& scenario, const StageSite& site);

/// Where each device of a stage lies relative to its partner in another.
Placement pairPlacement(const Scenario& scenario, int oneStage, int otherStage);

} // namespace shardscope
