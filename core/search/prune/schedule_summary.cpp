#include "core/search/prune/schedule_summary.h"

#include "core/base/ranges.h"
#include "core/engine/schedule.h"
#include "core/engine/stage.h"

namespace shardscope {
namespace {

void count(KindCounts& counts, std::span<const int> chain, double times)
{
    for (const int kind : chain)
        counts[kind] += times;
}

DependencyChain emptyPath(const LayerKinds& kinds)
{
    const PassCounts none{KindCounts(kinds.all().size())};
    return {none, none, none, {none.layers, none.layers}};
}

class ScheduleSummariser {
public:
    ScheduleSummariser(const Scenario& scenario, const LayerKinds& kinds, std::span<const int> split)
        : m_kinds(kinds),
          m_plan(expand(scenario, split)),
          m_backward(backwardOf(scenario.strategy)),
          m_blocksOnSends(!scenario.stack.overlapsSends(traitsOf(m_plan.schedule).isLooped))
    {
    }

    ScheduleSummary build() &&
    {
        ScheduleSummary summary;
        summary.backward = m_backward;
        summary.rounds = m_rounds;
        summary.isMirrored = m_plan.schedule == Schedule::DualPipe;
        const int stages = static_cast<int>(m_plan.stages.size());
        for (const int stage : stagesToProbe()) {
            const std::vector<ChunkPlan>& chunks = m_plan.stages[stage].chunks;
            const StageOrder order = stageOrder(m_plan.schedule, stage, shapeOf(m_plan));
            summary.loads.push_back(loadOf(chunks, order));
            summary.paths.push_back(allOfItsWork(stage, order));
            if (stage + 1 < stages || chunks.size() > 1)
                summary.paths.push_back(workAfterFirstGradient(stage, order));
            if (stage == 0)
                summary.lastChunk = m_kinds.chainOf(chunks[order.back().block.back().backwardChunk()]);
        }
        if (stages > 1 && m_backward != Backward::Paired)
            summary.paths.push_back(throughLastChunk());
        if (stages > 1)
            summary.paths.push_back(busiestLink());
        return summary;
    }

private:
    const ChunkPlan& chunkAt(ChunkId id) const { return m_plan.stages[id.stage].chunks[id.chunk]; }
    bool isBodyKind(int kind) const { return m_kinds.all()[kind].isBody; }
    static double sendsOn(const ChunkPlan& chunk) { return chunk.toNext.ranks > 1 ? 1 : 0; }

    /// The two ends, and of those with the most layers the first, which holds most, and the one that starts last.
    std::vector<int> stagesToProbe() const
    {
        const auto layersOf = [](const StagePlan& stage) { return sumOf(stage.chunks, &ChunkPlan::layers); };
        const auto stageWithMost = [this](const auto& weightOf) {
            return static_cast<int>(std::ranges::max_element(m_plan.stages, {}, weightOf) - m_plan.stages.begin());
        };
        std::vector stages{0, stageWithMost(layersOf), stageWithMost([&](const StagePlan& stage) {
                               return std::pair(layersOf(stage), stage.chunks.front().firstLayer);
                           }),
                           static_cast<int>(m_plan.stages.size()) - 1};
        stages.erase(std::unique(stages.begin(), stages.end()), stages.end());
        return stages;
    }

    StageDemand loadOf(std::span<const ChunkPlan> chunks, const StageOrder& order) const
    {
        std::vector<double> weights;
        for (const ChunkPlan& chunk : chunks)
            weights.push_back(holdingWeight(static_cast<double>(m_kinds.chainOf(chunk).size())));
        std::vector<int> held(chunks.size());
        findHeldAtPeak(order, weights, held);

        const KindCounts none(m_kinds.all().size());
        StageDemand load{.layers = none, .held = none, .longestChunk = 0, .isOneChunk = chunks.size() == 1};
        for (std::size_t index = 0; index < chunks.size(); ++index) {
            const std::span<const int> chain = m_kinds.chainOf(chunks[index]);
            count(load.layers, chain, 1);
            count(load.held, chain, held[index]);
            const auto bodyLayers = std::ranges::count_if(chain, [this](int kind) { return isBodyKind(kind); });
            load.longestChunk = std::max(load.longestChunk, static_cast<double>(bodyLayers));
        }
        return load;
    }

    bool isInner(std::span<const int> chain) const
    {
        return !chain.empty() && isBodyKind(chain.front()) && isBodyKind(chain.back());
    }

    void add(PassCounts& counts, const ChunkPlan& chunk, double times) const
    {
        const std::span<const int> chain = m_kinds.chainOf(chunk);
        count(counts.layers, chain, times);
        counts.passes += times;
        counts.innerPasses += isInner(chain) ? times : 0;
    }

