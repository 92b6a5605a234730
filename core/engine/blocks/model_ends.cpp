#include "core/engine/blocks/blocks.h"

#include <cmath>

namespace shardscope {
namespace {

double vocabularyShard(const LayerBuilder& layer)
{
    const double multiple = layer.scenario().stack.vocabularyMultiple;
    return std::max(1.0, std::ceil(layer.scenario().model.vocabulary / (multiple * layer.tp()))) * multiple;
}

/// A small matrix with a bias, which every tensor-parallel rank holds whole.
void addWholeLinear(LayerBuilder& layer, std::string_view name, double inputs, double outputs, double rows)
{
    layer.addParameters((inputs + 1) * outputs);
    layer.linear({.name = name, .inputs = inputs, .outputs = outputs, .rows = rows, .mayUseFp8 = false});
}

void addLoss(LayerBuilder& layer, double shard)
{
    const Stack& stack = layer.scenario().stack;
    const double columns = stack.gathersLogits ? shard * layer.tp() : shard;
    const double logitBytes = layer.tensorBytes(columns);
    const double fp32CopyBytes = layer.tokens() * columns * fp32Bytes;
    const auto communicate = [&](Kind kind, double bytes) {
        layer.addForward(
            {{"Cross-entropy", kind, Role::Forward, Collective{kind, bytes, layer.context().layout.tensorGroup}}});
    };
    if (stack.gathersLogits)
        communicate(Kind::AllGather, logitBytes);
    LayerProgram& program = layer.program();
    if (stack.fusedLoss) {
        layer.elementwise("Cross-entropy", logitBytes, {2, 2});
        program.keptLogitBytes += logitBytes;
        program.workingLogitBytes += logitBytes;
    } else {
        // Cast to fp32; find the maximum, subtract it, exponentiate, sum and divide. Going back, scale and cast.
        layer.kernel("Cross-entropy", Kind::OtherCompute, MemoryBound{logitBytes + 9 * fp32CopyBytes, 6},
                     MemoryBound{logitBytes + 3 * fp32CopyBytes, 2});
        program.keptLogitBytes += fp32CopyBytes;
        program.workingLogitBytes += (stack.logitCopies - 1) * fp32CopyBytes;
    }
    if (!stack.gathersLogits)
        communicate(Kind::AllReduce, 3 * layer.tokens() * fp32Bytes);
}

} // namespace

void addBlock(LayerBuilder& layer, const Embedding& embedding)
{
    constexpr std::string_view name = "Embedding lookup";
    const Layout& layout = layer.context().layout;
    const double hidden = layer.scenario().model.hidden;
    const double hiddenBytes = layer.tensorBytes(hidden);
    const double parameters = hidden * (vocabularyShard(layer) + embedding.learnedPositions + embedding.tokenTypes);
    layer.addParameters(parameters);

    // The gradient is a whole table, which is cleared, filled and added to the sum for every micro-batch.
    const double tableBytes =
        2 * parameters * (layer.elementBytes() + stateBytesPerParameter(layer.scenario()).gradients);
    layer.addBackward({{{name, Kind::Embedding, Role::WeightGradient, MemoryBound{tableBytes, 2}}}});
    const MemoryBound traffic{(embedding.learnedPositions > 0 ? 3 : 2) * hiddenBytes};
    layer.kernel(name, Kind::Embedding, traffic, MemoryBound{2 * traffic.bytes});
    if (layout.sequenceParallel)
        layer.exchange(name, {Kind::ReduceScatter, hiddenBytes, layout.tensorGroup});
    else
        layer.addForward(
            {{name, Kind::AllReduce, Role::Forward, Collective{Kind::AllReduce, hiddenBytes, layout.tensorGroup}}});
    if (embedding.norm)
        addNorm(layer);
    keepDropoutMask(layer);
}

void addBlock(LayerBuilder& layer, const PatchEmbedding& patches)
{
    const double hidden = layer.scenario().model.hidden;
    layer.addParameters(hidden * (patches.positions + 1));
    layer.countProducts(hidden * patches.patchValues);
    addWholeLinear(layer, "Patch projection", patches.patchValues, hidden, layer.ownTokens());
    layer.kernel("Positions", Kind::Embedding, MemoryBound{3 * layer.residualBytes()},
                 MemoryBound{layer.residualBytes()});
    keepDropoutMask(layer);
}

void addBlock(LayerBuilder& layer, const Head& head)
{
    const Model& model = layer.scenario().model;
    const double hidden = model.hidden;
    const double shard = vocabularyShard(layer);
    if (!head.tied || !layer.context().holdsEmbedding) {
        layer.addParameters(hidden * shard);
        layer.program().tiedParameters = head.tied ? hidden * shard : 0;
    }
    layer.countProducts(hidden * model.vocabulary);
    if (head.transform) {
        layer.addParameters(shard);
        layer.countProducts(hidden * hidden);
        addWholeLinear(layer, "Head transform", hidden, hidden, layer.ownTokens());
    }
    addNorm(layer);
    layer.linear({.name = "Logits", .inputs = hidden, .outputs = shard, .split = Split::Columns, .mayUseFp8 = false});
    addLoss(layer, shard);
}

void addBlock(LayerBuilder& layer, const Classifier& classifier)
{
    const double hidden = layer.scenario().model.hidden;
    const double samples = layer.context().layout.microBatch;
    layer.countProducts(hidden * (classifier.classes + (classifier.pooler ? hidden : 0)) /
                        layer.scenario().workload.sequence);
    if (classifier.norm)
        addNorm(layer);
    if (classifier.pooler)
        addWholeLinear(layer, "Pooler", hidden, hidden, samples);
    if (classifier.classes > 0)
        addWholeLinear(layer, "Classes", hidden, classifier.classes, samples);
    const double logitBytes = samples * classifier.classes * fp32Bytes;
    layer.elementwise("Loss", logitBytes, {3, 2});
    layer.program().keptLogitBytes += logitBytes;
}

void addBlock(LayerBuilder& layer, const SquaredError&)
{
    layer.keep(2 * layer.residualBytes());
    layer.elementwise("Loss", layer.residualBytes(), {2, 3});
}

} // namespace shardscope
