#include "core/search/prune/lower_bounds.h"

#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/engine/layer_builder.h"
#include "core/engine/pass_timer.h"
#include "core/engine/stage_program.h"
#include "core/settings/settings.h"

namespace shardscope {
namespace {

constexpr double unknown = std::numeric_limits<double>::infinity();

constexpr std::array timeFigures{
    &LayerBound::forwardSeconds, &LayerBound::backwardSeconds, &LayerBound::weightGradientSeconds,
    &LayerBound::computeSeconds, &LayerBound::transferSeconds, &LayerBound::activationCopySeconds,
    &LayerBound::lagSeconds};
constexpr std::array parameterFigures{&LayerProgram::stored, &LayerProgram::trained, &LayerProgram::regathered,
                                      &LayerProgram::muonFlops};
constexpr std::array byteFigures{&LayerProgram::keptBytes,     &LayerProgram::offloadableBytes,
                                 &LayerProgram::residentBytes, &LayerProgram::keptLogitBytes,
                                 &LayerProgram::workingBytes,  &LayerProgram::workingLogitBytes};

void lower(double& figure, double value)
{
    figure = std::min(figure, value);
}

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

void lower(LayerBound& bound, const LayerBound& other)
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

/// Of memory that a layer needs only for a while.
struct LayerNeed {
    double mostBytes = 0;
    double leastBodyBytes = unknown;

    void add(double bytes, bool isBody)
    {
        mostBytes = std::max(mostBytes, bytes);
        lower(leastBodyBytes, isBody ? bytes : unknown);
    }
};

/// What each stream of a device is busy for in some passes. They take at least as long as any one of these.
struct StreamSeconds {
    double layers = 0;
    double gathers = 0;
    double weightCopies = 0;
    double activationCopies = 0;
};

/// Prices paths under one choice of memory options.
class ChainPricer {
public:
    ChainPricer(const LayerKinds& kinds, std::span<const LayerBound> layers, const StateBounds& state)
        : m_layers(layers), m_state(state), m_offloads(state.plan.offload.activations)
    {
        for (std::size_t kind = 0; kind < layers.size(); ++kind) {
            if (!kinds.all()[kind].isBody)
                continue;
            lower(m_fetch, state.traffic[kind].gatherSeconds + state.traffic[kind].weightCopySeconds);
            lower(m_gather, state.traffic[kind].gatherSeconds);
            lower(m_weightCopy, state.traffic[kind].weightCopySeconds);
            lower(m_weightGradient, layers[kind].weightGradientSeconds);
            lower(m_pairedShare, layers[kind].pairedShare);
            lower(m_copy, copySeconds(kind));
            lower(m_forward, layers[kind].forwardSeconds);
            lower(m_backward, layers[kind].backwardSeconds);
        }
        if (m_fetch == unknown)
            m_fetch = m_gather = m_weightCopy = m_copy = m_forward = m_backward = m_weightGradient = 0;
    }

    double secondsOf(const DependencyChain& path, Backward backward) const
    {
        return path.sends * m_state.sendSeconds +
               (path.forward.passes + path.backward.passes + path.pairs.passes) * m_state.passStartSeconds +
               (path.forward.passes > 0 ? unpairedSeconds(path, backward) : 0) +
               (path.pairs.passes > 0 ? pairedSeconds(path.pairs) : 0);
    }

    /// How far the sum of the gradients reaches past the last pass, which has the layers of `chain`.
    double tailSeconds(std::span<const int> chain, bool overlapsReduction) const
    {
        if (chain.empty())
            return 0;
        double sums = 0;
        double mostOfPass = m_state.passStartSeconds + m_fetch + m_copy + m_backward;
        for (const int kind : chain) {
            const TrafficBound& traffic = m_state.traffic[kind];
            sums += traffic.reduceSeconds;
            mostOfPass += m_layers[kind].backwardSeconds + m_layers[kind].weightGradientSeconds +
                          traffic.gatherSeconds + traffic.weightCopySeconds + copySeconds(kind);
        }
        // A pass that waits for its sums may hide copies behind them.
        const bool hidesCopies = !overlapsReduction && m_state.plan.offload.any();
        return std::max(hidesCopies ? 0 : m_state.traffic[chain.front()].reduceSeconds, sums - mostOfPass);
    }

    double dataQueueSeconds(const StageDemand& load, double rounds) const
    {
        double seconds = 0;
        for (std::size_t kind = 0; kind < m_layers.size(); ++kind) {
            const TrafficBound& traffic = m_state.traffic[kind];
            seconds += load.layers[kind] * rounds * (2 * traffic.gatherSeconds + traffic.scatterSeconds) +
                       load.layers[kind] * std::max(0.0, traffic.reduceSeconds - traffic.scatterSeconds);
        }
        return seconds;
    }

private:
    double copySeconds(std::size_t kind) const { return m_offloads ? m_layers[kind].activationCopySeconds : 0; }

