#include "core/engine/pipeline_order.h"

#include "core/engine/own_order.h"

namespace shardscope {
namespace {

/// About 50 MB.
constexpr std::size_t mostMovesKept = 2'000'000;

} // namespace

PipelineOrder::PipelineOrder(const Plan& plan) : schedule(plan.schedule), shape(shapeOf(plan)), own(plan.passOrder)
{
    stages.reserve(shape.stages);
    for (int stage = 0; stage < shape.stages; ++stage)
        stages.push_back(own.empty() ? stageOrder(schedule, stage, shape) : ownStageOrder(plan, stage));
    sequence = sequenceOf(stages, plan);
}

std::shared_ptr<const PipelineOrder> OrderCache::orderOf(const Plan& plan)
{
    if (!plan.passOrder.empty())
        return std::make_shared<const PipelineOrder>(plan);
    const std::pair key(plan.schedule, shapeOf(plan));
    std::unique_lock lock(m_mutex);
    if (const auto known = m_orders.find(key); known != m_orders.end())
        return known->second;
    lock.unlock();
    auto order = std::make_shared<const PipelineOrder>(plan);
    lock.lock();
    if (m_moves > mostMovesKept) {
        m_orders.clear();
        m_moves = 0;
    }
    m_moves += order->sequence.moves.size();
    return m_orders[key] = std::move(order);
}

} // namespace shardscope
