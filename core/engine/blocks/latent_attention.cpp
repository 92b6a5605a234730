#include "core/engine/blocks/attention_core.h"

#include <cmath>

namespace shardscope {
namespace {

/// The scores of every earlier key, and the choice of the best. Only the chosen ones have a gradient.
void addIndexScores(LayerBuilder& layer, const Indexer& indexer, double compression)
{
    const LayerContext& context = layer.context();
    const Workload& workload = layer.scenario().workload;
    const double width = 1.0 * indexer.heads * indexer.size;
    const double tokens = layer.ownTokens();
    const auto earlierKeys = [&](double sequence) { return visibleKeys(sequence / compression, 0); };
    const double keys = layer.decodes() ? meanDecodedLength(workload) / compression / context.layout.contextGroup.ranks
                                        : visibleBeyondPrefix(layer, earlierKeys);
    const double chosen = std::min(keys, visibleKeys(workload.sequence / compression, indexer.topKeys));
    const double scoreBytes = tokens * keys * fp32Bytes;
    const double queryBytes = tokens * width * layer.elementBytes();

    const FusedAttention forward{
        .flops = 2 * tokens * keys * width,
        .keysPerQuery = keys,
        .queries = tokens * indexer.heads,
        .headSize = static_cast<double>(indexer.size),
        .bytes = scoreBytes +
                 (layer.decodes() ? layer.samples() * keys * indexer.size * cachedValueBytes(layer) : queryBytes),
        .kernel = layer.scenario().stack.attentionKernel};
    FusedAttention backward = forward;
    backward.flops = 4 * tokens * chosen * width;
    backward.keysPerQuery = chosen;
    backward.bytes = 2 * queryBytes;
    layer.kernel("Indexer scores", TimeCategory::Attention, forward, backward);
    layer.addForward({{"Top keys", TimeCategory::OtherCompute, Role::Forward, MemoryBound{2 * scoreBytes}}});
    layer.keep(queryBytes + tokens * chosen * fp32Bytes);

    // The builder takes attention to cost three forward passes in training. Without sequence parallelism every tp rank
    // repeats this work.
    const double flops =
        context.trainability == Trainability::Unvisited ? forward.flops : (forward.flops + backward.flops) / 3;
    layer.countAttention(flops * layer.tokens() / layer.tp() / tokens);
}

/// All heads must read the same keys, so every tensor-parallel rank holds the indexer whole.
void addIndexer(LayerBuilder& layer, const Indexer& indexer, int queryRank, int compression)
{
    if (!indexer.scores())
        return;
    const Scenario& scenario = layer.scenario();
    const Layout& layout = layer.context().layout;
    const double hidden = scenario.model.hidden;
    const double queryInputs = queryRank > 0 ? queryRank : hidden;
    const double width = 1.0 * indexer.heads * indexer.size;
    const double keyOutputs = indexer.heads + (compression > 1 ? 4.0 : 1.0) * indexer.size;
    layer.addParameters(static_cast<double>(indexer.parameters(scenario.model, queryRank, compression)));
    layer.countGemms(queryInputs * width + hidden * keyOutputs);
    layer.linear({.name = "Indexer queries",
                  .inputs = queryInputs,
                  .outputs = width,
                  .rows = layer.ownTokens(),
                  .sharesInput = true});
    layer.linear({.name = "Indexer keys",
                  .inputs = hidden,
                  .outputs = keyOutputs,
                  .rows = layer.ownTokens(),
                  .sharesInput = true});

    const double keyBytes = indexer.size * cachedValueBytes(layer) / layout.contextGroup.ranks;
    if (newTokensOf(scenario) > 0)
        layer.addCache([&](double length) { return std::floor(length / compression) * keyBytes; }, true);
    if (!layer.decodes())
        layer.exchange("Indexer keys", {TimeCategory::AllGather,
                                        layout.contextGroup.ranks * layer.tensorBytes(indexer.size) / compression,
                                        layout.contextGroup});
    layer.forEachPhase([&] { layer.addDetail([&] { addIndexScores(layer, indexer, compression); }); });
}

} // namespace

/// Every tensor-parallel rank holds the narrow projections whole, and its own heads' part of the wide ones.
void addBlock(LayerBuilder& layer, const LatentAttention& attention)
{
    const double hidden = layer.scenario().model.hidden;
    const double heads = layer.partOf(attention.heads, layer.tp());
    const AttentionCore core{.heads = heads,
                             .kvHeads = heads,
                             .keySize = static_cast<double>(attention.keySize + attention.rotarySize),
                             .valueSize = static_cast<double>(attention.valueSize),
                             .topKeys = attention.indexer.topKeys,
                             .latentSize = static_cast<double>(attention.keyValueRank + attention.rotarySize)};
    const double ranks = attention.queryRank + attention.keyValueRank;
    const double latents = ranks + attention.rotarySize;
    const double queryInputs = attention.queryRank > 0 ? attention.queryRank : hidden;
    const double keyValueSize = attention.keySize + attention.valueSize;
    const double expansionPerHead = queryInputs * core.keySize + attention.keyValueRank * keyValueSize +
                                    (attention.gated ? hidden * core.valueSize : 0);
    layer.addParameters(latents * (hidden + (attention.bias ? 1 : 0)) +
                        heads * (expansionPerHead + (attention.sinks ? 1 : 0)));
    layer.countGemms(hidden * latents + attention.heads * (expansionPerHead + core.valueSize * hidden));

    addNorm(layer);
    layer.enter(Site::QkvLinear);
    layer.linear({"Latent projection", hidden, latents, Split::None, RecomputeGroup::Norm, layer.ownTokens()});
    addNorm(layer, ranks, layer.ownTokens() * ranks * layer.elementBytes());
    layer.enter(Site::MlaUpProj);
    layer.linear({"Query expansion", queryInputs, core.queryWidth(), Split::ColumnParallel, RecomputeGroup::Norm});
    layer.linear({"Key-value expansion", static_cast<double>(attention.keyValueRank), heads * keyValueSize,
                  Split::ColumnParallel, RecomputeGroup::Norm});
    addRotary(layer, 2 * core.queryWidth());
    layer.enter(Site::Other);
    addIndexer(layer, attention.indexer, attention.queryRank, 1);
    addCore(layer, core);
    if (attention.gated) {
        layer.linear({.name = "Gate projection",
                      .inputs = hidden,
                      .outputs = core.outputWidth(),
                      .split = Split::ColumnParallel,
                      .sharesInput = true});
        addOutputGate(layer, core.outputWidth(), core.outputWidth());
    }
    addOutputProjection(layer, "Attention output", core.outputWidth(), attention.bias);
    addResidual(layer);
}

void addBlock(LayerBuilder& layer, const CompressedAttention& attention)
{
    const Model& model = layer.scenario().model;
    const double hidden = model.hidden;
    const double size = attention.headSize;
    const double queryRank = attention.queryRank;
    const double outputRank = attention.outputRank;
    const double groups = layer.partOf(attention.outputGroups, layer.tp());
    const AttentionCore core{.heads = layer.partOf(attention.heads, layer.tp()),
                             .keySize = size,
                             .valueSize = size,
                             .window = attention.slidingWindow,
                             .compression = attention.compression,
                             .topKeys = attention.compression > 0 ? attention.indexer.topKeys : 0,
                             .latentSize = size};
    const double latents = queryRank + size + attention.compressorWidth();
    const double ownRowBytes = layer.ownTokens() * layer.elementBytes();
    layer.addParameters(hidden * latents + core.queryWidth() * (queryRank + outputRank) + core.heads);
    layer.countGemms(hidden * (latents + attention.outputGroups * outputRank) +
                     attention.heads * size * (queryRank + outputRank));

    addNorm(layer);
    layer.enter(Site::QkvLinear);
    layer.linear({"Latent projection", hidden, latents, Split::None, RecomputeGroup::Norm, layer.ownTokens()});
    addNorm(layer, queryRank + size, ownRowBytes * (queryRank + size));
    if (attention.compression > 0) {
        layer.addParameters(attention.compression * attention.compressorWidth() / 2.0 +
                            static_cast<double>(parametersPerNorm(model, attention.headSize)));
        layer.keep(ownRowBytes * attention.compressorWidth(), RecomputeGroup::Gemm);
        layer.elementwise("Compress keys", ownRowBytes * attention.compressorWidth(), {2, 4, 2},
                          RecomputeGroup::Elementwise);
    }
    layer.enter(Site::MlaUpProj);
    layer.linear({"Query expansion", queryRank, core.queryWidth(), Split::ColumnParallel, RecomputeGroup::Norm});
    addRotary(layer, core.queryWidth());
    layer.enter(Site::Other);
    addIndexer(layer, attention.indexer, attention.queryRank, std::max(1, attention.compression));
    addCore(layer, core);
    layer.linear({.name = "Output groups",
                  .inputs = core.outputWidth() / groups,
                  .outputs = outputRank,
                  .matrices = groups,
                  .part = WeightPart::MixerOutput});
    addOutputProjection(layer, "Attention output", groups * outputRank, false);
    addResidual(layer);
}

} // namespace shardscope
