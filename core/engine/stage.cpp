#include "core/engine/stage.h"

namespace shardscope {
namespace {

/// Alike chunks lie close together, so looking further back would find little and cost a scan for each chunk.
constexpr std::size_t chunksLookedBack = 8;

bool holdsEmbedding(const StagePlan& stage)
{
    return std::ranges::any_of(stage.chunks, [](const ChunkPlan& chunk) { return !chunk.previous.exists(); });
}

/// The same for all chunks that lie within one group of layers.
int firstLayerOfItsLike(const Model& model, const ChunkPlan& chunk)
{
    int groupStart = 0;
    for (const LayerGroup& group : model.layers) {
        if (chunk.firstLayer < groupStart + group.repeat)
            return chunk.firstLayer + chunk.layers <= groupStart + group.repeat ? groupStart : chunk.firstLayer;
        groupStart += group.repeat;
    }
    return chunk.firstLayer;
}

} // namespace

LayerSums& LayerSums::operator+=(const LayerSums& other)
{
    parameters += other.parameters;
    tiedParameters += other.tiedParameters;
    modelFlops += other.modelFlops;
    work = withinLimit(work + other.work);
    return *this;
}

bool isBody(std::span<const Block> blocks, bool isLayer)
{
    const auto* profiled = std::get_if<Profiled>(&blocks.front());
    return isLayer && (profiled == nullptr || profiled->role == ProfiledRole::Body);
}

LayerContext contextOf(const Plan& plan, int stage, std::span<const Block> blocks, bool isLayer)
{
    const StagePlan& placement = plan.stages[stage];
    const bool body = isBody(blocks, isLayer);
    return {.recompute = body ? plan.recompute : Recompute::None,
            .activationBits = body ? plan.activationBits : 0,
            .splitsBackward = splitsBackward(plan.schedule),
            .holdsEmbedding = body || holdsEmbedding(placement),
            .layout = placement.layout};
}

std::span<const Stage> StageBuilder::build(const Scenario& scenario, const Plan& plan, Detail detail)
{
    const std::size_t chunksEach = plan.stages.front().chunks.size();
    m_stages.clear();
    m_keys.clear();
    m_used = 0;
    m_chunksOfStages.resize(plan.stages.size() * chunksEach);
    int likeStage = 0;
    const CostModel* costs = &m_cache.costs(plan.stages.front().layout);
    for (int index = 0; index < std::ssize(plan.stages); ++index) {
        const StagePlan& placement = plan.stages[index];
        if (!placement.isPlacedLike(plan.stages[likeStage])) {
            likeStage = index;
            costs = &m_cache.costs(placement.layout);
        }
        const std::span chunks = std::span(m_chunksOfStages).subspan(index * chunksEach, chunksEach);
        Stage stage{{scenario, plan, placement, *costs, detail}, chunks, {}};
        for (std::size_t chunk = 0; chunk < chunksEach; ++chunk) {
            const ChunkPlan& place = placement.chunks[chunk];
            const Key key{.likeStage = likeStage,
                          .firstLayer = firstLayerOfItsLike(scenario.model, place),
                          .layers = place.layers,
                          .beginsModel = !place.previous.exists(),
                          .endsModel = !place.next.exists(),
                          .holdsEmbedding = !place.next.exists() && holdsEmbedding(placement)};
            chunks[chunk] = &chunkFor(stage, index, place, key);
            stage.sums += chunks[chunk]->sums;
        }
        m_stages.push_back(stage);
    }
    return m_stages;
}

const Chunk& StageBuilder::chunkFor(const Stage& stage, int index, const ChunkPlan& place, const Key& key)
{
    if (stage.detail == Detail::TotalsOnly) {
        for (std::size_t back = 1; back <= std::min(m_used, chunksLookedBack); ++back) {
            if (m_keys[m_used - back] == key)
                return m_chunks[m_used - back];
        }
    }
    if (m_used == m_chunks.size())
        m_chunks.emplace_back().index = static_cast<int>(m_used);
    m_keys.push_back(key);
    Chunk& chunk = m_chunks[m_used++];
    fill(chunk, stage, index, place);
    return chunk;
}

void StageBuilder::fill(Chunk& chunk, const Stage& stage, int index, const ChunkPlan& place)
{
    const Model& model = stage.scenario.model;
    const int endLayer = place.firstLayer + place.layers;
    std::vector<StageLayer>& layers = chunk.layers;
    layers.clear();
    chunk.sums = {};
    chunk.wholeParameters = 0;
    int toRecompute = stage.plan.fullyRecomputed;
    const auto append = [&](std::span<const Block> blocks, int first, int count) {
        if (blocks.empty() || count <= 0)
            return;
        const bool body = isBody(blocks, first != noLayer);
        const bool isDense = std::holds_alternative<Dense>(blocks.back());
        LayerContext context = contextOf(stage.plan, index, blocks, first != noLayer);
        const Recompute usual = context.recompute;
        const TimedLayer* timed = nullptr;
        for (int number = first; number < first + count; ++number) {
            const std::tuple own(body && toRecompute-- > 0 ? Recompute::Full : usual,
                                 !layers.empty() && layers.back().program().leavesOutputSplit,
                                 isDense && number == endLayer - 1);
            if (auto settings = std::tie(context.recompute, context.inputIsSplit, context.endsChunk);
                timed == nullptr || settings != own) {
                settings = own;
                timed = &m_cache.layer(blocks, context);
            }
            layers.push_back({timed, number, body});
            const LayerProgram& program = timed->program;
            chunk.sums += {program.parameters, program.tiedParameters, program.modelFlops,
                           timed->forward->length + timed->backward->length};
        }
        for (const Block& block : blocks)
            chunk.wholeParameters += count * parameterCount(model, block);
    };

    if (!place.previous.exists())
        append(model.input, noLayer, 1);
    int groupStart = 0;
    for (const LayerGroup& group : model.layers) {
        const int first = std::max(groupStart, place.firstLayer);
        groupStart += group.repeat;
        append(group.blocks, first, std::min(groupStart, endLayer) - first);
    }
    if (!place.next.exists())
        append(model.output, noLayer, 1);
}

} // namespace shardscope
