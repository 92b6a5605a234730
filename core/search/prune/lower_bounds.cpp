#include "core/search/prune/lower_bounds.h"

#include "core/base/ranges.h"
#include "core/engine/layer_builder.h"
#include "core/engine/pass_timer.h"
#include "core/engine/stage_program.h"
#include "core/search/prune/least.h"

namespace shardscope {
namespace {

constexpr std::array timeFigures{
    &LayerBound::forwardSeconds, &LayerBound::backwardSeconds, &LayerBound::weightGradientSeconds,
    &LayerBound::computeSeconds, &LayerBound::transferSeconds, &LayerBound::activationCopySeconds,
    &LayerBound::lagSeconds};
constexpr std::array parameterFigures{&LayerProgram::stored, &LayerProgram::trained, &LayerProgram::regathered,
                                      &LayerProgram::muonFlops};
constexpr std::array byteFigures{&LayerProgram::keptBytes,     &LayerProgram::offloadableBytes,
                                 &LayerProgram::residentBytes, &LayerProgram::keptLogitBytes,
                                 &LayerProgram::workingBytes,  &LayerProgram::workingLogitBytes};

LayerBound boundOf(const TimedLayer& layer, const StageContext& stage, Backward backward, bool isBody)
{
    const LayerProgram& program = layer.program;
    const bool isWhole = backward == Backward::Whole;
    LayerBound bound{.forwardSeconds = toSeconds(layer.forward->length),
                     .backwardSeconds = toSeconds((isWhole ? layer.backward : layer.inputGradient)->length),
                     .weightGradientSeconds = isWhole ? 0 : toSeconds(layer.weightGradient->length),
                     .activationCopySeconds = 0,
                     .lagSeconds = stage.costs.seconds(
                         Idle{slowestDeviceLag(stage) * toSeconds(layer.forward->length + layer.backward->length)}),
                     .program = {}};
    // Those schedules run some backward passes whole, which may take less than the two halves.
    if (backward == Backward::Paired) {
        lower(bound.backwardSeconds, toSeconds(layer.backward->length));
        lower(bound.weightGradientSeconds, toSeconds(layer.backward->length) - bound.backwardSeconds);
    }
    for (const TimedOperations* pass : {layer.forward.get(), layer.backward.get()}) {
        const Duration compute = computeTime(pass->busy);
        bound.computeSeconds += toSeconds(compute - pass->hostGap - pass->overlapLost);
        bound.transferSeconds += toSeconds(pass->busy.total() - compute);
    }
    if (isBody && program.offloadableBytes > 0)
        bound.activationCopySeconds = stage.costs.seconds(HostCopy{program.offloadableBytes});
    for (const auto counts : parameterFigures)
        bound.program.*counts = program.*counts;
    bound.program.state = program.state;
    bound.program.outputBytes = program.outputBytes;
    for (const auto bytes : byteFigures)
        bound.program.*bytes = program.*bytes;
    return bound;
}

void lowerEach(LayerBound& bound, const LayerBound& other)
{
    for (const auto seconds : timeFigures)
        lower(bound.*seconds, other.*seconds);
    for (const auto bytes : byteFigures)
        lower(bound.program.*bytes, other.program.*bytes);
    for (const ParameterClass of : allOf<ParameterClass>()) {
        for (const auto counts : parameterFigures)
            lower((bound.program.*counts)[of], (other.program.*counts)[of]);
        for (const auto bytes : {&StateBytes::weights, &StateBytes::gradients, &StateBytes::optimizer})
            lower(bound.program.state[of].*bytes, other.program.state[of].*bytes);
    }
}

/// Every way that a layer may be run, depending on its neighbours.
std::vector<LayerContext> variantsOf(const LayerContext& usual, const LayerKinds::Entry& kind, const Plan& plan,
                                     bool modelHasDense)
{
    std::vector contexts{usual};
    const auto vary = [&contexts](auto LayerContext::* setting, auto value) {
        for (std::size_t index = contexts.size(); index-- > 0;) {
            contexts.push_back(contexts[index]);
            contexts.back().*setting = value;
        }
    };
    if (kind.isBody && plan.fullyRecomputed > 0)
        vary(&LayerContext::recompute, Recompute::Full);
    if (modelHasDense && usual.layout.tensorGroup.ranks > 1)
        vary(&LayerContext::inputIsSplit, true);
    if (alternatesSplit(kind.blocks.back()))
        vary(&LayerContext::needsWholeOutput, true);
    return contexts;
}

TrafficBound trafficOf(const StageContext& stage, const LayerProgram& layer, Trainability trainability,
                       const TrafficBound* alike)
{
    const auto timer = [&stage] { return PassTimer(stage, {PassKind::Backward}); };
    TrafficBound traffic;
    // A lower bound stands for both passes, and such a layer has only one.
    if (trainability == Trainability::Unvisited)
        return traffic;

    if (stage.plan.offload.weights)
        traffic.weightCopySeconds =
            toSeconds(timer().copy(Queue::FromHost, {}, timer().weightBytes(layer.stored, Zero::Weights), noLayer));

    if (alike != nullptr)
        return {alike->gatherSeconds, traffic.weightCopySeconds, alike->scatterSeconds, alike->reduceSeconds};
    if (stage.isSharded(Zero::Weights))
        traffic.gatherSeconds = toSeconds(timer().gatherWeights(layer.stored, noLayer));

    const Parameters& parameters = layer.trained;
    // Small layers share a bucket, and with it the latency.
    const bool fillsBucket =
        lastPassReduces(stage) && parameters.total() * stateBytesPerParameter(stage.scenario).gradients >=
                                      stage.scenario.stack.gradientBucketBytes;
    const double sharers = fillsBucket ? 1 : maxLayers;
    Parameters bucket = parameters;
    for (const ParameterClass of : allOf<ParameterClass>())
        bucket[of] *= sharers;
    if (stage.isSharded(Zero::Gradients))
        traffic.scatterSeconds = toSeconds(timer().reduceGradients(bucket, false, noLayer)) / sharers;
    if (lastPassReduces(stage))
        traffic.reduceSeconds = toSeconds(timer().reduceGradients(bucket, true, noLayer)) / sharers;
    return traffic;
}

/// Everything after the last pass but the wait for the slowest device.
double closingSeconds(const StageContext& stage, const LayerSums& trained)
{
    return toSeconds(timeUpdate(stage, trained).reach());
}

LayerSums trainedOf(const KindCounts& counts, std::span<const LayerBound> layers)
{
    LayerSums sums;
    for (std::size_t kind = 0; kind < counts.size(); ++kind)
        sums.addTrained(layers[kind].program, counts[kind]);
    return sums;
}

double lagSeconds(const ScheduleSummary& summary, const StageDemand& load, std::span<const LayerBound> layers)
{
    double seconds = 0;
    for (std::size_t kind = 0; kind < layers.size(); ++kind)
        seconds += summary.rounds * load.layers[kind] * layers[kind].lagSeconds;
    return seconds;
}

} // namespace

LayerBounds scaled(LayerBounds layers, double share)
{
    for (LayerBound& layer : layers) {
        for (const auto seconds : timeFigures)
            layer.*seconds *= share;
        for (const auto bytes : byteFigures)
            layer.program.*bytes *= share;
    }
    return layers;
}

StateBounds forAnyMicroBatch(StateBounds state, const Scenario& scenario)
{
    state.sendSeconds = 0;
    state.plan.freesGradients = scenario.stack.freesGradients && scenario.strategy.pp == 1;
    return state;
}

LayerBounds underAnySchedule(LayerBounds layers, const LayerKinds& kinds)
{
    double computeOverTransfers = 0;
    for (std::size_t kind = 0; kind < layers.size(); ++kind)
        computeOverTransfers += kinds.counts()[kind] * (layers[kind].computeSeconds - layers[kind].transferSeconds);
    const bool computesLonger = computeOverTransfers > 0;
    for (LayerBound& layer : layers) {
        // Only the forward pass is sure to lie on a micro-batch's way. The rest may be put off, as weight gradients
        // are.
        const double busySeconds = computesLonger ? layer.computeSeconds : layer.transferSeconds;
        lower(layer.forwardSeconds, busySeconds);
        layer.backwardSeconds = 0;
        layer.weightGradientSeconds = busySeconds - layer.forwardSeconds;
    }
    return layers;
}

void LowerBounds::placeStages()
{
    shardscope::placeStages(m_whole, m_scenario);
    m_plan.stages.clear();
    for (const StagePlan& stage : m_whole.stages) {
        if (std::ranges::none_of(m_plan.stages, [&](const StagePlan& known) { return known.isPlacedLike(stage); }))
            m_plan.stages.push_back(stage);
    }
}

std::vector<Layout> LowerBounds::layouts() const
{
    return mapped(m_plan.stages, &StagePlan::layout);
}

/// The least that a pair of passes takes of the two run one by one.
double LowerBounds::shareLeftByPairing(std::span<const TimedLayer* const> body)
{
    // With too many pairs to time: two streams cannot do more than twice the work of one.
    if (constexpr std::size_t mostPaired = 8; body.size() > mostPaired)
        return 0.5;
    double share = 1;
    for (const TimedLayer* forward : body) {
        for (const TimedLayer* backward : body) {
            if (const Duration apart = forward->forward->length + backward->backward->length; apart > Duration::zero())
                lower(share, toSeconds(m_cache.paired(*forward, *backward)->length) / toSeconds(apart));
        }
    }
    return share;
}

StageContext LowerBounds::stageContextOf(const StateBounds& state, std::size_t stage) const
{
    return {m_scenario, state.plan, state.plan.stages[stage], *state.costs[stage]};
}

LayerBounds LowerBounds::layerBounds(Backward backward)
{
    takeOptions(m_plan, m_scenario);
    const bool hasDense = anyBlock(m_scenario.model, &BlockTraits::splitsWidth);
    LayerBounds bounds;
    bounds.reserve(m_kinds.all().size());
    double share = 1;
    for (int stage = 0; stage < std::ssize(m_plan.stages); ++stage) {
        const StageContext setting{m_scenario, m_plan, m_plan.stages[stage],
                                   m_cache.costs(m_plan.stages[stage].layout)};
        std::vector<const TimedLayer*> body;
        for (std::size_t index = 0; index < m_kinds.all().size(); ++index) {
            const LayerKinds::Entry& kind = m_kinds.all()[index];
            LayerContext usual = contextOf(m_plan, stage, kind.blocks, kind.isLayer, kind.trainability);
            usual.splitsBackward = backward != Backward::Whole;
            usual.holdsEmbedding = true;
            for (const LayerContext& context : variantsOf(usual, kind, m_plan, hasDense)) {
                const TimedLayer& layer = m_cache.layer(kind.blocks, context);
                if (kind.isBody && backward == Backward::Paired)
                    body.push_back(&layer);
                const LayerBound bound = boundOf(layer, setting, backward, kind.isBody);
                if (bounds.size() == index)
                    bounds.push_back(bound);
                lowerEach(bounds[index], bound);
            }
        }
        lower(share, shareLeftByPairing(body));
    }
    for (std::size_t kind = 0; kind < bounds.size(); ++kind)
        bounds[kind].pairedShare = m_kinds.all()[kind].isBody ? share : 1;
    return bounds;
}

StateBounds LowerBounds::stateBounds(std::span<const LayerBound> layers, const StateBounds* alike)
{
    const LayerSums trained = trainedOf(m_kinds.counts(), layers);
    takeOptions(m_plan, m_scenario);
    StateBounds state{.plan = m_plan,
                      .costs = {},
                      .traffic = std::vector(layers.size(), TrafficBound{unknown, unknown, unknown, unknown}),
                      .overlapSlowdown = unknown,
                      .sendSeconds = unknown,
                      .passStartSeconds = 0,
                      .meanUpdateSeconds = unknown};

    for (const NodeGroup& group : m_scenario.cluster.groups)
        state.mostHostBytes = std::max(state.mostHostBytes, hostBytesEach(group) * (1 + 1e-9));
    double sentBytes = unknown;
    for (const LayerBound& layer : layers)
        lower(sentBytes, layer.program.outputBytes);
    const Strategy& strategy = m_scenario.strategy;
    for (const StagePlan& placement : state.plan.stages) {
        state.costs.push_back(&m_cache.costs(placement.layout));
        const StageContext stage = stageContextOf(state, state.costs.size() - 1);
        for (std::size_t kind = 0; kind < layers.size(); ++kind) {
            const TrafficBound traffic = trafficOf(stage, layers[kind].program, m_kinds.all()[kind].trainability,
                                                   alike != nullptr ? &alike->traffic[kind] : nullptr);
            for (const auto seconds : {&TrafficBound::gatherSeconds, &TrafficBound::weightCopySeconds,
                                       &TrafficBound::scatterSeconds, &TrafficBound::reduceSeconds})
                lower(state.traffic[kind].*seconds, traffic.*seconds);
        }
        lower(state.overlapSlowdown, stage.costs.overlapSlowdown());
        // Stages that fill a domain cannot share one, unless their ranks are dealt out in another order.
        const NodeGroup& nodes = m_scenario.cluster.groups[placement.layout.nodeGroup];
        for (int tier = 0; tier <= nodes.lastTier(); ++tier) {
            if (devicesPerStage(strategy) < nodes.devicesIn(tier) || tier == nodes.lastTier() ||
                !hasUsualAxisOrder(strategy))
                lower(state.sendSeconds, toSeconds(sendOf(stage, stage, sentBytes, tier).time));
        }
        state.passStartSeconds = stage.costs.seconds(Idle{m_plan.passStartSeconds});
        // A part of the model takes at least its share of the time that all of it would.
        lower(state.meanUpdateSeconds, closingSeconds(stage, trained) / strategy.pp);
    }
    for (std::size_t kind = 0; kind < layers.size(); ++kind) {
        const StageContext stage = stageContextOf(state, 0);
        state.traffic[kind].fetchedWeightBytes = fetchedWeightBytes(stage, layers[kind].program.state);
        state.traffic[kind].unscatteredGradientBytes = unscatteredGradientBytes(stage, layers[kind].program.state);
    }
    // Paths do not say which of their sends carry gradients, and those stop short of unvisited layers.
    if (std::ranges::any_of(m_kinds.all(), [](const LayerKinds::Entry& kind) {
            return kind.isLayer && kind.trainability == Trainability::Unvisited;
        }))
        state.sendSeconds = 0;
    return state;
}

double LowerBounds::updateSeconds(const ScheduleSummary& summary, std::span<const LayerBound> layers,
                                  const StateBounds& state) const
{
    if (summary.isAverage)
        return state.meanUpdateSeconds + lagSeconds(summary, summary.loads.front(), layers);
    double seconds = 0;
    for (const StageDemand& load : summary.loads) {
        double least = unknown;
        for (std::size_t stage = 0; stage < state.costs.size(); ++stage)
            lower(least, closingSeconds(stageContextOf(state, stage), trainedOf(load.layers, layers)));
        seconds = std::max(seconds, least + lagSeconds(summary, load, layers));
    }
    if (!summary.isMirrored)
        return seconds;
    return seconds + toSeconds(timeSharedReduction(stageContextOf(state, 0),
                                                   trainedOf(summary.loads.front().layers, layers).trained)
                                   .reach());
}

} // namespace shardscope
