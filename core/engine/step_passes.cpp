#include "core/base/ranges.h"
#include "core/engine/layer_builder.h"
#include "core/engine/pass_timer.h"

#include <cmath>

namespace shardscope {
namespace {

/// Under ZeRO 1 and 2 every replica needs the weights that the others have updated.
bool gathersUpdates(const StageContext& stage)
{
    return std::ranges::any_of(allOf<ParameterClass>(), [&](ParameterClass of) {
        return stage.shards(Zero::Optimizer, of) > stage.shards(Zero::Weights, of);
    });
}

bool gathersInNextStep(const StageContext& stage)
{
    return gathersUpdates(stage) && stage.scenario.stack.overlapWeightGather && !stage.plan.offload.weights;
}

} // namespace

/// Devices differ a little in speed, and the expected slowest of n lags by sqrt(2 ln n) standard deviations.
double slowestDeviceLag(const StageContext& stage)
{
    return stage.device().speedSpread * std::sqrt(2 * std::log(deviceCount(stage.scenario.cluster)));
}

std::optional<Pass> timeWeightGather(const Stage& stage, std::span<Duration> weightsAt)
{
    if (!gathersInNextStep(stage))
        return std::nullopt;
    PassTimer timer(stage, PassKind::WeightGather);
    for (std::size_t chunk = 0; chunk < stage.chunks.size(); ++chunk) {
        Duration dueAfter{};
        for (const StageLayer& layer : stage.chunks[chunk]->layers) {
            const Duration arrival = timer.gatherUpdates(layer.program().trained, layer.number);
            weightsAt[chunk] = std::max(weightsAt[chunk], arrival - dueAfter);
            dueAfter += layer.timed->forward->length;
        }
    }
    return std::move(timer).finish();
}

std::optional<Pass> timeReduction(const StageContext& stage, const Parameters& parameters)
{
    if (lastPassReduces(stage))
        return std::nullopt;
    PassTimer timer(stage, PassKind::Reduction);
    if (timer.reduceGradients(parameters, true, noLayer) == Duration::zero())
        return std::nullopt;
    return std::move(timer).finish();
}

Pass timeSharedReduction(const StageContext& stage, const Parameters& parameters)
{
    const double held = sumOf(allOf<ParameterClass>(), [&](const ParameterClass of) {
        return parameters[of] / stage.shards(Zero::Optimizer, of);
    });
    PassTimer timer(stage, PassKind::SharedReduction);
    timer.collective(stage.plan.schedule == Schedule::DualPipe ? "Mirrored gradients" : "Tied embedding gradients",
                     {TimeCategory::AllReduce, held * stateBytesPerParameter(stage.scenario).gradients,
                      stage.placement.withOpposite},
                     noLayer);
    return std::move(timer).finish();
}

Pass timeUpdate(const StageContext& stage, const LayerSums& sums)
{
    const Offload& offload = stage.plan.offload;
    const StateBytes each = stateBytesPerParameter(stage.scenario);
    const Parameters& held = sums.trained;
    PassTimer timer(stage, PassKind::Update);
    timer.idle(Wait::SlowestGpu, slowestDeviceLag(stage) * toSeconds(sums.work) * stage.plan.rounds());
    timer.idle(Wait::Host, stage.scenario.stack.hostSecondsPerStep);

    const double updatedBytes = timer.weightBytes(held, Zero::Optimizer);
    const double updated = updatedBytes / each.weights;
    // Gradients are read for their norm, read again and zeroed; the state is read and written; weights written.
    const double trafficBytes = updated * (3 * each.gradients + 2 * each.optimizer + each.weights);
    const bool gathers = gathersUpdates(stage) && !gathersInNextStep(stage);
    if (offload.optimizer) {
        timer.waitUntil(timer.copy(Queue::ToHost, "Gradients", updated * each.gradients, noLayer));
        timer.compute("Optimizer on the host", HostWork{trafficBytes});
        if (!offload.weights || gathers)
            timer.waitUntil(timer.copy(Queue::FromHost, "Updated weights", updatedBytes, noLayer));
    } else if (!stage.scenario.stack.gemmsOnly) {
        const double modelShard =
            static_cast<double>(parameterCount(stage.scenario.model)) / stage.placement.layout.tensorGroup.ranks;
        timer.compute("Optimizer",
                      OptimizerStep{.bytes = trafficBytes, .shareOfModel = updated / std::max(modelShard, 1.0)});
    }
    const Duration gatheredAt = gathers ? timer.gatherUpdates(held, noLayer) : Duration::zero();
    if (offload.weights && (!offload.optimizer || gathers))
        timer.copy(Queue::ToHost, "Updated weights", timer.weightBytes(held, Zero::Weights), noLayer, gatheredAt);
    return std::move(timer).finish();
}

} // namespace shardscope
