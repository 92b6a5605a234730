
#include "core/engine/blocks/attention_core.h"

#include <cmath>

namespace shardscope {
namespace {

using Step = LayerBuilder::Step;

/// Of so many tokens, those within the window. A window of 0 sets no limit.
double withinWindow(double tokens, int window)
{
    return window > 0 ? std::min<double>(window, tokens) : tokens;
}

/// On average over a whole sequence.
double keysPerQueryOf(const AttentionCore& core, double sequence)
{
    if (!core.isCausal)
        return withinWindow(sequence, core.window);
    if (core.compression > 0)
        return visibleKeys(sequence, core.window) + visibleKeys(sequence / core.compression, core.topKeys);
    if (!core.isChunked || core.window == 0)
        return visibleKeys(sequence, core.topKeys > 0 ? core.topKeys : core.window);
    const double rest = std::fmod(sequence, core.window);
    return ((sequence - rest) * (core.window + 1) + rest * (rest + 1)) / (2 * sequence);
}

double keysPerQueryOf(const LayerBuilder& layer, const AttentionCore& core)
{
    return visibleBeyondPrefix(layer, [&](double sequence) { return keysPerQueryOf(core, sequence); });
}

/// The keys of a sample so long that are cached, or with `topKeys` those that its next token reads.
double keysAt(const AttentionCore& core, double length, int topKeys = 0)
{
    const double near = withinWindow(length, core.window);
    return core.compression > 0 ? near + withinWindow(std::floor(length / core.compression), topKeys)
                                : withinWindow(near, topKeys);
}

double flopsOf(const LayerBuilder& layer, const AttentionCore& core)
{
    return 2 * layer.tokens() * keysPerQueryOf(layer, core) * core.heads * (core.keySize + core.valueSize);
}

/// Without a fused kernel the whole score matrix is computed and stored, masked half and all.
void addUnfused(LayerBuilder& layer, const AttentionCore& core, double keyShare)
{
    const double samples = layer.samples();
    const double queries = layer.tokens() / samples;
    const double keys = keyShare * layer.scenario().workload.sequence * layer.context().lengths.tokens;
    const double matrices = samples * core.heads;
    const double scoreCount = matrices * queries * keys;
    const double scoreBytes = scoreCount * layer.elementBytes();
    const auto gemm = [&](std::string_view name, const Matmul& shape) {
        layer.kernel(name, TimeCategory::Attention, shape, Matmul{shape.rows, shape.depth, shape.columns, matrices},
                     RecomputeGroup::AttentionCore);
        layer.addBackward({{{name, TimeCategory::Attention, Role::Backward,
                             Matmul{shape.depth, shape.columns, shape.rows, matrices}}}});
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
void addKernels(LayerBuilder& layer, const AttentionCore& core, double keyShare)
{
    const Stack& stack = layer.scenario().stack;
    if (!stack.flashAttention) {
        addUnfused(layer, core, keyShare);
        return;
    }
    const FusedAttention forward{.flops = keyShare * flopsOf(layer, core),
                                 .keysPerQuery = keyShare * keysPerQueryOf(layer, core),
                                 .queries = layer.tokens() * core.heads,
                                 .headSize = core.keySize,
                                 .bytes =
                                     layer.tensorBytes(core.queryWidth() + core.keyValueWidth() + core.outputWidth()),
                                 .kernel = kernelFor(layer.scenario())};
    FusedAttention backward = forward;
    backward.flops *= fusedBackwardRatio;
    backward.bytes *= 2;
    layer.kernel("Attention", TimeCategory::Attention, forward, backward, RecomputeGroup::AttentionCore);
}

/// Each round works on the keys and values at hand while the next ones arrive. Going back, their gradients travel
/// with them.
void addRing(LayerBuilder& layer, const AttentionCore& core)
{
    const Placement& group = layer.context().layout.contextGroup;
    const Send blocks{layer.tensorBytes(core.keyValueWidth()), group.tier()};
    // Under a window a device needs only the keys of its nearest neighbours.
    const double windowRanks = 1 + std::ceil(1.0 * core.window * group.ranks / layer.scenario().workload.sequence);
    const int reached = core.window > 0 && core.compression == 0 && layer.scenario().stack.flashAttention
                            ? static_cast<int>(std::min<double>(windowRanks, group.ranks))
                            : group.ranks;
    // A longer ring is drawn as this many rounds, each standing for several.
    constexpr int mostRounds = 64;
    const int rounds = std::min(reached, mostRounds);
    const double merged = static_cast<double>(reached) / rounds;
    const int kernels = layer.scenario().stack.flashAttention ? 1 : 3;
    const auto pass = [&](Role role, double copies, int beside) {
        const Operation send{"Ring keys and values", TimeCategory::SendRecv, role,
                             Send{copies * blocks.bytes, blocks.tier}, merged};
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

/// Every device gets all the keys and values first. Going back it gets them again, and sums their gradients.
void addGathered(LayerBuilder& layer, const AttentionCore& core)
{
    constexpr std::string_view name = "All keys and values";
    const Placement& group = layer.context().layout.contextGroup;
    const double bytes = group.ranks * layer.tensorBytes(core.keyValueWidth());
    const auto transfer = [&](TimeCategory kind, Role role) {
        return Step{{name, kind, role, Collective{kind, bytes, group}}};
    };
    layer.addForward(transfer(TimeCategory::AllGather, Role::Forward));
    layer.addBackward({transfer(TimeCategory::ReduceScatter, Role::Backward)});
    addKernels(layer, core, 1);
    // A layer that is redone in full has just gathered them.
    if (layer.context().recompute != Recompute::Full)
        layer.addBackward({transfer(TimeCategory::AllGather, Role::Backward)});
    layer.program().workingBytes += 2 * bytes;
}

/// The bytes that so many keys of one sample, with their values, take on the device.
double cachedBytes(const LayerBuilder& layer, const AttentionCore& core, double keys)
{
    return keys / layer.context().layout.contextGroup.ranks *
           (core.latentSize > 0 ? core.latentSize : core.keyValueWidth()) * cachedValueBytes(layer);
}

void addDecoding(LayerBuilder& layer, const AttentionCore& core)
{
    const Placement& group = layer.context().layout.contextGroup;
    const double keysRead = keysAt(core, meanDecodedLength(layer.scenario().workload), core.topKeys);
    const double keys = keysRead / group.ranks;
    // Latent attention works on the latents themselves, as keys and as values.
    const double width = core.latentSize > 0 ? 2 * core.latentSize : core.keySize + core.valueSize;
    const double queries = layer.tokens() * core.heads;

    // A server's kernel puts the queries that share their keys into one tile, and computes all its rows.
    constexpr double tileRows = 64;
    const double rows = queries / layer.samples() / (core.latentSize > 0 ? 1 : core.kvHeads);
    const double padding = layer.context().mix ? std::max(1.0, tileRows / rows) : 1;

    const FusedAttention attention{.flops = 2 * padding * queries * keys * width,
                                   .keysPerQuery = keys,
                                   .queries = padding * queries,
                                   .headSize = core.keySize,
                                   .bytes = layer.samples() * cachedBytes(layer, core, keysRead),
                                   .kernel = layer.scenario().stack.attentionKernel};
    layer.countAttention(attention.flops / padding);
    layer.addForward({{"Attention over the cache", TimeCategory::Attention, Role::Forward, attention}});
    layer.addForward({{"Merge attention", TimeCategory::AllReduce, Role::Forward,
                       Collective{TimeCategory::AllReduce, layer.tensorBytes(core.outputWidth()), group}}});
}

void addWholeSequence(LayerBuilder& layer, const AttentionCore& core)
{
    const Layout& layout = layer.context().layout;
    const double inputBytes = layer.tensorBytes(core.queryWidth() + core.keyValueWidth());
    const double outputBytes = layer.tensorBytes(core.outputWidth());
    layer.countAttention(flopsOf(layer, core));
    layer.keep(inputBytes, core.latentSize > 0 ? RecomputeGroup::Expansion : RecomputeGroup::Gemm);
    // The gradients of queries, keys and values are joined again for their projection.
    layer.addBackward({{{"Join heads", TimeCategory::OtherCompute, Role::Backward, MemoryBound{2 * inputBytes}}}});
    if (layout.contextGroup.ranks == 1) {
        addKernels(layer, core, 1);
    } else if (layout.contextMethod == ContextMethod::Ring) {
        addRing(layer, core);
    } else if (layout.contextMethod == ContextMethod::AllGather) {
        addGathered(layer, core);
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
    if (layer.scenario().stack.flashAttention && (layer.casts() || reordered || !layer.learns(LoraTarget::Output)))
        layer.keep(outputBytes, RecomputeGroup::AttentionCore);
}

} // namespace

double visibleKeys(double sequence, int limit)
{
    const double reach = withinWindow(sequence, limit);
    return reach - reach * (reach - 1) / (2 * sequence);
}

double meanDecodedLength(const Workload& workload)
{
    return workload.sequence + std::max(workload.newTokens, 2) / 2.0;
}

double cachedValueBytes(const LayerBuilder& layer)
{
    // At 8 bits a cache has one scale for a whole tensor.
    const NumberFormatTraits& format = traitsOf(cacheFormatOf(layer.scenario()));
    return format.bits == 0 ? layer.elementBytes() : (format.bits + (format.bits < 8 ? format.scaleBits : 0)) / 8;
}

void addCore(LayerBuilder& layer, const AttentionCore& core)
{
    layer.enter(Site::CoreAttn);
    if (newTokensOf(layer.scenario()) > 0 && core.ownsCache)
        layer.addCache([&](double length) { return cachedBytes(layer, core, keysAt(core, length)); }, core.window == 0);
    layer.forEachPhase([&] {
        if (layer.decodes())
            addDecoding(layer, core);
        else
            layer.addDetail([&] { addWholeSequence(layer, core); });
    });
}

void addRotary(LayerBuilder& layer, double width)
{
    constexpr MemoryPasses fused{2, 2};
    constexpr MemoryPasses stepByStep{10, 12, 8};
    layer.elementwise("Rotary positions", layer.tensorBytes(width),
                      layer.scenario().stack.fusedElementwise ? fused : stepByStep);
}

void addOutputGate(LayerBuilder& layer, double outputWidth, double gateWidth)
{
    layer.keep(layer.tensorBytes(gateWidth), RecomputeGroup::Gemm);
    layer.keep(layer.tensorBytes(outputWidth), RecomputeGroup::AttentionCore);
    layer.elementwise("Output gate", layer.tensorBytes(outputWidth), {3, 5}, RecomputeGroup::Elementwise);
}

} // namespace shardscope
