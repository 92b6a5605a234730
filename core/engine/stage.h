#pragma once

#include "core/engine/layer_timing.h"

namespace shardscope {

/// The number that the embedding, the head and the optimizer have in place of a layer's.
inline constexpr int noLayer = -1;

/// A layer, or one of its blocks where the stack fetches those one by one.
struct StageLayer {
    const TimedLayer* timed;
    const TimedLayer* decoding; ///< null unless tokens are generated
    int number;                 ///< in the whole model, from 0
    bool isBody = false;        ///< only these are recomputed, quantized and offloaded
    bool precedesJoin = false;  ///< it is the embedding, or runs beside the embedding's traffic
    /// Where its activations are offloaded: so many layers run beside their copy, in each direction. Else 0.
    int offloadSlack = 0;

    Trainability trainability() const { return timed->context.trainability; }
    const LayerProgram& program() const { return timed->program; }
};

/// What some layers add up to on one device, before ZeRO.
struct LayerSums {
    Parameters parameters;
    Parameters trained;
    Parameters regathered{};
    Parameters muonFlops{};
    double tiedParameters = 0;
    double modelFlops = 0; ///< for one micro-batch, with all the tokens that it generates
    Duration work{};       ///< forward and backward, for one micro-batch

    /// Adds only what the optimizer needs to know, of so many such layers.
    void addTrained(const LayerProgram& layer, double count = 1);
    LayerSums& operator+=(const LayerSums& other);
};

/// A chunk's layers as they are run. Unless every pass is recorded, chunks that would be run alike are one object,
/// so that their passes are timed once.
struct Chunk {
    int index = 0; ///< among the distinct chunks of the step
    std::vector<StageLayer> layers;
    LayerSums sums;
    std::int64_t wholeParameters = 0; ///< over all the ranks, copies not counted
};

/// All that a stage's costs depend on, besides its layers. It refers to what it was made from.
struct StageContext {
    const Scenario& scenario;
    const Plan& plan;
    const StagePlan& placement;
    const CostModel& costs;
    Detail detail = Detail::TotalsOnly;

    const Device& device() const { return scenario.cluster.groups[placement.layout.nodeGroup].device; }

    /// Between how many replicas this part of the state is divided.
    int shards(Zero part, ParameterClass of) const
    {
        const Replicas& replicas = placement.replicas[of];
        return stageOf(replicas.zero) >= stageOf(part) ? replicas.sharding.ranks : 1;
    }

    bool isSharded(Zero part) const
    {
        return std::ranges::any_of(allOf<ParameterClass>(), [&](ParameterClass of) { return shards(part, of) > 1; });
    }

    /// Whether each pass that finishes weight gradients sums them over some replicas, and not only the last.
    bool reducesInEveryPass() const
    {
        return isSharded(Zero::Gradients) || plan.syncsEveryMicroBatch || plan.offloadsGradients;
    }
    bool overlapsReduction() const { return scenario.stack.overlapsReduction(isSharded(Zero::Weights)); }
};

/// What one device of a pipeline stage holds.
struct Stage : StageContext {
    std::span<const Chunk* const> chunks;
    LayerSums sums;
};

/// Profiles list the embedding and the head as layers.
bool isBody(std::span<const Block> blocks, bool isLayer);

/// How the plan runs a layer on that stage, leaving aside its neighbours.
LayerContext contextOf(const Plan& plan, int stage, std::span<const Block> blocks, bool isLayer,
                       Trainability trainability);

/// Deals the layers out to the stages. It keeps its storage from one plan to the next.
class StageBuilder {
public:
    explicit StageBuilder(LayerCache& cache) : m_cache(cache) {}

    /// They last until the next call.
    std::span<const Stage> build(const Scenario& scenario, const Plan& plan, Detail detail);

    std::size_t distinctChunks() const { return m_keys.size(); }

private:
    /// Chunks of one plan with equal keys are run alike.
    struct Key {
        int likeStage = 0;  ///< a stage that is placed in the same way
        int firstLayer = 0; ///< of their group, if the layers are all in one
        int layers = 0;
        bool beginsModel = false;
        bool endsModel = false;
        bool holdsEmbedding = false;

        bool operator==(const Key&) const = default;
    };

    /// Null unless one of the latest has that key.
    const Chunk* findChunk(const Key& key) const;
    const Chunk& addChunk(const Stage& stage, int index, const ChunkPlan& place, Key key);

    LayerCache& m_cache;
    std::vector<Stage> m_stages;
    std::vector<const Chunk*> m_chunksOfStages;
    std::deque<Chunk> m_chunks;
    std::vector<Key> m_keys; ///< of the first so many chunks, which are in use
};

} // namespace shardscope
