#pragma once

#include "core/engine/memory.h"
#include "core/plan/placement.h"
#include "core/search/stages/partition.h"

#include <map>

namespace shardscope {

// Loads are sums of the engine's own prices for layers and traffic. They serve only to choose which plans to simulate,
// and are never shown.

/// The model's layers as one rank class runs them.
struct PricedLayers {
    struct Sums {
        double forwardSeconds = 0;
        double backwardSeconds = 0;
        double parameters = 0;
        double trained = 0;
        double stateBytes = 0;
        double keptBytes = 0;
        double cacheBytes = 0;
    };

    std::vector<Sums> before; ///< each unit of layers, and the end. The embedding and the head are in the outer two.
    std::vector<double> bodySecondsBefore;
    LayerSums whole;
    Footprint footprint; ///< without the head
    double workingLogitBytes = 0;
    EnumArray<ParameterClass, StateBytes> layerState;
    double outputBytes = 0;
    std::unique_ptr<CostModel> costs;
};

/// Says what any run of layers asks of one stage.
class StageEstimator {
public:
    /// `stage` is laid out for the rank class.
    void addRankClass(const StageContext& stage, const PricedLayers& layers, int sendTier, double headroom);

    StageLoad loadOf(int first, int end) const;

    /// Of the slowest rank class, without the embedding and the head.
    const std::vector<double>& bodySecondsBefore() const;

private:
    struct RankClassRates {
        const PricedLayers* layers = nullptr;
        double overlapSlowdown = 0;
        double gatherSecondsEach = 0; ///< this and the next three are for each parameter
        double scatterSecondsEach = 0;
        double reduceSecondsEach = 0;
        double updateSecondsEach = 0;
        double sendSeconds = 0;
        double stateShare = 1; ///< that is on the device
        double keptShare = 1;
        double cacheCopies = 1;
        double roomBytes = 0;
    };

    std::vector<RankClassRates> m_rankClasses;
    bool m_overlapsReduction = true;
};

/// Makes estimators, and keeps the layers that it has priced.
class StagePricer {
public:
    /// It refers to `scenario`, of which only the strategy may change, and not its sequence parallelism.
    StagePricer(const Scenario& scenario, double headroom);

    /// Very deep models are partitioned several layers at a time.
    int layersBefore(int unit) const { return std::min(unit * m_unitLayers, layerCount(m_scenario.model)); }

    /// To be called when the strategy has changed.
    void takeOptions() { shardscope::takeOptions(m_plan, m_scenario); }

    /// These two need a price for every rank class.
    StageEstimator estimatorOf(const StageSite& site);
    double secondsPerSample(int firstRank, int tp, int samples);

private:
    const PricedLayers& layersOf(const StagePlan& stage);
    PricedLayers price(const StagePlan& stage);

    const Scenario& m_scenario;
    double m_headroom;
    int m_unitLayers;
    LayerCache m_cache{m_scenario};
    StageBuilder m_builder{m_cache};
    Plan m_plan;
    StagePlan m_stage;
    std::map<std::array<int, 7>, PricedLayers> m_priced;
};

} // namespace shardscope
