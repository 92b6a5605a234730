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

/// Whether it can be lowered without the other blocks of its layer.
bool standsAlone(const Block& block)
{
    const BlockTraits traits = blockTraitsOf(block);
    return traits.features.empty() && traits.formats == nullptr;
}

/// Lists a chunk's layers, each priced for where it stands.
class ChunkFiller {
public:
    ChunkFiller(Chunk& chunk, const Stage& stage, int index, LayerCache& cache)
        : m_chunk(chunk), m_stage(stage), m_index(index), m_cache(cache), m_toRecompute(stage.plan.fullyRecomputed)
    {
    }

    void fill(const ChunkPlan& place) &&
    {
        const Model& model = m_stage.scenario.model;
        const FreezePlan& freezePlan = m_stage.plan.freezePlan;
        m_chunk.layers.clear();
        m_chunk.sums = {};
        m_chunk.wholeParameters = 0;
        if (!place.previous.exists())
            addEnd(model.input, freezePlan.ofInput(), true);
        const int endLayer = place.firstLayer + place.layers;
        int groupEnd = 0;
        for (auto group = model.layers.begin(); group != model.layers.end() && groupEnd < endLayer; ++group) {
            const int first = std::max(groupEnd, place.firstLayer);
            groupEnd += group->repeat;
            const bool splitGoesOn =
                groupEnd < endLayer && !group[1].joinsTables && alternatesSplit(group[1].blocks.front());
            if (first < groupEnd)
                addLayers(group->blocks, first, std::min(groupEnd, endLayer), splitGoesOn);
        }
        if (!place.next.exists())
            addEnd(model.output, freezePlan.ofOutput(), false);
        markOffloaded();
    }

private:
    /// The fewer of a chunk's layers are offloaded, the longer each copy may take, as in Transformer Engine.
    void markOffloaded()
    {
        if (m_stage.plan.offloadedLayers == 0)
            return;
        const auto body = static_cast<int>(std::ranges::count_if(m_chunk.layers, &StageLayer::isBody));
        const int offloaded = std::min(body, m_stage.plan.offloadedLayers);
        int place = 0;
        for (StageLayer& layer : m_chunk.layers) {
            if (layer.isBody && place < offloaded) {
                layer.offloadSlack = (place + 1) * body / offloaded - place;
                ++place;
            }
        }
    }

    void addEnd(std::span<const Block> blocks, Trainability trainability, bool isInput)
    {
        if (blocks.empty())
            return;
        LayerContext context = contextOf(m_stage.plan, m_index, blocks, false, trainability);
        add(priced(blocks, context, {nullptr, nullptr, noLayer, false, isInput}), noLayer);
        countParameters(blocks, 1);
        if (isInput && hasTables(m_stage.scenario.model))
            m_groupBefore.reset();
    }

    void addLayers(std::span<const Block> blocks, int first, int end, bool splitGoesOn)
    {
        const Plan& plan = m_stage.plan;
        const bool body = isBody(blocks, true);
        const bool alternates = alternatesSplit(blocks.back());
        const std::size_t unit =
            m_stage.scenario.stack.fetchesByBlock && std::ranges::all_of(blocks, standsAlone) ? 1 : blocks.size();
        LayerContext context = contextOf(plan, m_index, blocks, true, Trainability::Trained);
        const Recompute usual = context.recompute;
        StageLayer layer{nullptr, nullptr, first, body, first < plan.freezePlan.joinLayer()};
        for (int number = first; number < end; ++number) {
            const std::tuple own(body && m_toRecompute-- > 0 ? Recompute::Full : usual,
                                 plan.freezePlan.ofLayer(number, blocks.front()),
                                 alternates && !splitGoesOn && number == end - 1);
            auto settings = std::tie(context.recompute, context.trainability, context.needsWholeOutput);
            // Most layers are run like the one before, and need not be looked up.
            const bool isAlike = layer.timed != nullptr && settings == own && unit == blocks.size() &&
                                 !layer.program().leavesOutputSplit && !context.inputIsSplit && !context.reshardsFrom;
            settings = own;
            for (std::size_t block = 0; block < blocks.size(); block += unit) {
                if (!isAlike)
                    layer = priced(blocks.subspan(block, unit), context, layer);
                add(layer, number);
            }
        }
        countParameters(blocks, end - first);
    }

    /// Completes the context from the layer before.
    StageLayer priced(std::span<const Block> blocks, LayerContext& context, StageLayer layer)
    {
        context.inputIsSplit = !m_chunk.layers.empty() && m_chunk.layers.back().program().leavesOutputSplit;
        context.reshardsFrom = m_groupBefore != context.layout.tensorGroup ? m_groupBefore : std::nullopt;
        m_groupBefore = context.layout.tensorGroup;
        layer.timed = &m_cache.layer(blocks, context);
        layer.decoding = m_stage.plan.decodesAfterPrefill() ? &m_cache.decoding(blocks, context) : nullptr;
        return layer;
    }

