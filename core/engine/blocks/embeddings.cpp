#include "core/engine/blocks/blocks.h"

namespace shardscope {
namespace {

using Gradient = LayerBuilder::Gradient;

constexpr std::string_view lookup = "Embedding lookup";

void addTraffic(LayerBuilder& layer, double exchangeBytes, double rowSumBytes)
{
    const Layout& layout = layer.context().layout;
    const auto add = [](Collective& collective, double bytes, const Placement& group) {
        collective.bytes += group.ranks > 1 ? bytes : 0;
        collective.group = group;
    };
    add(layer.program().exchange, exchangeBytes, layout.tableGroup);
    add(layer.program().rowSum, rowSumBytes, layout.tableCopies);
}

/// MAD-Max's sizes, which all follow from the bytes that the device looks up.
void addCoarseLookup(LayerBuilder& layer, double bytes)
{
    layer.kernel(lookup, TimeCategory::Embedding, MemoryBound{bytes}, MemoryBound{bytes});
    addTraffic(layer, 2 * bytes / layer.context().layout.tableGroup.ranks, bytes);
}

/// The device's share of a table whose rows are as wide as the model. Returns whether its lookup has been added too.
bool addRows(LayerBuilder& layer, double parameters)
{
    const Scenario& scenario = layer.scenario();
    const bool isCoarse = scenario.stack.coarseLookups;
    StateBytes each = stateBytesPerParameter(scenario);
    each.weights = embeddingValueBytes(scenario);
    layer.addParameters(parameters, each, isCoarse ? Gradient::Sparse : Gradient::Whole);
    // A row for the token and one for its position.
    if (isCoarse)
        addCoarseLookup(layer, 2 * layer.tokens() * scenario.model.hidden * each.weights);
    else
        addTraffic(layer, layer.tensorBytes(scenario.model.hidden), 0);
    return isCoarse;
}

} // namespace

void addBlock(LayerBuilder& layer, const Embedding& embedding)
{
    const Layout& layout = layer.context().layout;
    const double hidden = layer.scenario().model.hidden;
    const double hiddenBytes = layer.tensorBytes(hidden);
    const double parameters =
        hidden * (vocabularyShard(layer) + embedding.learnedPositions + embedding.tokenTypes) / layout.tableGroup.ranks;
    if (!addRows(layer, parameters)) {
        // The gradient is a whole table, which is cleared, filled and added to the sum for every micro-batch.
        const double tableBytes =
            2 * parameters * (layer.elementBytes() + stateBytesPerParameter(layer.scenario()).gradients);
        layer.addBackward({{{lookup, TimeCategory::Embedding, Role::WeightGradient, MemoryBound{tableBytes, 2}}}});
        const MemoryBound traffic{(embedding.learnedPositions > 0 ? 3 : 2) * hiddenBytes};
        layer.kernel(lookup, TimeCategory::Embedding, traffic, MemoryBound{2 * traffic.bytes});
    }
    if (layout.sequenceParallel)
        layer.exchange(lookup, {TimeCategory::ReduceScatter, hiddenBytes, layout.tensorGroup});
    else
        layer.addForward({{lookup, TimeCategory::AllReduce, Role::Forward,
                           Collective{TimeCategory::AllReduce, hiddenBytes, layout.tensorGroup}}});
    if (embedding.norm)
        addNorm(layer);
    keepDropoutMask(layer);
}

/// tp cuts the table's columns, as it cuts an MLP's inner width.
void addBlock(LayerBuilder& layer, const LayerEmbedding& embedding)
{
    const double hidden = layer.scenario().model.hidden;
    const double width = layer.partOf(embedding.width, layer.tp());
    const double bytes = layer.tensorBytes(width);
    layer.addParameters(width * (embedding.rows + 2 * hidden));
    layer.countGemms(3 * hidden * embedding.width);

    layer.kernel(lookup, TimeCategory::Embedding, MemoryBound{2 * bytes}, MemoryBound{4 * bytes});
    layer.linear(inputProjection(layer, "Embedding's gate", 2 * width));
    layer.keep(2 * bytes, RecomputeGroup::Gemm);
    layer.elementwise("Activation", bytes, {4, 6}, RecomputeGroup::Elementwise);
    addOutputProjection(layer, "Embedding's output", width, false);
    addNorm(layer);
    addResidual(layer);
}

void addBlock(LayerBuilder& layer, const PatchEmbedding& patches)
{
    const double hidden = layer.scenario().model.hidden;
    constexpr int biasAndClassToken = 2;
    const double parameters = hidden * (patches.patchValues + patches.positions + biasAndClassToken);
    if (!addRows(layer, parameters / layer.context().layout.tableGroup.ranks)) {
        layer.countGemms(hidden * patches.patchValues);
        layer.linear({.name = "Patch projection",
                      .inputs = static_cast<double>(patches.patchValues),
                      .outputs = hidden,
                      .rows = layer.ownTokens(),
                      .isBulk = false});
        layer.kernel("Positions", TimeCategory::Embedding, MemoryBound{3 * layer.residualBytes()},
                     MemoryBound{layer.residualBytes()});
    }
    keepDropoutMask(layer);
}

/// A device reads its share of the tables for every sample of its group, and sends each sample's sums to the device
/// that has the sample. Going back it updates the rows in place, so a table has no gradient in memory.
void addBlock(LayerBuilder& layer, const EmbeddingTables& tables)
{
    constexpr double indexBytes = 4;
    const Scenario& scenario = layer.scenario();
    const Layout& layout = layer.context().layout;
    const double valueBytes = embeddingValueBytes(scenario);
    const double ownTables = static_cast<double>(tables.tables) / layout.tableGroup.ranks;
    const double parameters = ownTables * tables.rows * tables.width;
    // An adaptive optimizer keeps one moment for a whole row, as row-wise AdaGrad does.
    const double momentBytes = traitsOf(scenario.workload.optimizer).tableMoments * fp32Bytes / tables.width;
    layer.addParameters(parameters, {.weights = valueBytes, .gradients = 0, .optimizer = momentBytes},
                        Gradient::Sparse);

    const double bags = ownTables * layout.microBatch;
    const double pooledBytes = bags * tables.width * valueBytes;
    const double rowBytes = pooledBytes * tables.pooling;
    const double idBytes = bags * tables.pooling * indexBytes;
    layer.keep(idBytes);
    layer.keep(pooledBytes);
    if (scenario.stack.coarseLookups) {
        addCoarseLookup(layer, rowBytes);
        return;
    }
    layer.kernel(lookup, TimeCategory::Embedding, MemoryBound{idBytes + rowBytes + pooledBytes},
                 MemoryBound{idBytes + 2 * rowBytes + pooledBytes});
    // Copies sum the gradients of the rows that any of them has read.
    addTraffic(layer, pooledBytes, std::min(rowBytes * layout.tableCopies.ranks, parameters * valueBytes));
}

} // namespace shardscope
