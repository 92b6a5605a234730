#include "core/engine/simulator.h"

#include "core/cost/profile_costs.h"
#include "core/engine/balance.h"
#include "core/engine/serving/server.h"
#include "core/engine/shares.h"
#include "core/engine/stage_program.h"
#include "core/plan/classes.h"
#include "core/plan/validity.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

namespace shardscope {
namespace {

std::string labelOf(int stage, int rankClass, std::size_t rankClasses)
{
    constexpr std::size_t letters = 26;
    if (rankClasses > letters)
        return fmt::format("{}.{}", stage, rankClass);
    return rankClasses == 1 ? std::to_string(stage) : fmt::format("{}{}", stage, static_cast<char>('a' + rankClass));
}

bool usesSyntheticProfiles(const Stage& stage)
{
    return !stage.scenario.model.profiles.empty() &&
           std::ranges::any_of(piecesFor(stage.scenario, stage.placement.layout),
                               [](const ProfilePiece& piece) { return piece.cell->synthetic; });
}

/// As the model's first chunk does with the others, where it has only the embedding more.
bool endsWith(const Chunk* whole, const Chunk* end)
{
    const auto isAlike = [](const StageLayer& one, const StageLayer& other) {
        return one.timed == other.timed && one.offloadSlack == other.offloadSlack;
    };
    return whole == end ||
           (whole->layers.size() > end->layers.size() &&
            std::ranges::equal(std::span(whole->layers).last(end->layers.size()), end->layers, isAlike));
}

/// Along a straight pipeline, a stage holds no micro-batch that the one before it does not.
bool isNoFullerThanTheOneBefore(std::span<const Stage> stages, std::size_t index)
{
    const Stage& stage = stages[index];
    const Schedule schedule = stage.plan.schedule;
    if (index == 0 || traitsOf(schedule).isVShaped || schedule == Schedule::DualPipe || !stage.plan.passOrder.empty())
        return false;
    const Stage& before = stages[index - 1];
    return std::ranges::equal(before.chunks, stage.chunks) ||
           (std::ranges::equal(before.chunks, stage.chunks, endsWith) &&
            stage.placement.isPlacedLike(before.placement));
}

StageSummary summarise(const Stage& stage, int number, int rankClass, const StageMemory& memory)
{
    const Parameters& parameters = stage.sums.parameters;
    StageSummary summary{.stage = number,
                         .rankClass = rankClass,
                         .label = labelOf(number, rankClass, stage.placement.rankClasses.size()),
                         .gpus = stage.placement.rankClasses[rankClass].ranks.devices,
                         .tp = stage.placement.layout.tensorGroup.ranks,
                         .microBatch = stage.placement.layout.microBatch,
                         .firstLayer = maxLayers,
                         .layers = 0,
                         .device = stage.device().name,
                         .parameters = 0,
                         .deviceParameters = std::llround(parameters.total()),
                         .trainedParameters = std::llround(stage.sums.trained.total()),
                         .expertParameters = std::llround(parameters[ParameterClass::Expert]),
                         .microBatchesInFlight = memory.inFlight,
                         .memory = memory.device,
                         .hostBytes = memory.hostBytes,
                         .capacityBytes = stage.device().memoryBytes,
                         .isSynthetic = usesSyntheticProfiles(stage)};
    for (std::size_t index = 0; index < stage.chunks.size(); ++index) {
        const ChunkPlan& chunk = stage.placement.chunks[index];
        if (chunk.isMirror)
            continue;
        summary.firstLayer = std::min(summary.firstLayer, chunk.firstLayer);
        summary.layers += chunk.layers;
        summary.parameters += stage.chunks[index]->wholeParameters;
    }
    return summary;
}

} // namespace

double Result::tokensPerS() const
{
    return samplesPerS() * tokensPerSample(scenario);
}

std::span<const Pass> Result::passesOf(const StageSummary& device) const
{
    return (rankClassPrograms.empty() ? program : rankClassPrograms[device.rankClass]).passesOf(device.stage);
}

std::string Result::nameOf(const StageSummary& device) const
{
    return isMixed(scenario.cluster) ? fmt::format("{}: {}", device.label, device.device) : device.label;
}

int Result::idleGpus() const
{
    int idle = deviceCount(scenario.cluster) - scenario.strategy.prefill.gpus;
    for (const StageSummary& device : devices)
        idle -= device.gpus;
    return idle;
}

int Result::tightestStage() const
{
    return static_cast<int>(std::ranges::max_element(stages, {}, &StageSummary::overshootBytes) - stages.begin());
}

void Simulator::begin(const Round& round)
{
    m_round = round;
    m_layers.clear();
    m_split = statedSplit(m_scenario);
}

Totals Simulator::totalsOf(const Round& round)
{
    begin(round);
    run(Detail::TotalsOnly);
    return m_totals;
}

Result Simulator::resultOf(const Round& round)
{
    begin(round);
    return resultOfSplit();
}

Totals Simulator::totals()
{
    if (serves(m_scenario))
        return Server(m_scenario).at(m_scenario.workload.serving.concurrency).totals;

    chooseSplit();
    return m_totals;
}

bool Simulator::fits(double headroom)
{
    // There the split, the shares or the cache go by the times.
    if (serves(m_scenario) || m_scenario.strategy.balanceStages || m_scenario.strategy.hasPerStageDegrees() ||
        isMixed(m_scenario.cluster))
        return totals().fits(headroom);
    m_split = splitOf(m_scenario, m_layers);
    expandInto(m_plan, m_scenario, m_split);
    m_totals = {};
    const std::span<const Stage> stages = m_stages.build(m_scenario, m_plan, Detail::TotalsOnly);
    m_memory.beginStep(orderOfPlan(), m_stages.distinctChunks());
    for (std::size_t index = 0; index < stages.size() && m_totals.fits(headroom); ++index) {
        if (!isNoFullerThanTheOneBefore(stages, index))
            countMemory(stages[index], index);
    }
    return m_totals.fits(headroom);
}

StageMemory Simulator::countMemory(const Stage& stage, std::size_t index)
{
    const StageMemory memory = m_memory.peakOf(stage, index);
    const double bytes = memory.device.total();
    m_totals.peakMemoryBytes = std::max(m_totals.peakMemoryBytes, bytes);
    m_totals.memoryShare = std::max(m_totals.memoryShare, bytes / stage.device().memoryBytes);
    m_totals.overflowsHost |=
        memory.hostBytes > hostBytesEach(m_scenario.cluster.groups[stage.placement.layout.nodeGroup]);
    return memory;
}

Result Simulator::result()
{
    if (serves(m_scenario))
        return Server(m_scenario).resultAt(m_scenario.workload.serving.concurrency, m_detail);
    if (m_scenario.strategy.balanceStages)
        chooseSplit();
    else
        m_split = splitOf(m_scenario, m_layers);
    return resultOfSplit();
}

Result Simulator::resultOfSplit()
{
    Result result;
    run(m_detail, &result);
    result.scenario = m_scenario;
    result.plan = m_plan;
    result.split = m_split;
    result.totals = m_totals;
    result.program = std::move(m_program);
    m_program = {};
    result.rankClassPrograms = std::exchange(m_rankClassPrograms, {});
    std::ranges::stable_sort(result.devices, {}, &StageSummary::stage);
    for (const StageSummary& device : result.devices) {
        if (device.rankClass == 0)
            result.stages.push_back(device);
        else if (device.overshootBytes() > result.stages.back().overshootBytes())
            result.stages.back() = device;
    }
    return result;
}

void Simulator::chooseSplit()
{
    m_split = splitOf(m_scenario, m_layers);
    run(Detail::TotalsOnly);
    if (!m_scenario.strategy.balanceStages)
        return;
    // The slowest stage is not all that sets the step, so the even split stays unless the balanced one beats it.
    std::vector<int> other = statedSplit(m_scenario);
    if (other == m_split)
        return;
    const Totals balanced = m_totals;
    m_split.swap(other);
    run(Detail::TotalsOnly);
    if (balanced.stepTime < m_totals.stepTime) {
        m_split.swap(other);
        m_totals = balanced;
    }
}

const std::shared_ptr<const PipelineOrder>& Simulator::orderOfPlan()
{
    if (!m_order || !m_order->suits(m_plan))
        m_order = m_orders->orderOf(m_plan);
    return m_order;
}

void Simulator::runRankClass(std::size_t rankClass, StepProgram& program, Detail detail, Result* result)
{
    const std::span<const Stage> stages = m_stages.build(m_scenario, m_plan, detail);
    program.order = orderOfPlan();
    m_programs.build(program, stages, m_stages.distinctChunks());

    m_memory.beginStep(program.order, m_stages.distinctChunks());
    for (int index = 0; index < std::ssize(stages); ++index) {
        const Stage& stage = stages[index];
        if (rankClass >= stage.placement.rankClasses.size())
            continue;
        m_totals.isSynthetic = m_totals.isSynthetic || usesSyntheticProfiles(stage);
        m_totals.modelFlops +=
            stage.sums.modelFlops * m_plan.rounds() * stage.placement.rankClasses[rankClass].ranks.devices;
        if (result == nullptr && isNoFullerThanTheOneBefore(stages, index))
            continue;
        const StageMemory memory = countMemory(stage, index);
        if (result != nullptr)
            result->devices.emplace_back(summarise(stage, index, static_cast<int>(rankClass), memory)).memoryTerms =
                m_memory.termsOf(stage, index);
    }
}

void Simulator::runRankClasses(Detail detail, Result* result)
{
    for (std::size_t rankClass = 0; rankClass < m_rankClassPrograms.size(); ++rankClass) {
        for (StagePlan& stage : m_plan.stages)
            stage.layOutFor(rankClass);
        runRankClass(rankClass, m_rankClassPrograms[rankClass], detail, result);
    }
    for (StagePlan& stage : m_plan.stages)
        stage.layOutFor(0);
    const Stack& stack = m_scenario.stack;
    m_program =
        inLockstep(m_rankClassPrograms, m_scenario.strategy.zero == Zero::Weights || hasClassStrategies(m_scenario) ||
                                            m_plan.offload.weights || stack.oneQueue || stack.barrierBetweenPasses ||
                                            !stack.overlapGradientReduction);
}

void Simulator::varyLengths(Detail detail)
{
    UnevenBatches batches = m_lengths.batchesOf(m_scenario);
    // Other strategies will have other lengths, so these layers would only lengthen the lookups of ours.
    LayerCache layers(m_scenario, m_detail);
    StageBuilder stages(layers);
    ProgramBuilder programs(layers);
    std::vector<StepProgram> variants(batches.variants.size());
    for (std::size_t variant = 0; variant < variants.size(); ++variant) {
        m_plan.lengths = batches.variants[variant];
        const std::span<const Stage> built = stages.build(m_scenario, m_plan, detail);
        variants[variant].order = orderOfPlan();
        programs.build(variants[variant], built, stages.distinctChunks());
    }
    m_program = withVariants(variants, std::move(batches.variantOf));
    m_plan.lengths = batches.mean;
    m_totals.modelFlops = sumOf(stages.build(m_scenario, m_plan, Detail::TotalsOnly), [&](const Stage& stage) {
        return stage.sums.modelFlops * m_plan.rounds() * stage.placement.rankClasses.front().ranks.devices;
    });
    m_plan.lengths = {};
}

void Simulator::run(Detail detail, Result* result)
{
    expandInto(m_plan, m_scenario, m_split);
    if (m_scenario.cluster.groups.front().slowGpu > 1)
        placeSlowGpu(m_plan, m_scenario);
    if (m_round)
        std::tie(m_plan.mix, m_plan.microBatches) = std::pair(m_round->mix, m_round->microBatches);
    else
        balanceShares(m_plan, m_scenario, m_layers);
    m_totals = {};
    const std::size_t rankClasses = m_plan.mostRankClasses();
    m_rankClassPrograms.resize(rankClasses > 1 ? rankClasses : 0);
    if (rankClasses > 1)
        runRankClasses(detail, result);
    else
        runRankClass(0, m_program, detail, result);
    // Memory stays that of whole sequences, which some step of a run will have.
    if (hasUnevenLengths(m_scenario))
        varyLengths(detail);

    StepRecord step = detail == Detail::EveryPass ? m_step.record(m_program) : m_step.totals(m_program);
    m_totals.stepTime = step.length;
    m_totals.tokens = step.tokens;
    if (result != nullptr)
        result->step = std::move(step);
    if (m_totals.stepTime <= Duration::zero())
        throw InputError(m_scenario.model.name, {}, "the step takes no time at all",
                         "Check the times in the layer profiles");

    m_totals.samplesPerS = m_scenario.workload.globalBatch / toSeconds(m_totals.stepTime);
    for (const NodeGroup& group : m_scenario.cluster.groups)
        m_totals.peakFlopsPerS += peakFlopsPerS(group.device, m_scenario) * group.devices;
    m_totals.mfu = m_totals.modelFlops / (m_totals.peakFlopsPerS * toSeconds(m_totals.stepTime));
}

Result simulateStep(const Scenario& scenario, Detail detail)
{
    requireValid(scenario);
    return Simulator(scenario, detail).result();
}

} // namespace shardscope
