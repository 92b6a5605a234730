#pragma once

#include "core/engine/lowering.h"

#include <tuple>

namespace shardscope {

double momentBytesOf(const Workload& workload);
StateBytes stateBytesPerParameter(const Scenario& scenario);
double embeddingValueBytes(const Scenario& scenario);

/// What selective recompute may do with an operation and its output.
enum class RecomputeGroup : std::uint8_t {
    Never,
    AttentionCore,
    Norm,
    Activation,
    Elementwise, ///< any other such kernel
    Gemm,
    Expansion, ///< a GEMM that widens latent attention's queries, keys or values
};

/// Where in a layer an operation or a stored tensor is, for recompute and offload by module.
enum class Site : std::uint8_t {
    Other,
    AttnNorm,
    QkvLinear,
    MlaUpProj,
    CoreAttn,
    AttnProj,
    MlpNorm,
    Mlp,
    SharedExperts,
    Router,
    Dispatch, ///< and the way back
    ExpertFc1,
    MoeAct,
    ExpertFc2,
};

/// A GEMM with this device's inputs x outputs part of a weight matrix, or of each of several.
struct Linear {
    std::string_view name;
    double inputs = 1;
    double outputs = 1;
    Split split = Split::None;
    RecomputeGroup inputMadeBy = RecomputeGroup::Never;
    double rows = 0;     ///< for each matrix; 0 for all the tokens
    double matrices = 1; ///< one for each local expert
    ParameterClass weights = ParameterClass::Common;
    bool isBulk = true;   ///< one of a layer's large GEMMs, to which fp8, LoRA and Muon apply
    double branches = 1;  ///< matrices side by side that the model keeps apart, each with an adapter of its own
    double busyShare = 1; ///< of the matrices, those that get any rows at all
    WeightPart part = WeightPart::MixerInput;
    bool sharesInput = false; ///< another GEMM has kept it already
    bool isDown = false;      ///< the second GEMM of an MLP
    double keyOutputs = 0;    ///< this and the next are the parts of a QKV projection that are not the queries
    double valueOutputs = 0;
};

/// The cost of an element-wise step, in reads and writes of its tensor.
struct MemoryPasses {
    double forward = 2;
    double backward = 2;
    int kernels = 1; ///< in each direction
};

/// How a block stands to those next to it. Blocks side by side share one sum over the tp ranks, and one residual.
struct Neighbours {
    bool besideLast = false;
    bool besideNext = false;
};

/// Collects a layer step by step in forward order, and derives its backward pass, recomputation and dependencies.
class LayerBuilder {
public:
    /// An operation before its dependencies are known.
    struct Step {
        Operation operation;
        RecomputeGroup recomputeGroup = RecomputeGroup::Never;
        int kernelsBeside = 0;        ///< for a transfer: how many of the following kernels do not need its result
        bool besideOtherHalf = false; ///< those kernels are not in its list once the backward pass is split
        Site site = Site::Other;      ///< the builder fills it in
    };

    using Steps = std::vector<Step>;

    LayerBuilder(const Scenario& scenario, const LayerContext& context, const Widths& output);

    /// As one CUDA graph, in which the host has no part.
    bool isReplayedWhole() const;

    const Scenario& scenario() const { return m_scenario; }
    const LayerContext& context() const { return m_context; }
    double tp() const { return m_context.layout.tensorGroup.ranks; }

    bool infers() const { return m_scenario.workload.mode == Mode::Inference; }
    bool trainsWeights() const { return m_context.trainability == Trainability::Trained; }

    /// The largest of `ranks` parts of `count`.
    double partOf(double count, double ranks) const;

