#include "core/search/prune/floor.h"

#include "core/engine/layer_builder.h"
#include "core/engine/pass_timer.h"
#include "core/engine/stage_program.h"

namespace shardscope {
namespace {

constexpr double unknown = std::numeric_limits<double>::infinity();

void lower(double& figure, double value)
{
    figure = std::min(figure, value);
}

LayerFloor floorOf(const TimedLayer& layer, const StageSetting& stage, Backward backward, bool isBody)
{
    const LayerProgram& program = layer.program;
    const bool isWhole = backward == Backward::Whole;
    LayerFloor floor{.forwardSeconds = toSeconds(layer.forward->length),
                     .backwardSeconds = toSeconds((isWhole ? layer.backward : layer.inputGradient)->length),
                     .weightGradientSeconds = isWhole ? 0 : toSeconds(layer.weightGradient->length),
                     .activationCopySeconds = 0,
                     .lagSeconds = stage.costs.seconds(
                         Idle{slowestDeviceLag(stage) * toSeconds(layer.forward->length + layer.backward->length)}),
                     .program = {}};
    if (isBody && program.keptBytes > 0)
        floor.activationCopySeconds = stage.costs.seconds(HostCopy{program.keptBytes});
    floor.program.parameters = program.parameters;
    floor.program.trained = program.trained;
    floor.program.state = program.state;
    floor.program.outputBytes = program.outputBytes;
    for (const auto bytes : {&LayerProgram::keptBytes, &LayerProgram::keptLogitBytes, &LayerProgram::workingBytes,
                             &LayerProgram::workingLogitBytes})
        floor.program.*bytes = program.*bytes;
    return floor;
}

void lower(LayerFloor& floor, const LayerFloor& other)
{
    for (const auto seconds :
         {&LayerFloor::forwardSeconds, &LayerFloor::backwardSeconds, &LayerFloor::weightGradientSeconds,
          &LayerFloor::activationCopySeconds, &LayerFloor::lagSeconds})
        lower(floor.*seconds, other.*seconds);
    for (const auto bytes : {&LayerProgram::keptBytes, &LayerProgram::keptLogitBytes, &LayerProgram::workingBytes,
                             &LayerProgram::workingLogitBytes})
        lower(floor.program.*bytes, other.program.*bytes);
    for (const ParameterClass of : allOf<ParameterClass>()) {
        lower(floor.program.parameters[of], other.program.parameters[of]);
        lower(floor.program.trained[of], other.program.trained[of]);
        for (const auto bytes : {&StateBytes::weights, &StateBytes::gradients, &StateBytes::optimizer})
            lower(floor.program.state[of].*bytes, other.program.state[of].*bytes);
    }
}

/// Every way that a layer may be run, depending on its neighbours.
std::vector<LayerContext> variantsOf(const LayerContext& usual, const LayerKinds::Kind& kind, const Plan& plan,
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

TrafficFloor trafficOf(const StageSetting& stage, const LayerProgram& layer, Learning learning)
{
    const auto timer = [&stage] { return PassTimer(stage, PassKind::Backward); };
    TrafficFloor traffic;
    // A floor stands for both passes, and such a layer has only one.
    if (learning == Learning::Unvisited)
        return traffic;
    if (stage.isSharded(Zero::Weights))
        traffic.gatherSeconds = toSeconds(timer().gatherWeights(layer.parameters, noLayer));
    if (stage.plan.offload.weights)
        traffic.weightCopySeconds =
            toSeconds(timer().copy(Queue::FromHost, {}, timer().weightBytes(layer.parameters, Zero::Weights), noLayer));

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
        traffic.scatterSeconds = toSeconds(timer().sumGradients(bucket, false, noLayer)) / sharers;
    if (lastPassReduces(stage))
        traffic.sumSeconds = toSeconds(timer().sumGradients(bucket, true, noLayer)) / sharers;
    return traffic;
}

/// Everything after the last pass but the wait for the slowest device.
double closingSeconds(const StageSetting& stage, const Parameters& trained)
{
    return toSeconds(timeUpdate(stage, {.parameters = {}, .trained = trained}).reach());
}

Parameters trainedOf(const KindCounts& counts, std::span<const LayerFloor> layers)
{
    Parameters parameters;
    for (std::size_t kind = 0; kind < counts.size(); ++kind) {
        for (const ParameterClass of : allOf<ParameterClass>())
            parameters[of] += counts[kind] * layers[kind].program.trained[of];
    }
    return parameters;
}

double lagSeconds(const Outline& outline, const Load& load, std::span<const LayerFloor> layers)
{
    double seconds = 0;
    for (std::size_t kind = 0; kind < layers.size(); ++kind)
        seconds += outline.rounds * load.layers[kind] * layers[kind].lagSeconds;
    return seconds;
}

/// What each stream of a device is busy for in some passes. They take at least as long as any one of these.
struct StreamSeconds {
    double layers = 0;
    double gathers = 0;
    double weightCopies = 0;
    double activationCopies = 0;
};

/// Prices paths under one choice of savers.
class PathPricer {
public:
    PathPricer(const LayerKinds& kinds, std::span<const LayerFloor> layers, const StateFloors& state)
        : m_layers(layers), m_state(state), m_offloads(state.plan.offload.activations)
    {
        for (std::size_t kind = 0; kind < layers.size(); ++kind) {
            if (!kinds.all()[kind].isBody)
                continue;
            lower(m_fetch, state.traffic[kind].gatherSeconds + state.traffic[kind].weightCopySeconds);
            lower(m_copy, copySeconds(kind));
            lower(m_forward, layers[kind].forwardSeconds);
            lower(m_backward, layers[kind].backwardSeconds);
        }
        if (m_fetch == unknown)
            m_fetch = m_copy = m_forward = m_backward = 0;
    }

    double secondsOf(const Path& path, Backward backward) const
    {
        const StreamSeconds ahead = streamsOf(path.forward, &LayerFloor::forwardSeconds);
        const StreamSeconds back = streamsOf(path.backward, &LayerFloor::backwardSeconds);
        const double weights = streamsOf(path.weightGradient, &LayerFloor::weightGradientSeconds).layers;
        const double sends = path.sends * m_state.sendSeconds;
        // While a gather runs, compute is either slowed or waiting.
        const double slowdown = m_state.overlapSlowdown;
        const double fetch = (1 - slowdown) * m_fetch;
        if (backward == Backward::Paired) {
            const double layers = ahead.layers + back.layers + weights;
            const double opening = std::max(path.forward.innerPasses, path.backward.innerPasses) * fetch;
            return sends + std::max(path.forward.passes, path.backward.passes) * m_state.passStartSeconds +
                   std::max({layers + opening + slowdown * (ahead.gathers + back.gathers),
                             layers + path.backward.innerPasses * m_copy, ahead.activationCopies,
                             ahead.gathers + back.gathers,
                             ahead.weightCopies + back.weightCopies + back.activationCopies});
        }
        // Nothing hides the first layer's fetch, the last layer's offload, or the last layer behind its own fetch.
        const double forwards = path.forward.innerPasses;
        const double backwards = path.backward.innerPasses;
        return sends + (path.forward.passes + path.backward.passes) * m_state.passStartSeconds + weights +
               std::max({ahead.layers + slowdown * ahead.gathers + forwards * (fetch + m_copy),
                         std::max(ahead.gathers, ahead.weightCopies) + forwards * (m_forward + m_copy),
                         ahead.activationCopies + forwards * (m_fetch + m_forward)}) +
               std::max({back.layers + slowdown * back.gathers + backwards * fetch,
                         back.layers + backwards * std::max(m_fetch, m_copy),
                         std::max(back.gathers, back.weightCopies + back.activationCopies) + backwards * m_backward});
    }

    /// How far the sum of the gradients reaches past the last pass, which has the layers of `chain`.
    double tailSeconds(std::span<const int> chain, bool overlapsSum) const
    {
        if (chain.empty())
            return 0;
        double sums = 0;
        double mostOfPass = m_state.passStartSeconds + m_fetch + m_copy + m_backward;
        for (const int kind : chain) {
            const TrafficFloor& traffic = m_state.traffic[kind];
            sums += traffic.sumSeconds;
            mostOfPass += m_layers[kind].backwardSeconds + m_layers[kind].weightGradientSeconds +
                          traffic.gatherSeconds + traffic.weightCopySeconds + copySeconds(kind);
        }
        // A pass that waits for its sums may hide copies behind them.
        const bool hidesCopies = !overlapsSum && m_state.plan.offload.any();
        return std::max(hidesCopies ? 0 : m_state.traffic[chain.front()].sumSeconds, sums - mostOfPass);
    }

    double dataQueueSeconds(const Load& load, double rounds) const
    {
        double seconds = 0;
        for (std::size_t kind = 0; kind < m_layers.size(); ++kind) {
            const TrafficFloor& traffic = m_state.traffic[kind];
            seconds += load.layers[kind] * rounds * (2 * traffic.gatherSeconds + traffic.scatterSeconds) +
                       load.layers[kind] * std::max(0.0, traffic.sumSeconds - traffic.scatterSeconds);
        }
        return seconds;
    }

private:
    double copySeconds(std::size_t kind) const { return m_offloads ? m_layers[kind].activationCopySeconds : 0; }

    StreamSeconds streamsOf(const PassCounts& counts, double LayerFloor::* pass) const
    {
        StreamSeconds sum;
        for (std::size_t kind = 0; kind < m_layers.size(); ++kind) {
            const double count = counts.layers[kind];
            sum.layers += count * m_layers[kind].*pass;
            sum.gathers += count * m_state.traffic[kind].gatherSeconds;
            sum.weightCopies += count * m_state.traffic[kind].weightCopySeconds;
            sum.activationCopies += count * copySeconds(kind);
        }
        return sum;
    }

    std::span<const LayerFloor> m_layers;
    const StateFloors& m_state;
    bool m_offloads;

    // The least that a body layer takes.
    double m_fetch = unknown;
    double m_copy = unknown;
    double m_forward = unknown;
    double m_backward = unknown;
};

} // namespace

bool floorsHoldFor(const Scenario& scenario)
{
    return scenario.workload.mode != Mode::Inference && !hasTables(scenario.model) &&
           !scenario.stack.hasForeignTraffic();
}

LayerFloors leastOf(std::span<const LayerFloors> choices)
{
    LayerFloors least = choices.front();
    for (const LayerFloors& layers : choices.subspan(1)) {
        for (std::size_t kind = 0; kind < least.size(); ++kind)
            lower(least[kind], layers[kind]);
    }
    return least;
}

void Floors::placeStages()
{
    shardscope::placeStages(m_whole, m_scenario);
    m_plan.stages.clear();
    for (const StagePlan& stage : m_whole.stages) {
        if (std::ranges::none_of(m_plan.stages, [&](const StagePlan& known) { return known.isPlacedLike(stage); }))
            m_plan.stages.push_back(stage);
    }
}

/// The least that a whole backward pass, or a pair of passes, takes of its parts run one by one.
double Floors::shareLeftByPairing(std::span<const TimedLayer* const> layers, std::span<const TimedLayer* const> body)
{
    double share = 1;
    const auto compare = [&share](Duration together, Duration apart) {
        lower(share, apart > Duration::zero() ? toSeconds(together) / toSeconds(apart) : 1);
    };
    const auto halves = [](const TimedLayer* layer) {
        return layer->inputGradient->length + layer->weightGradient->length;
    };
    for (const TimedLayer* layer : layers)
        compare(layer->backward->length, halves(layer));
    // With too many pairs to time: two streams cannot do more than twice the work of one.
    if (constexpr std::size_t mostPaired = 8; body.size() > mostPaired)
        return share / 2;
    for (const TimedLayer* forward : body) {
        for (const TimedLayer* backward : body)
            compare(m_cache.paired(*forward, *backward)->length, forward->forward->length + halves(backward));
    }
    return share;
}

StageSetting Floors::settingOf(const StateFloors& state, std::size_t stage) const
{
    return {m_scenario, state.plan, state.plan.stages[stage], *state.costs[stage]};
}

LayerFloors Floors::layerFloors(Backward backward)
{
    takeOptions(m_plan, m_scenario);
    const bool hasDense = findBlock<Dense>(m_scenario.model) != nullptr;
    LayerFloors floors;
    floors.reserve(m_kinds.all().size());
    double share = 1;
    for (int stage = 0; stage < std::ssize(m_plan.stages); ++stage) {
        const StageSetting setting{m_scenario, m_plan, m_plan.stages[stage],
                                   m_cache.costs(m_plan.stages[stage].layout)};
        std::vector<const TimedLayer*> layers;
        std::vector<const TimedLayer*> body;
        for (std::size_t index = 0; index < m_kinds.all().size(); ++index) {
            const LayerKinds::Kind& kind = m_kinds.all()[index];
            LayerContext usual = contextOf(m_plan, stage, kind.blocks, kind.isLayer, kind.learning);
            usual.splitsBackward = backward != Backward::Whole;
            usual.holdsEmbedding = true;
            for (const LayerContext& context : variantsOf(usual, kind, m_plan, hasDense)) {
                layers.push_back(&m_cache.layer(kind.blocks, context));
                if (kind.isBody)
                    body.push_back(layers.back());
                const LayerFloor floor = floorOf(*layers.back(), setting, backward, kind.isBody);
                if (floors.size() == index)
                    floors.push_back(floor);
                lower(floors[index], floor);
            }
        }
        lower(share, backward == Backward::Paired ? shareLeftByPairing(layers, body) : 1);
    }
    for (LayerFloor& floor : floors) {
        for (const auto seconds :
             {&LayerFloor::forwardSeconds, &LayerFloor::backwardSeconds, &LayerFloor::weightGradientSeconds})
            floor.*seconds *= share;
    }
    return floors;
}

StateFloors Floors::stateFloors(std::span<const LayerFloor> layers)
{
    takeOptions(m_plan, m_scenario);
    StateFloors state{.plan = m_plan,
                      .costs = {},
                      .traffic = std::vector(layers.size(), TrafficFloor{unknown, unknown, unknown, unknown}),
                      .overlapSlowdown = unknown,
                      .sendSeconds = unknown,
                      .passStartSeconds = 0,
                      .meanUpdateSeconds = unknown};
    Parameters all;
    for (const int kind : m_kinds.chain())
        all += layers[kind].program.trained;
    double sentBytes = unknown;
    for (const LayerFloor& layer : layers)
        lower(sentBytes, layer.program.outputBytes);
    const Strategy& strategy = m_scenario.strategy;
    for (const StagePlan& placement : state.plan.stages) {
        state.costs.push_back(&m_cache.costs(placement.layout));
        const StageSetting stage = settingOf(state, state.costs.size() - 1);
        for (std::size_t kind = 0; kind < layers.size(); ++kind) {
            const TrafficFloor traffic = trafficOf(stage, layers[kind].program, m_kinds.all()[kind].learning);
            for (const auto seconds : {&TrafficFloor::gatherSeconds, &TrafficFloor::weightCopySeconds,
                                       &TrafficFloor::scatterSeconds, &TrafficFloor::sumSeconds})
                lower(state.traffic[kind].*seconds, traffic.*seconds);
        }
        lower(state.overlapSlowdown, stage.costs.overlapSlowdown());
        lower(state.sendSeconds, toSeconds(sendOf(stage, stage, sentBytes, true).time));
        if (devicesPerStage(strategy) < m_scenario.cluster.groups[placement.layout.nodeGroup].devicesPerNode)
            lower(state.sendSeconds, toSeconds(sendOf(stage, stage, sentBytes, false).time));
        state.passStartSeconds = strategy.pp > 1 ? stage.costs.seconds(Idle{m_scenario.stack.hostSecondsPerPass}) : 0;
        // A part of the model takes at least its share of the time that all of it would.
        lower(state.meanUpdateSeconds, closingSeconds(stage, all) / strategy.pp);
    }
    // Paths do not say which of their sends carry gradients, and those stop short of unvisited layers.
    if (std::ranges::any_of(m_kinds.all(), [](const LayerKinds::Kind& kind) {
            return kind.isLayer && kind.learning == Learning::Unvisited;
        }))
        state.sendSeconds = 0;
    return state;
}

double Floors::memoryBytes(const Outline& outline, std::span<const LayerFloor> layers, const StateFloors& state) const
{
    const StageSetting stage = settingOf(state, 0);
    double mostHostBytes = 0;
    for (const NodeGroup& group : m_scenario.cluster.groups)
        mostHostBytes = std::max(mostHostBytes, hostBytesEach(group) * (1 + 1e-9));
    double peakBytes = 0;
    for (const Load& load : outline.loads) {
        Footprint footprint;
        Stored held;
        Footprint leastBody{{}, 0, 0, unknown, unknown, unknown, unknown, 0, 0};
        for (std::size_t kind = 0; kind < layers.size(); ++kind) {
            if (load.layers[kind] == 0)
                continue;
            const LayerProgram& program = layers[kind].program;
            const bool isBody = m_kinds.all()[kind].isBody;
            const Stored stored = storedBy(stage, program, isBody);
            held.add(stored, load.held[kind]);
            footprint.addState(program.state, load.layers[kind]);
            footprint.workingLogitBytes += load.layers[kind] * program.workingLogitBytes;
            footprint.reusableLogitBytes += load.isOneChunk ? load.layers[kind] * program.keptLogitBytes : 0;
            const auto weigh = [&](double Footprint::* part, double bytes) {
                footprint.*part = std::max(footprint.*part, outline.isAverage ? 0 : bytes);
                leastBody.*part = std::min(leastBody.*part, isBody ? bytes : unknown);
            };
            weigh(&Footprint::workingBytes, program.workingBytes);
            weigh(&Footprint::awaitingOffloadBytes, stored.offloadedBytes);
            weigh(&Footprint::fetchedWeightBytes, fetchedWeightBytes(stage, program.state));
            weigh(&Footprint::layerGradientBytes, unscatteredGradientBytes(stage, program.state));
        }
        const auto spread = [&](double Footprint::* part, double neighbours) {
            if (leastBody.*part != unknown)
                footprint.*part = std::max(footprint.*part, std::min(neighbours, load.longestChunk) * leastBody.*part);
        };
        spread(&Footprint::workingBytes, 1);
        spread(&Footprint::awaitingOffloadBytes, layersAwaitingOffload);
        spread(&Footprint::fetchedWeightBytes, 1 + m_scenario.stack.prefetchLayers);
        spread(&Footprint::layerGradientBytes, 1);
        leastBody.chunkGradientBytes = leastBody.layerGradientBytes;
        footprint.chunkGradientBytes = footprint.layerGradientBytes;
        spread(&Footprint::chunkGradientBytes, maxLayers);
        const StageMemory memory = memoryOf(stage, footprint, held);
        if (memory.hostBytes > mostHostBytes)
            return unknown;
        peakBytes = std::max(peakBytes, memory.device.total());
    }
    return peakBytes;
}

double Floors::passSeconds(const Outline& outline, std::span<const LayerFloor> layers, const StateFloors& state) const
{
    const PathPricer pricer(m_kinds, layers, state);
    const double tail = pricer.tailSeconds(outline.lastChunk, settingOf(state, 0).overlapsReduction());
    double seconds = 0;
    for (const Path& path : outline.paths)
        seconds = std::max(seconds, pricer.secondsOf(path, outline.backward) + (path.endsWithLastPass ? tail : 0));
    for (const Load& load : outline.loads)
        seconds = std::max(seconds, pricer.dataQueueSeconds(load, outline.rounds));
    return seconds;
}

double Floors::updateSeconds(const Outline& outline, std::span<const LayerFloor> layers, const StateFloors& state) const
{
    if (outline.isAverage)
        return state.meanUpdateSeconds + lagSeconds(outline, outline.loads.front(), layers);
    double seconds = 0;
    for (const Load& load : outline.loads) {
        double least = unknown;
        for (std::size_t stage = 0; stage < state.costs.size(); ++stage)
            lower(least, closingSeconds(settingOf(state, stage), trainedOf(load.layers, layers)));
        seconds = std::max(seconds, least + lagSeconds(outline, load, layers));
    }
    if (!outline.isMirrored)
        return seconds;
    return seconds +
           toSeconds(timeSharedReduction(settingOf(state, 0), trainedOf(outline.loads.front().layers, layers)).reach());
}

} // namespace shardscope