    void add(const StageLayer& layer, int number)
    {
        m_chunk.layers.emplace_back(layer).number = number;
        const LayerProgram& program = layer.program();
        LayerSums& sums = m_chunk.sums;
        sums.parameters += program.parameters;
        sums.addTrained(program);
        sums.tiedParameters += program.tiedParameters;
        sums.modelFlops += program.modelFlops;
        if (layer.decoding != nullptr)
            sums.modelFlops += (m_stage.plan.newTokens - 1) * layer.decoding->program.modelFlops;
        sums.work = withinLimit(sums.work + layer.timed->forward->length + layer.timed->backward->length);
    }

    void countParameters(std::span<const Block> blocks, int layers)
    {
        for (const Block& block : blocks)
            m_chunk.wholeParameters += layers * parameterCount(m_stage.scenario.model, block);
    }

    Chunk& m_chunk;
    const Stage& m_stage;
    int m_index;
    LayerCache& m_cache;
    int m_toRecompute;
    std::optional<Placement> m_groupBefore; ///< the tensor group that the next layer's input comes from
};

} // namespace

void LayerSums::addTrained(const LayerProgram& layer, double count)
{
    for (const ParameterClass of : allOf<ParameterClass>()) {
        trained[of] += count * layer.trained[of];
        regathered[of] += count * layer.regathered[of];
        muonFlops[of] += count * layer.muonFlops[of];
    }
}

LayerSums& LayerSums::operator+=(const LayerSums& other)
{
    parameters += other.parameters;
    trained += other.trained;
    regathered += other.regathered;
    muonFlops += other.muonFlops;
    tiedParameters += other.tiedParameters;
    modelFlops += other.modelFlops;
    work = withinLimit(work + other.work);
    return *this;
}

bool isBody(std::span<const Block> blocks, bool isLayer)
{
    return isLayer && !blockTraitsOf(blocks.front()).isEndLayer;
}

LayerContext contextOf(const Plan& plan, int stage, std::span<const Block> blocks, bool isLayer,
                       Trainability trainability)
{
    const StagePlan& placement = plan.stages[stage];
    const bool body = isBody(blocks, isLayer);
    const Layout& layout = placement.layoutOf(classOf(blocks.front()));
    const Layout& embedding = placement.layoutOf(LayerClass::Embedding);
    // A head can use its part of a whole table, or a table that is cut as it is itself.
    const int cuts = embedding.tensorGroup.ranks * embedding.tableGroup.ranks;
    const bool isCutAlike = cuts == 1 || cuts == layout.tensorGroup.ranks;
    return {.recompute = body ? plan.recompute : Recompute::None,
            .trainability = trainability,
            .activationBits = body ? plan.activationBits : 0,
            .splitsBackward = traitsOf(plan.schedule).splitsBackward,
            .holdsEmbedding = body || (holdsEmbedding(placement) && isCutAlike),
            .mix = plan.mix,
            .lengths = plan.lengths,
            .layout = layout};
}

std::span<const Stage> StageBuilder::build(const Scenario& scenario, const Plan& plan, Detail detail)
{
    const std::size_t chunksEach = plan.stages.front().chunks.size();
    m_stages.clear();
    m_keys.clear();

    // Rank classes are timed one after another and compared pass by pass, so each stage needs passes of its own.
    const bool sharesChunks = detail == Detail::TotalsOnly && plan.mostRankClasses() == 1;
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
                          .firstLayer = plan.freezePlan.isUniform() ? firstLayerOfItsLike(scenario.model, place)
                                                                    : place.firstLayer,
                          .layers = place.layers,
                          .beginsModel = !place.previous.exists(),
                          .endsModel = !place.next.exists(),
                          .holdsEmbedding = !place.next.exists() && holdsEmbedding(placement)};
            const Chunk* alike = sharesChunks ? findChunk(key) : nullptr;
            chunks[chunk] = alike != nullptr ? alike : &addChunk(stage, index, place, key);
        }
        if (index > 0 && std::ranges::equal(chunks, m_stages.back().chunks)) {
            stage.sums = m_stages.back().sums;
        } else {
            for (const Chunk* chunk : chunks)
                stage.sums += chunk->sums;
        }
        m_stages.push_back(stage);
    }
    return m_stages;
}

inline const Chunk* StageBuilder::findChunk(const Key& key) const
{
    for (std::size_t back = 1; back <= std::min(m_keys.size(), chunksLookedBack); ++back) {
        if (const std::size_t index = m_keys.size() - back; m_keys[index] == key)
            return &m_chunks[index];
    }
    return nullptr;
}

const Chunk& StageBuilder::addChunk(const Stage& stage, int index, const ChunkPlan& place, Key key)
{
    if (m_keys.size() == m_chunks.size())
        m_chunks.emplace_back().index = static_cast<int>(m_keys.size());
    Chunk& chunk = m_chunks[m_keys.size()];
    m_keys.push_back(key);
    ChunkFiller(chunk, stage, index, m_cache).fill(place);
    return chunk;
}

} // namespace shardscope