    /// Of passes that the path has counted apart.
    void pairUp(DependencyChain& path, const ChunkPlan& forward, const ChunkPlan& backward, double times) const
    {
        add(path.forward, forward, -times);
        add(path.backward, backward, -times);
        add(path.weightGradient, backward, -times);
        const std::span<const int> ahead = m_kinds.chainOf(forward);
        const std::span<const int> back = m_kinds.chainOf(backward);
        PairCounts& pairs = path.pairs;
        count(pairs.forward, ahead, times);
        count(pairs.backward, back, times);
        pairs.passes += times;
        if (!isInner(ahead) || !isInner(back) || !m_plan.freezePlan.isUniform())
            return;
        pairs.innerPasses += times;
        pairs.endingForward += ahead.size() >= back.size() ? times : 0;
        pairs.endingInPair += ahead.size() == back.size() ? times : 0;
    }

    /// One micro-batch's passes through the chunks on one side of `from`, with the sends between them. Any that is
    /// paired takes no less than it would alone.
    void addLeg(DependencyChain& path, PassCounts& counts, const ChunkPlan& from, ChunkId ChunkPlan::* side) const
    {
        for (const ChunkPlan* chunk = &from; (chunk->*side).exists();) {
            const ChunkPlan& beyond = chunkAt(chunk->*side);
            add(counts, beyond, 1);
            path.sends += sendsOn(side == &ChunkPlan::next ? *chunk : beyond);
            chunk = &beyond;
        }
    }

    /// Every pass of the stage, and then the way back of the last micro-batch if that has to come after them.
    DependencyChain stageAndDrain(int stage, const StageOrder& order) const
    {
        DependencyChain path = emptyPath(m_kinds);
        const std::vector<ChunkPlan>& chunks = m_plan.stages[stage].chunks;
        for (const ChunkPlan& chunk : chunks) {
            for (PassCounts* counts : {&path.forward, &path.backward, &path.weightGradient})
                add(*counts, chunk, m_rounds);
        }
        for (const Phase& phase : m_backward == Backward::Paired ? std::span(order) : std::span<const Phase>()) {
            for (const Slot slot : phase.block) {
                if (slot.kind == PassKind::Paired)
                    pairUp(path, chunks[slot.chunk], chunks[slot.partner], phase.repeat);
            }
        }
        if (m_isWhole)
            addLeg(path, path.backward, chunks.front(), &ChunkPlan::previous);
        path.endsWithLastPass = m_isWhole || stage == 0;
        return path;
    }

    DependencyChain allOfItsWork(int stage, const StageOrder& order) const
    {
        DependencyChain path = stageAndDrain(stage, order);
        const std::vector<ChunkPlan>& chunks = m_plan.stages[stage].chunks;
        addLeg(path, path.forward, chunks.front(), &ChunkPlan::previous);
        for (const ChunkPlan& chunk : chunks) {
            const double sends = sendsOn(chunk) + (chunk.previous.exists() ? sendsOn(chunkAt(chunk.previous)) : 0);
            path.sends += m_blocksOnSends ? (m_rounds - 1) * sends : 0;
        }
        return path;
    }

    /// The stage's first backward pass waits for a micro-batch to go to the model's end and come back.
    DependencyChain workAfterFirstGradient(int stage, const StageOrder& order) const
    {
        DependencyChain path = stageAndDrain(stage, order);
        const std::vector<ChunkPlan>& chunks = m_plan.stages[stage].chunks;
        for (const Phase& phase : order) {
            const auto gradient = std::ranges::find_if(phase.block, &Slot::runsInputGradient);
            for (const Slot slot : std::span(phase.block.begin(), gradient))
                add(path.forward, chunks[slot.chunk], gradient == phase.block.end() ? -phase.repeat : -1);
            if (gradient == phase.block.end())
                continue;
            const ChunkPlan& chunk = chunks[gradient->backwardChunk()];
            addLeg(path, path.forward, chunk, &ChunkPlan::previous);
            add(path.forward, chunk, 1);
            addLeg(path, path.forward, chunk, &ChunkPlan::next);
            addLeg(path, path.backward, chunk, &ChunkPlan::next);
            break;
        }
        return path;
    }

    /// The first micro-batch goes down, the model's last chunk takes them all, and the last one comes back.
    DependencyChain throughLastChunk() const
    {
        const ChunkPlan* last = &m_plan.stages.front().chunks.front();
        while (last->next.exists())
            last = &chunkAt(last->next);
        DependencyChain path = emptyPath(m_kinds);
        for (PassCounts* counts : {&path.forward, &path.backward}) {
            add(*counts, *last, m_rounds);
            addLeg(path, *counts, *last, &ChunkPlan::previous);
        }
        if (!m_isWhole)
            add(path.weightGradient, m_plan.stages.front().chunks.front(), 1);
        path.endsWithLastPass = m_isWhole;
        return path;
    }

