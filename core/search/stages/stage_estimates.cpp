#include "core/search/stages/stage_estimates.h"

#include "core/base/ranges.h"
#include "core/engine/pass_timer.h"
#include "core/engine/stage_program.h"
#include "core/plan/domains.h"

namespace shardscope {
namespace {

constexpr int mostUnits = 128;

double ratioOf(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

double totalOf(const EnumArray<ParameterClass, StateBytes>& state)
{
    return sumOf(allOf<ParameterClass>(), [&](const ParameterClass of) { return state[of].total(); });
}

/// The time of what `issue` sends for an average layer, for each of its parameters.
template <class Issue>
double secondsEach(const StageContext& stage, Parameters parameters, int layers, Issue issue)
{
    for (const ParameterClass of : allOf<ParameterClass>())
        parameters[of] /= layers;
    PassTimer timer(stage, {PassKind::Backward});
    return ratioOf(toSeconds(issue(timer, parameters)), parameters.total());
}

void addLayer(PricedLayers& priced, std::size_t unit, const StageLayer& layer, int newTokens)
{
    const LayerProgram& program = layer.program();
    const double forward =
        toSeconds(layer.timed->forward->length) +
        (layer.decoding != nullptr ? (newTokens - 1) * toSeconds(layer.decoding->forward->length) : 0);
    const double backward = toSeconds(layer.timed->backward->length);
    // The layers come in order, so the last entry is the running total.
    priced.before.resize(unit + 2, PricedLayers::Sums(priced.before.back()));
    priced.bodySecondsBefore.resize(unit + 2, double{priced.bodySecondsBefore.back()});
    PricedLayers::Sums& sums = priced.before.back();
    sums.forwardSeconds += forward;
    sums.backwardSeconds += backward;
    sums.parameters += program.parameters.total();
    sums.trained += program.trained.total();
    sums.stateBytes += totalOf(program.state);
    sums.keptBytes += program.keptBytes + program.keptLogitBytes;
    sums.cacheBytes += program.cacheBytes;
    priced.footprint.addState(program.state, 1);
    priced.workingLogitBytes += program.workingLogitBytes;
    if (!layer.isBody)
        return;
    priced.bodySecondsBefore.back() += forward + backward;
    priced.footprint.workingBytes = std::max(priced.footprint.workingBytes, program.workingBytes);
    priced.layerState = program.state;
    priced.outputBytes = program.outputBytes;
}

} // namespace

void StageEstimator::addRankClass(const StageContext& stage, const PricedLayers& layers, int sendTier, double headroom)
{
    const Stack& stack = stage.scenario.stack;
    const PricedLayers::Sums& all = layers.before.back();
    Footprint footprint = layers.footprint;
    footprint.fetchedWeightBytes = (1 + stack.prefetchLayers) * fetchedWeightBytes(stage, layers.layerState);
    footprint.layerGradientBytes = footprint.chunkGradientBytes = unscatteredGradientBytes(stage, layers.layerState);
    const MemoryBytes empty = memoryOf(stage, footprint, {}).device;
    const double stateBytes = empty[MemoryUse::Weights] + empty[MemoryUse::Gradients] + empty[MemoryUse::Optimizer];
    const double keptBytes =
        memoryOf(stage, footprint, {.activationBytes = all.keptBytes}).device.total() - empty.total();

    const int depth = layerCount(stage.scenario.model);
    const auto gather = [&](PassTimer& timer, const Parameters& parameters) {
        const double fetchedBytes = stage.plan.offload.weights ? timer.weightBytes(parameters, Zero::Weights) : 0;
        return timer.gatherWeights(parameters, noLayer, timer.copy(Queue::FromHost, {}, fetchedBytes, noLayer));
    };
    const auto sum = [&](bool isComplete) {
        return secondsEach(stage, layers.whole.trained, depth,
                           [isComplete](PassTimer& timer, const Parameters& parameters) {
                               return timer.reduceGradients(parameters, isComplete, noLayer);
                           });
    };
    m_overlapsReduction = stage.overlapsReduction();
    m_rankClasses.push_back(
        {.layers = &layers,
         .overlapSlowdown = stage.costs.overlapSlowdown(),
         .gatherSecondsEach = secondsEach(stage, layers.whole.parameters, depth, gather),
         .scatterSecondsEach = stage.isSharded(Zero::Gradients) ? sum(false) : 0,
         .reduceSecondsEach = sum(true),
         .updateSecondsEach = ratioOf(toSeconds(timeUpdate(stage, layers.whole).reach()), all.trained),
         .sendSeconds = toSeconds(sendOf(stage, stage, layers.outputBytes, sendTier).time),
         .stateShare = ratioOf(stateBytes, all.stateBytes),
         .keptShare = stage.plan.offload.activations ? 0 : ratioOf(keptBytes, all.keptBytes),
         .cacheCopies = static_cast<double>(stage.plan.rounds()),
         .roomBytes = stage.device().memoryBytes * (1 - headroom) - (empty.total() - stateBytes)});
}

StageLoad StageEstimator::loadOf(int first, int end) const
{
    StageLoad load{.mostInFlight = std::numeric_limits<double>::infinity()};
    for (const RankClassRates& rankClass : m_rankClasses) {
        const std::vector<PricedLayers::Sums>& before = rankClass.layers->before;
        const auto sumOf = [&](double PricedLayers::Sums::* figure) {
            return before[end].*figure - before[first].*figure;
        };
        // Traffic runs beside compute, but for one layer's at the start or the end.
        const double oneLayer = 1.0 / (end - first);
        const auto beside = [&](double compute, double traffic) {
            return std::max(compute + oneLayer * traffic, traffic + oneLayer * compute) +
                   rankClass.overlapSlowdown * std::min(compute, traffic);
        };
        const double gather = rankClass.gatherSecondsEach * sumOf(&PricedLayers::Sums::parameters);
        const double trained = sumOf(&PricedLayers::Sums::trained);
        const double compute = sumOf(&PricedLayers::Sums::backwardSeconds);
        const double backward = compute > 0 ? beside(compute, gather + rankClass.scatterSecondsEach * trained) : 0;
        const double sum = rankClass.reduceSecondsEach * trained;
        const bool isLast = end + 1 == std::ssize(before);
        load.seconds = std::max(load.seconds, beside(sumOf(&PricedLayers::Sums::forwardSeconds), gather) + backward +
                                                  (isLast ? 0 : 2 * rankClass.sendSeconds));
        load.backwardSeconds = std::max(load.backwardSeconds, backward);
        load.tailSeconds =
            std::max(load.tailSeconds, (m_overlapsReduction ? beside(compute, gather + sum) - backward : sum) +
                                           rankClass.updateSecondsEach * trained);

        const double roomBytes = rankClass.roomBytes - rankClass.stateShare * sumOf(&PricedLayers::Sums::stateBytes) -
                                 rankClass.cacheCopies * sumOf(&PricedLayers::Sums::cacheBytes) -
                                 (isLast ? rankClass.layers->workingLogitBytes : 0);
        load.mostInFlight = std::min(
            load.mostInFlight, roomBytes / std::max(1.0, rankClass.keptShare * sumOf(&PricedLayers::Sums::keptBytes)));
    }
    return load;
}

const std::vector<double>& StageEstimator::bodySecondsBefore() const
{
    return std::ranges::max_element(
               m_rankClasses, {},
               [](const RankClassRates& rankClass) { return rankClass.layers->bodySecondsBefore.back(); })
        ->layers->bodySecondsBefore;
}

StagePricer::StagePricer(const Scenario& scenario, double headroom)
    : m_scenario(scenario), m_headroom(headroom), m_unitLayers((layerCount(scenario.model) - 1) / mostUnits + 1)
{
}

StageEstimator StagePricer::estimatorOf(const StageSite& site)
{
    placeStage(m_stage, m_scenario, site);
    const RankRange last = m_stage.rankClasses.back().ranks;
    const NodeGroup& nodes = m_scenario.cluster.groups[last.group];
    const int end = last.first + last.devices;
    const auto sendTier = static_cast<int>(std::ranges::count_if(domainSizesOf(m_scenario, nodes), [&](int size) {
        return end >= nodes.devices || end % size < site.devices();
    }));
    StageEstimator estimator;
    for (std::size_t rankClass = 0; rankClass < m_stage.rankClasses.size(); ++rankClass) {
        m_stage.layOutFor(rankClass);
        const PricedLayers& layers = layersOf(m_stage);
        estimator.addRankClass({m_scenario, m_plan, m_stage, *layers.costs}, layers, sendTier, m_headroom);
    }
    return estimator;
}

double StagePricer::secondsPerSample(int firstRank, int tp, int samples)
{
    placeStage(m_stage, m_scenario, {.firstRank = firstRank, .dp = 1, .tp = tp, .cp = 1, .samples = samples});
    return layersOf(m_stage).bodySecondsBefore.back() / samples;
}

const PricedLayers& StagePricer::layersOf(const StagePlan& stage)
{
    const Layout& layout = stage.layout;
    const std::array key{layout.nodeGroup,
                         layout.microBatch,
                         layout.tensorGroup.ranks,
                         layout.tensorGroup.domains.front(),
                         static_cast<int>(m_plan.recompute),
                         m_plan.fullyRecomputed,
                         m_plan.activationBits};
    const auto known = m_priced.find(key);
    return known != m_priced.end() ? known->second : m_priced.emplace(key, price(stage)).first->second;
}

PricedLayers StagePricer::price(const StagePlan& stage)
{
    // The head gets a stage to itself, since in a pipeline it cannot borrow the embedding's matrix.
    const int layers = layerCount(m_scenario.model);
    m_plan.stages.assign(2, stage);
    m_plan.stages[0].chunks = {
        {.firstLayer = 0, .layers = layers, .previous = {}, .next = {1, 0}, .isMirror = false, .toNext = {}}};
    m_plan.stages[1].chunks = {
        {.firstLayer = layers, .layers = 0, .previous = {0, 0}, .next = {}, .isMirror = false, .toNext = {}}};
    m_cache.clear();

    PricedLayers priced;
    priced.before.resize(1);
    priced.bodySecondsBefore.resize(1);
    priced.costs = costModelFor(m_scenario, stage.layout);
    int number = 0;
    for (const Stage& built : m_builder.build(m_scenario, m_plan, Detail::TotalsOnly)) {
        priced.whole += built.sums;
        for (const StageLayer& layer : built.chunks.front()->layers) {
            number = std::max(number, layer.number);
            addLayer(priced, number / m_unitLayers, layer, m_plan.newTokens);
        }
    }
    return priced;
}

} // namespace shardscope
