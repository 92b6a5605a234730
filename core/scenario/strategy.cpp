#include "core/scenario/strategy.h"

#include "core/base/ranges.h"
#include "core/scenario/cluster.h"
#include "core/scenario/workload.h"

#include <fmt/format.h>

namespace shardscope {

namespace {

constexpr std::array degreeMembers{&Strategy::dp, &Strategy::tp, &Strategy::pp, &Strategy::cp};

} // namespace

void setStages(Strategy& strategy, std::vector<StageShape> stages)
{
    if (stages.empty()) {
        releaseStages(strategy);
        return;
    }
    strategy.microBatch =
        static_cast<int>(std::min<std::int64_t>(std::int64_t{strategy.dp} * strategy.microBatch, maxGlobalBatch));
    strategy.dp = 1;
    strategy.tp = std::ranges::max_element(stages, {}, &StageShape::tp)->tp;
    strategy.pp = static_cast<int>(stages.size());
    strategy.stages = std::move(stages);
}

void releaseStages(Strategy& strategy)
{
    strategy.groupOrder.clear();
    if (!strategy.hasPerStageDegrees())
        return;
    strategy.dp = strategy.stages.front().dp;
    strategy.tp = strategy.stages.front().tp;
    strategy.microBatch = std::max(1, strategy.microBatch / strategy.dp);
    strategy.stages.clear();
    strategy.layersPerStage.clear();
}

void forgetShares(Strategy& strategy)
{
    for (StageShape& stage : strategy.stages)
        stage.shares.clear();
}

int mostReplicas(const Strategy& strategy)
{
    return strategy.hasPerStageDegrees() ? std::ranges::max_element(strategy.stages, {}, &StageShape::dp)->dp
                                         : strategy.dp;
}

int degreeOf(const Strategy& strategy, Degree degree)
{
    return degree == Degree::Data ? mostReplicas(strategy) : strategy.*degreeMembers[static_cast<std::size_t>(degree)];
}

Strategy withDegree(Strategy strategy, Degree degree, int value)
{
    strategy.*degreeMembers[static_cast<std::size_t>(degree)] = value;
    return strategy;
}

std::int64_t devicesNeeded(const Strategy& strategy)
{
    // Four degrees can overflow 64 bits, and any count this large is refused anyway.
    constexpr std::int64_t farTooMany = std::int64_t{1} << 42;
    if (!strategy.hasPerStageDegrees())
        return std::min(devicesPerStage(strategy), farTooMany) * strategy.pp + strategy.prefill.gpus;
    std::int64_t devices = 0;
    for (const StageShape& stage : strategy.stages)
        devices = std::min(devices + std::int64_t{stage.dp} * stage.tp, farTooMany);
    return devices;
}

int cappedDevicesNeeded(const Strategy& strategy)
{
    return static_cast<int>(std::min<std::int64_t>(devicesNeeded(strategy), maxDevices));
}

std::int64_t devicesPerStage(const Strategy& strategy)
{
    return std::int64_t{strategy.dp} * strategy.tp * strategy.cp;
}

Strategy prefillStrategyOf(const Strategy& strategy)
{
    const PrefillPool& pool = strategy.prefill;
    const int tp = pool.tp > 0 ? pool.tp : strategy.tp;
    return {.dp = std::max(1, pool.gpus / tp / pool.pp),
            .tp = tp,
            .pp = pool.pp,
            .ep = pool.ep,
            .expertImbalance = strategy.expertImbalance,
            .execution = strategy.execution,
            .stepTokens = strategy.stepTokens};
}

Schedule scheduleOf(const Strategy& strategy)
{
    const Schedule stated = strategy.schedule;
    if (!strategy.passOrder.empty() || stated == Schedule::GPipe)
        return stated;
    if (strategy.pp == 1)
        return Schedule::OneForwardOneBackward;
    if (!traitsOf(stated).isLooped || strategy.chunks > 1)
        return stated;
    return stated == Schedule::LoopedBfs     ? Schedule::GPipe
           : traitsOf(stated).splitsBackward ? Schedule::ZbH1
                                             : Schedule::OneForwardOneBackward;
}

bool pairsForExperts(const Strategy& strategy)
{
    return strategy.overlapsExperts && strategy.ep > 1 && traitsOf(scheduleOf(strategy)).alternates;
}

bool hasUsualAxisOrder(const Strategy& strategy)
{
    if (strategy.axisOrder == Strategy().axisOrder)
        return true;
    // A degree of 1 may stand anywhere.
    const auto inUse = [&](AxisOrder order) {
        return filtered(traitsOf(order).axes, [&](Degree axis) { return degreeOf(strategy, axis) > 1; });
    };
    return inUse(strategy.axisOrder) == inUse(Strategy().axisOrder);
}

int chunksOf(const Strategy& strategy)
{
    const Schedule schedule = scheduleOf(strategy);
    if (traitsOf(schedule).isLooped)
        return strategy.chunks;
    return traitsOf(schedule).isVShaped ? 2 : 1;
}

std::string describeDegrees(const Strategy& strategy)
{
    if (strategy.hasPerStageDegrees())
        return fmt::format("{} {}", strategy.pp == 1 ? "stage" : "stages", formatStages(strategy.stages));
    return fmt::format("dp {} × tp {} × pp {}{}{}", strategy.dp, strategy.tp, strategy.pp,
                       strategy.cp > 1 ? fmt::format(" × cp {}", strategy.cp) : "",
                       strategy.ep > 1 ? fmt::format(", ep {}", strategy.ep) : "");
}

} // namespace shardscope