    DependencyChain busiestLink() const
    {
        DependencyChain path = emptyPath(m_kinds);
        for (const ChunkPlan& chunk : m_plan.stages[m_plan.stages.size() / 2 - 1].chunks)
            path.sends += m_rounds * sendsOn(chunk);
        return path;
    }

    const LayerKinds& m_kinds;
    Plan m_plan;
    Backward m_backward;
    bool m_blocksOnSends;
    double m_rounds = m_plan.rounds();
    bool m_isWhole = m_backward == Backward::Whole;
};

} // namespace

LayerKinds::LayerKinds(const Model& model, const FreezePlan& freezePlan) : m_inputs(model.input.empty() ? 0 : 1)
{
    const auto add = [this](std::span<const Block> blocks, bool isLayer, Trainability trainability) {
        if (blocks.empty())
            return;
        auto kind = std::ranges::find_if(m_kinds, [&](const Entry& known) {
            return known.isLayer == isLayer && known.trainability == trainability &&
                   std::ranges::equal(known.blocks, blocks);
        });
        if (kind == m_kinds.end())
            kind = m_kinds.insert(kind, {blocks, isLayer, isBody(blocks, isLayer), trainability});
        m_chain.push_back(static_cast<int>(kind - m_kinds.begin()));
    };
    add(model.input, false, freezePlan.ofInput());
    int number = 0;
    for (const LayerGroup& group : model.layers) {
        for (int layer = 0; layer < group.repeat; ++layer)
            add(group.blocks, true, freezePlan.ofLayer(number++, group.blocks.front()));
    }
    add(model.output, false, freezePlan.ofOutput());
    m_counts.resize(m_kinds.size());
    count(m_counts, m_chain, 1);
}

std::span<const int> LayerKinds::chainOf(const ChunkPlan& chunk) const
{
    const auto first = m_chain.begin() + m_inputs + chunk.firstLayer;
    return {chunk.previous.exists() ? first : m_chain.begin(),
            chunk.next.exists() ? first + chunk.layers : m_chain.end()};
}

Backward backwardOf(const Strategy& strategy)
{
    const Schedule schedule = scheduleOf(strategy);
    if (traitsOf(schedule).pairsPasses || pairsForExperts(strategy))
        return Backward::Paired;
    return traitsOf(schedule).splitsBackward ? Backward::Split : Backward::Whole;
}

ScheduleSummary summaryOf(const Scenario& scenario, const LayerKinds& kinds, std::span<const int> split)
{
    return ScheduleSummariser(scenario, kinds, split).build();
}

ScheduleSummary workSummaryOf(const Scenario& scenario, const LayerKinds& kinds, Backward backward, double rounds)
{
    const double stages = scenario.strategy.pp;
    const auto timesModel = [&](double times) {
        return mapped(kinds.counts(), [times](double layers) { return times * layers; });
    };
    ScheduleSummary summary;
    summary.backward = backward;
    summary.rounds = rounds;
    summary.isAverage = true;
    const PassCounts work{timesModel(rounds / stages), rounds};
    summary.paths.reserve(2);
    DependencyChain& path = summary.paths.emplace_back(emptyPath(kinds));
    if (backward == Backward::Paired)
        path.pairs = {work.layers, work.layers, rounds};
    else
        path.forward = path.backward = path.weightGradient = work;

    // As a micro-batch reaches the model's end, every layer holds it. A stage may have only the embedding or the head.
    const KindCounts share = timesModel(1 / stages);
    const double bodiless = scenario.model.profiles.empty() ? std::min(1.0, stages - 1) : std::min(2.0, stages);
    summary.loads.push_back(
        {.layers = share, .held = share, .longestChunk = 1 - bodiless / stages, .isOneChunk = true});
    return summary;
}

ScheduleSummary averageSummaryOf(const Scenario& scenario, const LayerKinds& kinds, Backward backward)
{
    ScheduleSummary summary = workSummaryOf(scenario, kinds, backward, microBatchCount(scenario));
    // One micro-batch goes there and back.
    const double stages = scenario.strategy.pp;
    DependencyChain& path = summary.paths.emplace_back(emptyPath(kinds));
    path.forward = path.backward = {kinds.counts(), stages};
    path.sends = 2 * (stages - 1);
    return summary;
}

} // namespace shardscope
