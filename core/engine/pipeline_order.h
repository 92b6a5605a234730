#pragma once

#include "core/engine/pass_sequence.h"

#include <map>
#include <memory>
#include <mutex>

namespace shardscope {

/// What a schedule makes of a pipeline, whatever its passes take.
struct PipelineOrder {
    explicit PipelineOrder(const Plan& plan);

    Schedule schedule;
    PipelineShape shape;
    PassOrder own;
    std::vector<StageOrder> stages;
    PassSequence sequence;

    bool suits(const Plan& plan) const
    {
        return schedule == plan.schedule && shape == shapeOf(plan) && own == plan.passOrder;
    }
};

/// A search comes back to the same few shapes again and again. Threads may share one.
class OrderCache {
public:
    std::shared_ptr<const PipelineOrder> orderOf(const Plan& plan);

private:
    std::mutex m_mutex;
    std::map<std::pair<Schedule, PipelineShape>, std::shared_ptr<const PipelineOrder>> m_orders;
    std::size_t m_moves = 0;
};

} // namespace shardscope