    /// Those of this device, after context parallelism and table sharding.
    double tokens() const { return m_tokens; }
    /// That those are of.
    double samples() const { return m_samples; }
    /// Whether all of them are new tokens, which attend to a cache.
    bool decodes() const { return m_decodes; }
    /// Those whose logits are wanted when tokens are generated.
    double lastTokens() const;
    /// Where replicas share their experts, those of an average one over this one's.
    double meanLoad() const;
    double elementBytes() const { return m_elementBytes; }
    bool casts() const { return traitsOf(m_scenario.workload.precision).casts(); }
    const LayerExecution& execution() const { return m_context.layout.execution; }
    /// Whether that matrix needs its input for a gradient.
    bool learns(LoraTarget matrix) const;

    /// The bytes of `width` values for each token.
    double tensorBytes(double width) const { return m_tokens * width * m_elementBytes; }

    /// The tokens that this device has between blocks: sequence parallelism deals them out over the tensor group.
    double ownTokens() const { return m_context.layout.sequenceParallel ? m_tokens / tp() : m_tokens; }
    double residualBytes() const { return ownTokens() * m_width * m_elementBytes; }

    /// With its traffic, its gradients, and its input kept for them. Its parameters are not counted here.
    void linear(const Linear& gemm);

    /// A kernel and its counterpart in the backward pass.
    void kernel(std::string_view name, TimeCategory kind, const Work& forward, const Work& backward,
                RecomputeGroup recomputeGroup = RecomputeGroup::Never);
    void elementwise(std::string_view name, double bytes, const MemoryPasses& sweeps,
                     RecomputeGroup recomputeGroup = RecomputeGroup::Never);

    /// A collective that what follows waits for, and its opposite in the backward pass.
    void exchange(std::string_view name, const Collective& collective);

    /// Of what `add` adds, only the memory counts where the stack prices nothing but GEMMs and lookups.
    template <class Add>
    void addDetail(Add add)
    {
        const std::size_t forward = m_forward.size();
        const std::size_t backward = m_backwardReversed.size();
        const Flops flops = m_flops;
        add();
        if (!m_scenario.stack.gemmsOnly)
            return;
        m_forward.resize(forward);
        m_backwardReversed.resize(backward);
        m_flops = flops;
    }

    /// A server's prompts and its decoding requests share each GEMM, but attend apart. This calls `add` for either
    /// kind, as if the layer had only those.
    template <class Add>
    void forEachPhase(Add add)
    {
        if (!m_context.mix) {
            add();
            return;
        }
        const StepMix& mix = *m_context.mix;
        if (!m_decodes)
            workOn(mix.promptTokens, mix.prompts, false, add);
        if (mix.decodes > 0)
            workOn(m_decodes ? m_tokens : m_tokens - mix.promptTokens, mix.decodes, true, add);
    }

    /// What `add` adds works on one token of each decoding request, and is run again for each draft token.
    template <class Add>
    void addDrafts(Add add)
    {
        const int drafts = m_scenario.workload.serving.draftTokens;
        const double requests = m_context.mix.value_or(StepMix()).decodes;
        if (drafts == 0 || requests == 0)
            return;
        const std::size_t first = m_forward.size();
        workOn(requests, requests, true, add);
        for (Step& step : std::span(m_forward).subspan(first))
            step.operation.share *= drafts;
    }

    /// `bytesAt(tokens)` is the cache of one sample of that length. Requests can share only what grows with every
    /// token.
    template <class BytesAt>
    void addCache(BytesAt bytesAt, bool isShared)
    {
        const CachedLengths lengths = cachedLengths();
        m_program.cacheBytes += (m_context.mix ? 1 : m_context.layout.microBatch) * bytesAt(lengths.longest);
        if (m_context.mix)
            m_program.furtherCacheBytes += bytesAt(lengths.usual) - (isShared ? bytesAt(lengths.shared) : 0);
    }

    /// Transfers within a group of one are dropped.
    void addForward(const Step& step);

    /// The steps are in the order in which they run, which is before all that were added earlier. The gradients of
    /// frozen weights are dropped.
    void addBackward(const Steps& steps);

    /// A tensor that the backward pass needs. `madeBy` says which recomputation would make storing it needless.
    void keep(double bytes, RecomputeGroup madeBy = RecomputeGroup::Never);