    double unpairedSeconds(const DependencyChain& path, Backward backward) const
    {
        const StreamSeconds ahead = streamsOf(path.forward.layers, &LayerBound::forwardSeconds);
        StreamSeconds back = streamsOf(path.backward.layers, &LayerBound::backwardSeconds);
        double weights = streamsOf(path.weightGradient.layers, &LayerBound::weightGradientSeconds).layers;
        // In a whole backward pass, the weight gradients run beside the traffic too.
        back.layers += backward == Backward::Paired ? std::exchange(weights, 0) : 0;
        // While a gather runs, compute is either slowed or waiting.
        const double slowdown = m_state.overlapSlowdown;
        const double fetch = (1 - slowdown) * m_fetch;
        // Nothing hides the first layer's fetch, the last layer's offload, or the last layer behind its own fetch.
        const double forwards = path.forward.innerPasses;
        const double backwards = path.backward.innerPasses;
        return weights +
               std::max({ahead.layers + slowdown * ahead.gathers + forwards * (fetch + m_copy),
                         std::max(ahead.gathers, ahead.weightCopies) + forwards * (m_forward + m_copy),
                         ahead.activationCopies + forwards * (m_fetch + m_forward)}) +
               std::max({back.layers + slowdown * back.gathers + backwards * fetch,
                         back.layers + backwards * std::max(m_fetch, m_weightCopy + m_copy),
                         std::max(back.gathers, back.weightCopies + back.activationCopies) + backwards * m_backward});
    }

    double pairedSeconds(const PairCounts& pairs) const
    {
        const StreamSeconds ahead =
            streamsOf(pairs.forward, [](const LayerBound& layer) { return layer.pairedShare * layer.forwardSeconds; });
        const StreamSeconds back = streamsOf(pairs.backward, [](const LayerBound& layer) {
            return layer.pairedShare * (layer.backwardSeconds + layer.weightGradientSeconds);
        });
        const double layers = ahead.layers + back.layers;
        const double gathers = ahead.gathers + back.gathers;
        const double slowdown = m_state.overlapSlowdown;
        // The first two layers wait for the weights of both, and for the activations of the one that goes backward.
        const double fetches = m_fetch + std::max(m_gather, m_weightCopy);
        const double opening = std::max(fetches, 2 * m_weightCopy + m_copy);
        const double onePair = m_pairedShare * (m_forward + m_backward + m_weightGradient);
        const double inward = std::max(gathers, ahead.weightCopies + back.weightCopies + back.activationCopies);
        return std::max(ahead.activationCopies + pairs.innerPasses * (opening + onePair),
                        pairs.endingForward * m_copy +
                            std::max({layers + slowdown * gathers + pairs.innerPasses * (1 - slowdown) * fetches,
                                      layers + pairs.innerPasses * opening, inward + pairs.endingInPair * onePair}));
    }

    template <class SecondsOfLayer>
    StreamSeconds streamsOf(const KindCounts& counts, SecondsOfLayer secondsOfLayer) const
    {
        StreamSeconds sum;
        for (std::size_t kind = 0; kind < m_layers.size(); ++kind) {
            const double count = counts[kind];
            sum.layers += count * std::invoke(secondsOfLayer, m_layers[kind]);
            sum.gathers += count * m_state.traffic[kind].gatherSeconds;
            sum.weightCopies += count * m_state.traffic[kind].weightCopySeconds;
            sum.activationCopies += count * copySeconds(kind);
        }
        return sum;
    }

    std::span<const LayerBound> m_layers;
    const StateBounds& m_state;
    bool m_offloads;

