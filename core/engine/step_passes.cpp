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
        const Zero gatheredInPasses = stage.plan.syncsEveryMicroBatch ? Zero::Gradients : Zero::Weights;
        return stage.shards(Zero::Optimizer, of) > stage.shards(gatheredInPasses, of);
    });
}

/// Muon works on whole matrices, so it first puts together what tp and sharded gradients have cut apart.
void orthogonalize(PassTimer& timer, const StageContext& stage, const LayerSums& sums)
{
    const double flops = timer.ownParameters(sums.muonFlops, Zero::Optimizer);
    if (flops == 0)
        return;
    const Layout& layout = stage.placement.layout;
    const auto exchange = [&](bool gathersTp) {
        for (const ParameterClass of : allOf<ParameterClass>()) {
            const double bytes = sums.muonFlops[of] > 0 ? sums.trained[of] / stage.shards(Zero::Optimizer, of) *
                                                              bytesPerElement(Precision::Bf16)
                                                        : 0;
            if (stage.shards(Zero::Gradients, of) > 1)
                timer.waitUntil(timer.collective(
                    "Whole matrices", {TimeCategory::AllToAll, bytes, stage.placement.replicas[of].sharding}, noLayer));
            if (const Placement& parts = of == ParameterClass::Expert ? layout.expertTensorGroup : layout.tensorGroup;
                gathersTp)
                timer.waitUntil(
                    timer.collective("Whole matrices", {TimeCategory::AllGather, bytes * parts.ranks, parts}, noLayer));
        }
    };
    exchange(true);
    // The products are priced as square ones of the model's width.
    const double side = stage.scenario.model.hidden;
    timer.compute("Newton-Schulz iterations", Matmul{side, side, side, flops / (2 * side * side * side)});
    exchange(false);
}

bool gathersInNextStep(const StageContext& stage)
{
    return gathersUpdates(stage) && stage.scenario.stack.overlapWeightGather && !stage.plan.offload.weights;
}

bool gathersAfterUpdate(const StageContext& stage)
{
    return gathersUpdates(stage) && !gathersInNextStep(stage);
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
    PassTimer timer(stage, {PassKind::WeightGather});
    for (std::size_t chunk = 0; chunk < stage.chunks.size(); ++chunk) {
        Duration dueAfter{};
        for (const StageLayer& layer : stage.chunks[chunk]->layers) {
            const Duration arrival = timer.gatherUpdates(layer.program().regathered, layer.number);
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
    PassTimer timer(stage, {PassKind::Reduction});
    if (timer.reduceGradients(parameters, true, noLayer) == Duration::zero())
        return std::nullopt;
    return std::move(timer).finish();
}

Pass timeSharedReduction(const StageContext& stage, const Parameters& parameters)
{
    const double held = sumOf(allOf<ParameterClass>(), [&](const ParameterClass of) {
        return parameters[of] / stage.shards(Zero::Optimizer, of);
    });
    PassTimer timer(stage, {PassKind::SharedReduction});
    timer.collective(stage.plan.schedule == Schedule::DualPipe ? "Mirrored gradients" : "Tied embedding gradients",
                     {TimeCategory::AllReduce, held * timer.bytesEach().gradients, stage.placement.withOpposite},
                     noLayer);
    return std::move(timer).finish();
}

void addOptimizer(PassTimer& timer, const StageContext& stage, const LayerSums& sums)
{
    // Written out in a tensor library, each of Adam's eight steps reads and writes a whole tensor.
    constexpr double unfusedPasses = 3;
    const Scenario& scenario = stage.scenario;
    const StateBytes& each = timer.bytesEach();
    const double updated = timer.ownParameters(sums.trained, Zero::Optimizer);
    // Gradients are read for their norm, read again and zeroed; the state is read and written; weights written.
    const double trafficBytesEach = 3 * each.gradients + 2 * each.optimizer + each.weights;

    orthogonalize(timer, stage, sums);
    if (const double onHost = updated * stage.plan.optimizerHostShare; stage.plan.offload.optimizer) {
        if (!stage.plan.offloadsGradients)
            timer.waitUntil(timer.copy(Queue::ToHost, "Gradients", onHost * each.gradients, noLayer));
        timer.compute("Optimizer on the host", HostWork{onHost * trafficBytesEach});
        if (!stage.plan.offload.weights || gathersAfterUpdate(stage))
            timer.waitUntil(timer.copy(Queue::FromHost, "Updated weights", onHost * each.weights, noLayer));
    }
    if (stage.plan.optimizerHostShare == 1 || scenario.stack.gemmsOnly)
        return;
    const double onDevice = updated * (1 - stage.plan.optimizerHostShare);
    if (traitsOf(scenario.workload.optimizer).isPaged) {
        // Pages come in while others go out.
        timer.copy(Queue::ToHost, "Optimizer's pages", onDevice * each.optimizer, noLayer);
        timer.waitUntil(timer.copy(Queue::FromHost, "Optimizer's pages", onDevice * each.optimizer, noLayer));
    }
    const double modelShard =
        static_cast<double>(parameterCount(scenario.model)) / stage.placement.layout.tensorGroup.ranks;
    timer.compute("Optimizer", OptimizerStep{.bytes = onDevice * trafficBytesEach *
                                                      (scenario.stack.fusedOptimizer ? 1 : unfusedPasses),
                                             .shareOfModel = onDevice / std::max(modelShard, 1.0)});
}

Pass timeUpdate(const StageContext& stage, const LayerSums& sums)
{
    const Plan& plan = stage.plan;
    PassTimer timer(stage, {PassKind::Update});
    timer.idle(Wait::SlowestGpu, slowestDeviceLag(stage) * toSeconds(sums.work) * plan.rounds());
    timer.idle(Wait::Host, stage.scenario.stack.hostSecondsPerStep);
    if (!plan.stepsInBackward)
        addOptimizer(timer, stage, sums);

    const bool gathers = gathersAfterUpdate(stage);
    const Duration gatheredAt = gathers ? timer.gatherUpdates(sums.regathered, noLayer) : Duration::zero();
    if (const double madeOnDevice = gathers ? 1 : 1 - plan.optimizerHostShare; plan.offload.weights)
        timer.copy(Queue::ToHost, "Updated weights", madeOnDevice * timer.weightBytes(sums.regathered, Zero::Weights),
                   noLayer, gatheredAt);
    return std::move(timer).finish();
}

} // namespace shardscope
