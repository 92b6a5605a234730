#pragma once

#include "core/engine/pass.h"
#include "core/engine/pipeline_order.h"

namespace shardscope {

inline constexpr int noPass = -1;

/// Indices into StepProgram::passes.
struct PassIndices : EnumArray<PassKind, int> {
    PassIndices()
    {
        for (const PassKind kind : allOf<PassKind>())
            (*this)[kind] = noPass;
    }
};

struct PipelineSend {
    Duration time{};
    double bytes = 0; ///< from each device
};

struct ChunkProgram {
    ChunkId previous;
    ChunkId next;
    PipelineSend toNext{};     ///< one activation forward, or one gradient back
    PipelineSend decodeSend{}; ///< of a decode pass; from the model's end, the new tokens to its start
    bool getsGradient = true;  ///< false where nothing up to its end is trained
    Duration weightsAt{};      ///< the earliest start at which every layer finds its weights gathered
    int decodePass = noPass;
};

struct StageProgram {
    PassIndices oncePerStep;

    // Where every pass is recorded, these are the stage's own.
    int firstPass = 0;
    int passCount = 0;
};

/// All that is needed to time a step.
struct StepProgram {
    std::vector<Pass> passes;
    std::vector<StageProgram> stages;
    std::vector<ChunkProgram> chunks; ///< stage by stage, as many for each
    std::shared_ptr<const PipelineOrder> order;
    std::vector<int> passOfTask; ///< for each task of the order's sequence that is a pass
    int rounds = 1;              ///< the micro-batches that go through each chunk
    int newTokens = 0;           ///< that decode passes generate after the forward passes
    bool isRound = false;        ///< of a server, whose pipeline is full when it begins
    bool overlapSends = true;

    /// Where micro-batches differ in length, the variant of each. `chunks` and `passOfTask` are then there once for
    /// each variant.
    std::vector<int> variantOf;

    std::size_t variants() const { return chunks.size() / (stages.size() * chunksPerStage()); }
    std::size_t chunksPerStage() const { return order->shape.chunks; }
    std::size_t indexOf(ChunkId id) const { return id.stage * chunksPerStage() + id.chunk; }
    const ChunkProgram& chunk(ChunkId id) const { return chunks[indexOf(id)]; }

    std::span<const ChunkProgram> chunksOf(std::size_t variant) const
    {
        const std::size_t each = stages.size() * chunksPerStage();
        return std::span(chunks).subspan(variant * each, each);
    }

    std::span<const Pass> passesOf(int stage) const
    {
        return std::span(passes).subspan(stages[stage].firstPass, stages[stage].passCount);
    }

    /// Returns its index.
    int add(Pass&& pass);
};

/// `tensorBytes` is what a layer leaves, before tensor parallelism splits it.
PipelineSend sendOf(const StageContext& from, const StageContext& to, double tensorBytes, int tier);

/// Times every kind of pass that the schedule has, once for each distinct chunk. It keeps its storage between steps.
class ProgramBuilder {
public:
    explicit ProgramBuilder(LayerCache& cache) : m_cache(cache) {}

    /// `program` must have its order already.
    void build(StepProgram& program, std::span<const Stage> stages, std::size_t distinctChunks);

private:
    /// A paired pass, by its backward half.
    struct TimedPair {
        const Chunk* partner = nullptr;
        bool isLast = false;
        int pass = noPass;
    };

    struct TimedChunk {
        PassIndices usual;
        PassIndices last; ///< for the pass that completes the chunk's gradients
        std::vector<TimedPair> pairs{};
    };

    /// Times it, unless an alike chunk has the same.
    int passFor(StepProgram& program, const Stage& stage, const Slot& slot, bool isLast);
    int& knownPair(const Stage& stage, Slot slot, bool isLast);

    LayerCache& m_cache;
    std::vector<TimedChunk> m_timed;
    std::vector<Duration> m_weightsAt;
};

/// One program of the same step built for several lengths. What is done once a step is the middle one's.
StepProgram withVariants(std::span<const StepProgram> variants, std::vector<int> variantOf);

/// The rank classes of a stage begin each pass together, and it lasts until the slowest is done. `rank classes` has the
/// same step built for each of them in turn. Returns the program that they keep together, without its spans.
///
/// Their sums of gradients are moved to when the last of them takes part, unless `computeWaits` for such traffic.
StepProgram inLockstep(std::span<StepProgram> rankClasses, bool computeWaits);

} // namespace shardscope
