#pragma once

#include "core/profiles/trend.h"
#include "core/scenario/cluster.h"
#include "core/scenario/model.h"

namespace shardscope {

enum class DerivingRule : std::uint8_t {
    Trend,
    Doubling, ///< time is that of the nearest cell times batch over tp; all else stays, memory too
};

constexpr auto namesOf(DerivingRule)
{
    return std::to_array<EnumName>({{"trend", "Fitted trends"}, {"doubling", "Doubling"}});
}

/// Predicts a device's profile at any tp and batch size from some of its cells.
class CellPredictor {
public:
    /// `cells` are at least one, of one device. `nodes` and the model's width and length price tp's traffic.
    CellPredictor(const Model& model, ProfileTable cells, DerivingRule rule, NodeGroup nodes);

    ProfileCell predict(int tp, int batch) const;

private:
    void fitMemory(const Model& model);
    double trafficSeconds(int tp, int batch) const;

    ProfileTable m_cells;
    DerivingRule m_rule;
    NodeGroup m_nodes;
    double m_sampleBytes;
    std::vector<Trend> m_seconds; ///< of each layer, then of the gap and of the optimizer
    std::vector<Trend> m_memory;
};

/// Mean and worst relative errors.
struct PredictionErrors {
    int cells = 0;
    double meanTime = 0; ///< of forward and backward
    double worstTime = 0;
    double meanMemory = 0;
    double worstMemory = 0;
};

/// Predicts each measured cell from its device's other measured cells.
PredictionErrors leaveOneOutErrors(const Model& model, DerivingRule rule, const NodeGroup& nodes);

} // namespace shardscope
