#include "core/engine/blocks/blocks.h"

#include <cmath>

namespace shardscope {
namespace {

using Step = LayerBuilder::Step;

/// Fused attention also rebuilds the scores that it did not store: five GEMMs against two.
constexpr double fusedBackwardRatio = 2.5;

/// The attention proper, for the heads of one tensor-parallel rank.
struct Core {
    double heads = 1;
    double kvHeads = 1;
    double keySize = 1;
    double valueSize = 1;
    double keysPerQuery = 1;
    int window = 0;
    double latentSize = 0; ///< of latent attention: what it caches for a token, for all heads

    double queryWidth() const { return heads * keySize; }
    double keyValueWidth() const { return kvHeads * (keySize + valueSize); }
    double outputWidth() const { return heads * valueSize; }
};

/// Of so many tokens, those within the window. A window of 0 sets no limit.
double withinWindow(double tokens, int window)
{
    return window > 0 ? std::min<double>(window, tokens) : tokens;
}

/// How many keys a query sees on average under a mask and a window.
double visibleKeys(double sequence, int window, bool causal)
{
    const double reach = withinWindow(sequence, window);
    return causal ? reach - reach * (reach - 1) / (2 * sequence) : reach;
}

double flopsOf(const LayerBuilder& layer, const Core& core)
{
    return 2 * layer.tokens() * core.keysPerQuery * core.heads * (core.keySize + core.valueSize);
}

/// Without a fused kernel the whole score matrix is computed and stored, masked half and all.
void addUnfused(LayerBuilder& layer, const Core& core, double keyShare)
{
    const double samples = layer.context().layout.microBatch;
    const double queries = layer.tokens() / samples;
    const double keys = keyShare * layer.scenario().workload.sequence;
    const double matrices = samples * core.heads;
    const double scoreCount = matrices * queries * keys;
    const double scoreBytes = scoreCount * layer.elementBytes();
    const auto gemm = [&](std::string_view name, const Matmul& shape) {
        layer.kernel(name, TimeCategory::Gemm, shape, Matmul{shape.rows, shape.depth, shape.columns, matrices},
                     RecomputeGroup::AttentionCore);
        layer.addBackward(
            {{{name, TimeCategory::Gemm, Role::Backward, Matmul{shape.depth, shape.columns, shape.rows, matrices}}}});
    };

    gemm("Attention scores", {queries, keys, core.keySize, matrices});
    layer.elementwise("Softmax", scoreBytes, {2, 3}, RecomputeGroup::AttentionCore);
    layer.keep(scoreBytes, RecomputeGroup::AttentionCore);
    if (layer.scenario().model.dropout) {
        layer.elementwise("Attention dropout", scoreBytes, {2.5, 2.5}, RecomputeGroup::AttentionCore);
        layer.keep(scoreCount, RecomputeGroup::AttentionCore);
        layer.keep(scoreBytes, RecomputeGroup::AttentionCore);
    }
    gemm("Attention values", {queries, core.valueSize, keys, matrices});
}

/// FlashAttention-3 has no dropout, and the runs that use it on tuned stacks go at FlashAttention-2's pace.
AttentionKernel kernelFor(const Scenario& scenario)
{
    const bool drops = scenario.model.dropout && scenario.workload.mode != Mode::Inference;
    return drops && scenario.stack.attentionKernel == AttentionKernel::Tuned ? AttentionKernel::Flash2
                                                                             : scenario.stack.attentionKernel;
}

/// Attends to `keyShare` of the keys.
void addKernels(LayerBuilder& layer, const Core& core, double keyShare)
{
    const Stack& stack = layer.scenario().stack;
    if (!stack.flashAttention) {
        addUnfused(layer, core, keyShare);
        return;
    }
    const FusedAttention forward{.flops = keyShare * flopsOf(layer, core),
                                 .keysPerQuery = keyShare * core.keysPerQuery,
                                 .queries = layer.tokens() * core.heads,
                                 .headSize = core.keySize,
                                 .bytes =
                                     layer.tensorBytes(core.queryWidth() + core.keyValueWidth() + core.outputWidth()),
                                 .kernel = kernelFor(layer.scenario())};
    FusedAttention backward = forward;
    backward.flops *= fusedBackwardRatio;
    backward.bytes *= 2;
    layer.kernel("Attention", TimeCategory::Gemm, forward, backward, RecomputeGroup::AttentionCore);
}

/// Each round works on the keys and values at hand while the next ones arrive. Going back, their gradients travel
/// with them.
void addRing(LayerBuilder& layer, const Core& core)
{
    const Placement& group = layer.context().layout.contextGroup;
    const Send blocks{layer.tensorBytes(core.keyValueWidth()), group.nodes > 1};
    // Under a window a device needs only the keys of its nearest neighbours.
    const double windowRanks = 1 + std::ceil(1.0 * core.window * group.ranks / layer.scenario().workload.sequence);
    const int reached = core.window > 0 && layer.scenario().stack.flashAttention
                            ? static_cast<int>(std::min<double>(windowRanks, group.ranks))
                            : group.ranks;
    // A longer ring is drawn as this many rounds, each standing for several.
    constexpr int mostRounds = 64;
    const int rounds = std::min(reached, mostRounds);
    const double merged = static_cast<double>(reached) / rounds;
    const int kernels = layer.scenario().stack.flashAttention ? 1 : 3;
    const auto pass = [&](Role role, double copies, int beside) {
        const Operation send{"Ring keys and values", TimeCategory::SendRecv, role,
                             Send{copies * blocks.bytes, blocks.crossesNodes}, merged};
        return Step{send, RecomputeGroup::AttentionCore, beside};
    };
    layer.addBackward({pass(Role::Backward, 1, 0)});
    for (int round = 0; round < rounds; ++round) {
        if (round + 1 < rounds)
            layer.addForward(pass(Role::Forward, 1, kernels));
        addKernels(layer, core, 1.0 / rounds);
        if (round > 0) {
            layer.addBackward({pass(Role::Backward, 2, kernels)});
            layer.elementwise("Merge attention", merged * layer.tensorBytes(core.outputWidth()), {3, 6},
                              RecomputeGroup::AttentionCore);
        }
    }
}

/// The bytes of keys and values that the device holds for a micro-batch of samples so long.
double cachedBytes(const LayerBuilder& layer, const Core& core, double length)
{
    const Layout& layout = layer.context().layout;
    return layout.microBatch * withinWindow(length, core.window) / layout.contextGroup.ranks *
           (core.latentSize > 0 ? core.latentSize : core.keyValueWidth()) * layer.elementBytes();
}

/// A new token reads the whole cache. That grows evenly, so every pass is priced at its mean length.
void addDecoding(LayerBuilder& layer, const Core& core)
{
    const Workload& workload = layer.scenario().workload;
    const Placement& group = layer.context().layout.contextGroup;
    const double length = workload.sequence + std::max(workload.newTokens, 2) / 2.0;
    const double keys = withinWindow(length, core.window) / group.ranks;
    // Latent attention works on the latents themselves, as keys and as values.
    const double width = core.latentSize > 0 ? 2 * core.latentSize : core.keySize + core.valueSize;
    const double queries = layer.tokens() * core.heads;
    // The kernel splits the keys between its tiles, since there are too few queries to fill the device.
    const FusedAttention attention{.flops = 2 * queries * keys * width,
                                   .keysPerQuery = keys,
                                   .queries = queries * keys,
                                   .headSize = core.keySize,
                                   .bytes = cachedBytes(layer, core, length),
                                   .kernel = layer.scenario().stack.attentionKernel};
    layer.countAttention(attention.flops);
    layer.addForward({{"Attention over the cache", TimeCategory::Gemm, Role::Forward, attention}});
    layer.addForward({{"Merge attention", TimeCategory::AllReduce, Role::Forward,
                       Collective{TimeCategory::AllReduce, layer.tensorBytes(core.outputWidth()), group}}});
}

void addWholeSequence(LayerBuilder& layer, const Core& core)
{
    const Layout& layout = layer.context().layout;
    const double inputBytes = layer.tensorBytes(core.queryWidth() + core.keyValueWidth());
    const double outputBytes = layer.tensorBytes(core.outputWidth());
    layer.countAttention(flopsOf(layer, core));
    layer.keep(inputBytes, RecomputeGroup::Gemm);
    // The gradients of queries, keys and values are joined again for their projection.
    layer.addBackward({{{"Join heads", TimeCategory::OtherCompute, Role::Backward, MemoryBound{2 * inputBytes}}}});
    if (layout.contextGroup.ranks == 1) {
        addKernels(layer, core, 1);
    } else if (layout.contextMethod == ContextMethod::Ring) {
        addRing(layer, core);
    } else {
        // Every device needs a whole key-value head, so with too few of them some are sent to several.
        const double copies = std::max(1.0, layout.contextGroup.ranks / core.kvHeads);
        layer.exchange("Tokens for heads",
                       {TimeCategory::AllToAll, layer.tensorBytes(core.queryWidth() + copies * core.keyValueWidth()),
                        layout.contextGroup});
        addKernels(layer, core, 1);
        layer.exchange("Heads for tokens", {TimeCategory::AllToAll, outputBytes, layout.contextGroup});
    }
    // The fused kernel needs its own output, which is otherwise the tensor that the next GEMM keeps.
    const bool reordered = layout.contextGroup.ranks > 1 && layout.contextMethod == ContextMethod::AllToAll;
    if (layer.scenario().stack.flashAttention &&
        (layer.usesFp8() || reordered || layer.context().trainability == Trainability::Frozen))
        layer.keep(outputBytes, RecomputeGroup::AttentionCore);
}

void addCore(LayerBuilder& layer, const Core& core)
{
    if (const int newTokens = newTokensOf(layer.scenario()); newTokens > 0)
        layer.program().cacheBytes += cachedBytes(layer, core, layer.scenario().workload.sequence + newTokens - 1);
    if (layer.context().decodes)
        addDecoding(layer, core);
    else
        layer.addDetail([&] { addWholeSequence(layer, core); });
}

void addRotary(LayerBuilder& layer, double width)
{
    constexpr MemoryPasses fused{2, 2};
    constexpr MemoryPasses stepByStep{10, 12, 8};
    layer.elementwise("Rotary positions", layer.tensorBytes(width),
                      layer.scenario().stack.fusedElementwise ? fused : stepByStep);
}

void addOutput(LayerBuilder& layer, const Core& core, bool bias)
{
    const double hidden = layer.scenario().model.hidden;
    layer.addParameters(core.outputWidth() * hidden + (bias ? hidden : 0));
    layer.linear({"Attention output", core.outputWidth(), hidden, Split::RowParallel});
}

} // namespace

void addBlock(LayerBuilder& layer, const Attention& attention)
{
    const double hidden = layer.scenario().model.hidden;
    const double headSize = attention.headSize;
    const Core core{.heads = layer.partOf(attention.heads, layer.tp()),
                    .kvHeads = layer.partOf(attention.kvHeads, layer.tp()),
                    .keySize = headSize,
                    .valueSize = headSize,
                    .keysPerQuery =
                        visibleKeys(layer.scenario().workload.sequence, attention.slidingWindow, attention.causal),
                    .window = attention.slidingWindow};
    const double qkv = core.queryWidth() + core.keyValueWidth();
    const double key = core.kvHeads * headSize;
    layer.addParameters(qkv * (hidden + (attention.qkvBias ? 1 : 0)));
    layer.countGemms(hidden * 2 * (attention.heads + attention.kvHeads) * headSize);

    if (attention.norms > 0)
        addNorm(layer);
    layer.linear({.name = "QKV projection",
                  .inputs = hidden,
                  .outputs = qkv,
                  .split = Split::ColumnParallel,
                  .inputMadeBy = RecomputeGroup::Elementwise,
                  .branches = 3});
    if (attention.queryKeyNorm)
        addNorm(layer, 2 * headSize, layer.tensorBytes(core.queryWidth() + key));
    if (attention.rotary)
        addRotary(layer, core.queryWidth() + key);
    addCore(layer, core);
    addOutput(layer, core, attention.outputBias);
    if (attention.norms > 1)
        addNorm(layer);
    addResidual(layer);
}

/// Every tensor-parallel rank holds the narrow projections whole, and its own heads' part of the wide ones.
void addBlock(LayerBuilder& layer, const LatentAttention& attention)
{
    const double hidden = layer.scenario().model.hidden;
    const double heads = layer.partOf(attention.heads, layer.tp());
    const Core core{.heads = heads,
                    .kvHeads = heads,
                    .keySize = static_cast<double>(attention.keySize + attention.rotarySize),
                    .valueSize = static_cast<double>(attention.valueSize),
                    .keysPerQuery = visibleKeys(layer.scenario().workload.sequence, 0, true),
                    .window = 0,
                    .latentSize = static_cast<double>(attention.keyValueRank + attention.rotarySize)};
    const double ranks = attention.queryRank + attention.keyValueRank;
    const double latents = ranks + attention.rotarySize;
    const double queryInputs = attention.queryRank > 0 ? attention.queryRank : hidden;
    const double keyValueSize = attention.keySize + attention.valueSize;
    const double expansionPerHead = queryInputs * core.keySize + attention.keyValueRank * keyValueSize;
    layer.addParameters(latents * (hidden + (attention.bias ? 1 : 0)) + heads * expansionPerHead);
    layer.countGemms(hidden * latents + attention.heads * (expansionPerHead + core.valueSize * hidden));

    addNorm(layer);
    layer.linear({"Latent projection", hidden, latents, Split::None, RecomputeGroup::Elementwise, layer.ownTokens()});
    addNorm(layer, ranks, layer.ownTokens() * ranks * layer.elementBytes());
    layer.linear(
        {"Query expansion", queryInputs, core.queryWidth(), Split::ColumnParallel, RecomputeGroup::Elementwise});
    layer.linear({"Key-value expansion", static_cast<double>(attention.keyValueRank), heads * keyValueSize,
                  Split::ColumnParallel, RecomputeGroup::Elementwise});
    addRotary(layer, 2 * core.queryWidth());
    addCore(layer, core);
    addOutput(layer, core, attention.bias);
    addResidual(layer);
}

} // namespace shardscope
