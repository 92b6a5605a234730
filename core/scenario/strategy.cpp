#include "core/scenario/strategy.h"

#include "core/base/units.h"
#include "core/scenario/workload.h"

#include <fmt/format.h>

namespace shardscope {

namespace {

constexpr std::array degreeMembers{&Strategy::dp, &Strategy::tp, &Strategy::pp, &Strategy::cp};

std::string describeRecompute(const Strategy& strategy)
{
    if (strategy.recomputeLayers == 0)
        return fmt::format("recompute {}", keyOf(strategy.recompute));
    return fmt::format("recompute {}{}", formatCount(strategy.recomputeLayers, "layer"),
                       strategy.recompute == Recompute::Selective ? " and selective" : "");
}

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
    if (!strategy.hasOwnStages())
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
    return strategy.hasOwnStages() ? std::ranges::max_element(strategy.stages, {}, &StageShape::dp)->dp : strategy.dp;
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
    if (!strategy.hasOwnStages())
        return std::min(devicesPerStage(strategy), farTooMany) * strategy.pp;
    std::int64_t devices = 0;
    for (const StageShape& stage : strategy.stages)
        devices = std::min(devices + std::int64_t{stage.dp} * stage.tp, farTooMany);
    return devices;
}

std::int64_t devicesPerStage(const Strategy& strategy)
{
    return std::int64_t{strategy.dp} * strategy.tp * strategy.cp;
}

Schedule scheduleOf(const Strategy& strategy)
{
    const bool degenerate = (strategy.pp == 1 && strategy.schedule != Schedule::GPipe) ||
                            (strategy.schedule == Schedule::Interleaved && strategy.chunks == 1);
    return degenerate ? Schedule::OneForwardOneBackward : strategy.schedule;
}

int chunksOf(const Strategy& strategy)
{
    const Schedule schedule = scheduleOf(strategy);
    if (schedule == Schedule::Interleaved)
        return strategy.chunks;
    return isVShaped(schedule) ? 2 : 1;
}

std::string describeDegrees(const Strategy& strategy)
{
    if (strategy.hasOwnStages())
        return fmt::format("{} {}", strategy.pp == 1 ? "stage" : "stages", formatStages(strategy.stages));
    return fmt::format("dp {} × tp {} × pp {}{}{}", strategy.dp, strategy.tp, strategy.pp,
                       strategy.cp > 1 ? fmt::format(" × cp {}", strategy.cp) : "",
                       strategy.ep > 1 ? fmt::format(", ep {}", strategy.ep) : "");
}

std::vector<std::string> describeOptions(const Strategy& strategy)
{
    std::vector<std::string> options;
    const auto addIf = [&](bool inEffect, std::string_view text) {
        if (inEffect)
            options.emplace_back(text);
    };
    if (strategy.hasOwnStages() && strategy.pp > 1 && !strategy.layersPerStage.empty())
        options.push_back(fmt::format("layers {}", fmt::join(strategy.layersPerStage, " ")));

    for (const LayerClass layers : allOf<LayerClass>()) {
        const ClassStrategy& own = strategy.classes[layers];
        addIf(own.isOwn(), fmt::format("{} {}{}", layers == LayerClass::Mlp ? labelOf(layers) : keyOf(layers),
                                       classStrategyNames[indexOf(own)].label,
                                       own.insideDevices > 0 ? fmt::format(" ({} inside)", own.insideDevices) : ""));
    }
    const Schedule schedule = scheduleOf(strategy);
    addIf(strategy.pp > 1 || schedule == Schedule::GPipe,
          fmt::format("{}{}", labelOf(schedule),
                      schedule == Schedule::Interleaved ? fmt::format(" × {}", strategy.chunks) : ""));
    addIf(strategy.pp > 1 && strategy.balanceStages && strategy.layersPerStage.empty(), "balanced stages");
    addIf(strategy.tp > 1 && strategy.sequenceParallel, "sequence parallel");
    addIf(strategy.cp > 1, fmt::format("{} cp", keyOf(strategy.contextMethod)));
    addIf(strategy.tp > 1 && strategy.expertSplit != ExpertSplit::Auto,
          fmt::format("{} experts", keyOf(strategy.expertSplit)));
    addIf(strategy.ep > 1 && strategy.expertImbalance > 1, fmt::format("imbalance {}", strategy.expertImbalance));
    addIf(strategy.zero != Zero::Off,
          fmt::format("ZeRO {}{}", keyOf(strategy.zero),
                      strategy.shardGroup > 0 ? fmt::format(" in groups of {}", strategy.shardGroup) : ""));
    addIf(strategy.recompute != Recompute::None || strategy.recomputeLayers > 0, describeRecompute(strategy));
    addIf(strategy.activationBits > 0, fmt::format("{}-bit activations", strategy.activationBits));
    addIf(strategy.offload.activations, "activations offloaded");
    addIf(strategy.offload.optimizer, "optimizer offloaded");
    addIf(strategy.offload.weights, "weights offloaded");
    return options;
}

} // namespace shardscope