    // The least that a body layer takes.
    double m_fetch = unknown;
    double m_gather = unknown;
    double m_weightCopy = unknown;
    double m_copy = unknown;
    double m_forward = unknown;
    double m_backward = unknown;
    double m_weightGradient = unknown;
    double m_pairedShare = 1;
};

} // namespace

bool boundsHoldFor(const Scenario& scenario)
{
    static const std::vector<const Setting*> unbounded = settingsWith(Use::Unbounded);
    return scenario.workload.mode != Mode::Inference && !hasTables(scenario.model) &&
           unvettedSettingsIn(scenario).empty() && std::ranges::none_of(unbounded, [&](const Setting* setting) {
               return setting->valueIn(scenario) != setting->defaultValue();
           });
}

bool boundsHoldFor(Stack stack)
{
    static const std::vector<std::string_view> known = wordsOf(
        "flat_rates products_only flash_attention attention_kernel fused_norms fused_elementwise fused_loss "
        "fused_accumulation selective_recomputes_elementwise selective_recomputes_products vocabulary_multiple "
        "host_s_per_kernel host_s_per_expert host_s_per_pass host_s_per_step replays_decoding "
        "overlap_gradient_reduction overlap_zero3_reduction overlap_weight_gather overlap_tensor_backward "
        "pipeline_tensor_traffic overlap_sends overlap_interleaved_sends scatter_sends pipeline_keeps_weights "
        "gradient_bucket_bytes prefetch_layers one_queue barrier_between_passes master_weights fp32_gradients "
        "optimizer_copies_gradients casts_on_gather keeps_gathered_inputs gathers_logits logit_copies reserve_bytes "
        "group_buffer_bytes allocator_overhead balances_stages copies_kv_heads needs_whole_rounds uneven_shards "
        "fractional_shards loss_chunks fused_routing fused_optimizer tf32 dequantize_bytes syncs_every_micro_batch "
        "has_deepep pipeline_shards_optimizer frees_gradients offloads_gradients keeps_elementwise_outputs "
        "casts_activation_input fused_logit_copies working_copies host_s_per_routing holds_frozen_inputs "
        "fsdp_copy_bytes amax_bytes");
    Stack usual;
    return std::ranges::equal(fieldsOf(stack), fieldsOf(usual), [](const Field& field, const Field& plain) {
        return field.binding.text != nullptr || hasItem(known, field.key) || field.binding.get() == plain.binding.get();
    });
}

bool pricesScale(const Scenario& scenario)
{
    // Flat rates have no launch time to outweigh the rounding of a tiny operation.
    return scenario.model.profiles.empty() && !scenario.stack.flatRates;
}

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
                lower(bounds[index], bound);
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

const StageMemory& LowerBounds::stateHeldBy(const KindCounts& counts, std::span<const LayerBound> layers,
                                            const StateBounds& state) const
{
    if (const auto* known = firstWhere(state.knownState, [&](const auto& entry) { return entry.first == counts; }))
        return known->second;
    Footprint footprint;
    for (std::size_t kind = 0; kind < layers.size(); ++kind)
        footprint.addState(layers[kind].program.state, counts[kind]);
    return state.knownState.emplace_back(counts, stateOf(stageContextOf(state, 0), footprint)).second;
}

double LowerBounds::memoryBytes(const ScheduleSummary& summary, std::span<const LayerBound> layers,
                                const StateBounds& state, double enoughBytes) const
{
    const StageContext stage = stageContextOf(state, 0);
    double peakBytes = 0;
    Footprint footprint;
    for (const StageDemand& load : summary.loads) {
        Stored held;
        footprint.workingLogitBytes = footprint.reusableLogitBytes = 0;
        LayerNeed working;
        LayerNeed offloaded;
        LayerNeed fetched;
        LayerNeed gradients;
        for (std::size_t kind = 0; kind < layers.size(); ++kind) {
            if (load.layers[kind] == 0)
                continue;
            const LayerProgram& program = layers[kind].program;
            const bool isBody = m_kinds.all()[kind].isBody;
            const Stored stored = storedBy(program, isBody && state.plan.offload.activations);
            held.add(stored, load.held[kind]);
            footprint.workingLogitBytes += load.layers[kind] * program.workingLogitBytes;
            footprint.reusableLogitBytes += load.isOneChunk ? load.layers[kind] * program.keptLogitBytes : 0;
            working.add(program.workingBytes, isBody);
            offloaded.add(stored.offloadedBytes, isBody);
            fetched.add(state.traffic[kind].fetchedWeightBytes, isBody);
            gradients.add(state.traffic[kind].unscatteredGradientBytes, isBody);
        }
        const auto bytesOf = [&](const LayerNeed& need, double neighbours) {
            return std::max(
                summary.isAverage ? 0 : need.mostBytes,
                need.leastBodyBytes == unknown ? 0 : std::min(neighbours, load.longestChunk) * need.leastBodyBytes);
        };
        footprint.workingBytes = bytesOf(working, 1);
        footprint.awaitingOffloadBytes = bytesOf(offloaded, layersAwaitingOffload);
        footprint.fetchedWeightBytes = bytesOf(fetched, 1 + m_scenario.stack.prefetchLayers);
        footprint.layerGradientBytes = bytesOf(gradients, 1);
        footprint.chunkGradientBytes = bytesOf(gradients, maxLayers);
        const StageMemory& lasting = stateHeldBy(load.layers, layers, state);
        if (lasting.hostBytes + held.offloadedBytes > state.mostHostBytes)
            return unknown;
        peakBytes = std::max(peakBytes, atMostActivations(stage, footprint, held, lasting.device).total());
        if (state.plan.freesGradients)
            peakBytes = std::max(peakBytes, lasting.device.total());
        if (peakBytes >= enoughBytes)
            break;
    }
    return peakBytes;
}

double LowerBounds::passSeconds(const ScheduleSummary& summary, std::span<const LayerBound> layers,
                                const StateBounds& state, double enoughSeconds) const
{
    const ChainPricer pricer(m_kinds, layers, state);
    const double tail = pricer.tailSeconds(summary.lastChunk, stageContextOf(state, 0).overlapsReduction());
    double seconds = 0;
    for (const DependencyChain& path : summary.paths) {
        seconds = std::max(seconds, pricer.secondsOf(path, summary.backward) + (path.endsWithLastPass ? tail : 0));
        if (seconds >= enoughSeconds)
            return seconds;
    }
    for (const StageDemand& load : summary.loads)
        seconds = std::max(seconds, pricer.dataQueueSeconds(load, summary.rounds));
    return seconds;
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