    /// A tensor that lives only while the layer runs.
    void use(double bytes) { m_widestBytes = std::max(m_widestBytes, bytes); }

    /// Frozen ones have only their weights.
    void addParameters(double count, ParameterClass of = ParameterClass::Common);

    /// The same with these bytes for each. Sparse ones are updated where their gradient arises.
    enum class Gradient : std::uint8_t { Whole, Sparse };
    void addParameters(double count, const StateBytes& each, Gradient gradient);

    /// Counts the model FLOPs of multiplying every token by `weights` values, which all tensor ranks share.
    void countGemms(double weights) { m_flops.gemms += 2 * m_tokens * weights / tp(); }
    void countAttention(double flops) { m_flops.attention += flops; }

    /// These hold for the blocks that are added from now on.
    void enter(Site site) { m_site = site; }
    void setFormats(const WeightFormats& formats) { m_formats = formats; }
    void setNeighbours(Neighbours neighbours) { m_neighbours = neighbours; }
    Neighbours neighbours() const { return m_neighbours; }

    /// For the figures that blocks add to directly.
    LayerProgram& program() { return m_program; }

    /// `inputBytes` is all that full recompute keeps.
    LayerProgram finish(double inputBytes) &&;

private:
    /// Of the forward pass.
    struct Flops {
        double gemms = 0;
        double attention = 0;
        double adapters = 0;
    };

    /// How a matrix that is not trained is stored.
    struct Storage {
        NumberFormat format = NumberFormat::Auto;
        double bytesEach = 0; ///< with scales and padding; 0 for Auto
    };

    /// In tokens. A server's are whole pages.
    struct CachedLengths {
        double longest = 0;
        double usual = 0; ///< what a running request holds, on average
        double shared = 0;
    };

    template <class Add>
    void workOn(double tokens, double samples, bool decodes, Add add)
    {
        const std::tuple whole(m_tokens, m_samples, m_decodes);
        std::tie(m_tokens, m_samples, m_decodes) = std::tuple(tokens, samples, decodes);
        add();
        std::tie(m_tokens, m_samples, m_decodes) = whole;
    }

    CachedLengths cachedLengths() const;
    Storage storageOf(const Linear& gemm) const;
    std::optional<Precision> castOf(const Linear& gemm) const;
    /// These two return what they add to the bytes of each weight.
    double addStoredWeights(const Linear& gemm);
    double addMuon(const Linear& gemm);
    Steps dequantizing(const Linear& gemm, Role role) const;
    ParameterClass ownerOf(ParameterClass of) const;
    void addState(double count, ParameterClass of, const StateBytes& each, bool isSummed);
    /// Says whether the matrix has one.
    bool addAdapter(const Linear& gemm, double rows);
    double flopsOfAllPasses() const;
    Steps backwardPass(double inputBytes);
    Step gemmStep(const Linear& gemm, Role role, Matmul shape) const;
    Step tensorStep(std::string_view name, TimeCategory kind, Role role, double width) const;
    Steps gatherThen(const Step& gemm, double width) const;
    Steps thenSum(const Step& gemm, double width) const;
    Steps backwardOf(const Linear& gemm, double rows) const;
    bool runsInPieces() const;
    void addBackwardStep(Step step);
    double shareRedone(RecomputeGroup recomputeGroup, Site site) const;
    void quantizeWhatIsKept(Steps& backward);
    Operations withDependencies(const Steps& steps) const;

    const Scenario& m_scenario;
    const LayerContext& m_context;
    double m_tokens;
    double m_samples;
    bool m_decodes;
    double m_width;
    double m_elementBytes;
    WeightFormats m_formats;
    Neighbours m_neighbours;
    Site m_site = Site::Other;
    Flops m_flops;
    Steps m_forward;
    Steps m_backwardReversed;
    double m_redoneBytes = 0;
    double m_widestBytes = 0;
    LayerProgram m_program;
};

} // namespace shardscope
