#include "core/engine/blocks/blocks.h"

namespace shardscope {
namespace {

void addLoss(LayerBuilder& layer, double shard)
{
    const Stack& stack = layer.scenario().stack;
    const double columns = stack.gathersLogits ? shard * layer.tp() : shard;
    const double logitBytes = layer.tensorBytes(columns);
    const double fp32CopyBytes = layer.tokens() * columns * fp32Bytes;
    const auto communicate = [&](TimeCategory kind, double bytes) {
        layer.addForward(
            {{"Cross-entropy", kind, Role::Forward, Collective{kind, bytes, layer.context().layout.tensorGroup}}});
    };
    if (stack.gathersLogits)
        communicate(TimeCategory::AllGather, logitBytes);
    const Loss loss = layer.execution().loss;
    const bool isFused = loss == Loss::Fused || (loss == Loss::Chunked && stack.fusedLoss);
    if (isFused) {
        layer.elementwise("Cross-entropy", logitBytes, {2, 2});
    } else {
        // Cast to fp32; find the maximum, subtract it, exponentiate, sum and divide. Going back, scale and cast.
        layer.kernel("Cross-entropy", TimeCategory::OtherCompute, MemoryBound{logitBytes + 9 * fp32CopyBytes, 6},
                     MemoryBound{logitBytes + 3 * fp32CopyBytes, 2});
    }
    // A chunk's backward pass follows its forward pass at once, so none of its logits are kept.
    const double copyBytes = isFused ? logitBytes : fp32CopyBytes;
    const double keptBytes = loss == Loss::Chunked ? 0 : copyBytes;
    const double copies = isFused ? stack.fusedLogitCopies : stack.logitCopies;
    layer.program().keptLogitBytes += keptBytes;
    layer.program().workingLogitBytes += copies * copyBytes / lossChunksOf(stack, loss) - keptBytes;
    if (!stack.gathersLogits)
        communicate(TimeCategory::AllReduce, 3 * layer.tokens() * fp32Bytes);
}

/// Generating needs the logits of each sample's last token only.
void addInferredLogits(LayerBuilder& layer, double shard)
{
    const Scenario& scenario = layer.scenario();
    const Layout& layout = layer.context().layout;
    const double hidden = scenario.model.hidden;
    const bool generates = newTokensOf(scenario) > 0;
    const double rows = generates ? layer.lastTokens() : layer.tokens();
    const double logitBytes = rows * shard * layer.elementBytes();
    layer.countGemms(hidden * scenario.model.vocabulary * rows / layer.tokens());
    layer.linear({.name = "Logits",
                  .inputs = hidden,
                  .outputs = shard,
                  .split = generates ? Split::None : Split::ColumnParallel,
                  .rows = rows,
                  .isBulk = false});
    layer.program().workingLogitBytes += generates ? layer.tp() * logitBytes : logitBytes;
    if (!generates)
        return;
    layer.exchange("Logits", {TimeCategory::AllGather, layer.tp() * logitBytes, layout.tensorGroup});
    layer.elementwise("Sampling", layer.tp() * logitBytes, {3, 0, 2});
}

void addTrainedLogits(LayerBuilder& layer, double shard)
{
    const Model& model = layer.scenario().model;
    const double hidden = model.hidden;
    layer.countGemms(hidden * model.vocabulary);
    layer.linear(
        {.name = "Logits", .inputs = hidden, .outputs = shard, .split = Split::ColumnParallel, .isBulk = false});
    // Each further chunk adds to the matrix's gradient.
    if (const int further = lossChunksOf(layer.scenario().stack, layer.execution().loss) - 1; further > 0) {
        const double sumBytes = layer.trainsWeights() ? 2 * stateBytesPerParameter(layer.scenario()).gradients : 0;
        layer.addBackward({{{"Chunks of the head", TimeCategory::OtherCompute, Role::Backward,
                             MemoryBound{further * hidden * shard * sumBytes, further}}}});
    }
    addLoss(layer, shard);
}

void addLogits(LayerBuilder& layer, double shard)
{
    if (layer.infers())
        addInferredLogits(layer, shard);
    else
        addTrainedLogits(layer, shard);
}

void addHead(LayerBuilder& layer, const Head& head)
{
    const Model& model = layer.scenario().model;
    const double hidden = model.hidden;
    const double shard = vocabularyShard(layer);
    if (!head.tied || !layer.context().holdsEmbedding) {
        layer.addParameters(hidden * shard);
        layer.program().tiedParameters = head.tied && layer.trainsWeights() ? hidden * shard : 0;
    }
    if (head.transform || head.bias)
        layer.addParameters(shard);
    if (head.transform) {
        layer.countGemms(hidden * hidden);
        addWholeLinear(layer, "Head transform", hidden, hidden, layer.ownTokens());
    }
    addNorm(layer);
    addLogits(layer, shard);
}

void addClassifier(LayerBuilder& layer, const Classifier& classifier)
{
    const double hidden = layer.scenario().model.hidden;
    const double samples = layer.context().layout.microBatch;
    layer.countGemms(hidden * (classifier.classes + (classifier.pooler ? hidden : 0)) /
                     layer.scenario().workload.sequence);
    if (classifier.norm)
        addNorm(layer);
    if (classifier.pooler)
        addWholeLinear(layer, "Pooler", hidden, hidden, samples);
    if (classifier.classes > 0)
        addWholeLinear(layer, "Classes", hidden, classifier.classes, samples);
    const double logitBytes = samples * classifier.classes * fp32Bytes;
    if (!layer.infers())
        layer.elementwise("Loss", logitBytes, {3, 2});
    layer.program().keptLogitBytes += logitBytes;
}

} // namespace

void addBlock(LayerBuilder& layer, const Head& head)
{
    layer.addDetail([&] { addHead(layer, head); });
}

/// It joins the last hidden state with the embedding of a later token (DeepSeek-V3, arXiv 2412.19437).
void addMtpInput(LayerBuilder& layer, bool needsEmbedding)
{
    const double hidden = layer.scenario().model.hidden;
    const Placement& group = layer.context().layout.tensorGroup;
    // The last stage needs a copy of the embedding, unless its head is one already.
    if (needsEmbedding && !layer.context().holdsEmbedding) {
        layer.addParameters(hidden * vocabularyShard(layer));
        layer.program().tiedParameters = layer.trainsWeights() ? hidden * vocabularyShard(layer) : 0;
    }
    const double bytes = layer.tensorBytes(hidden);
    layer.kernel("MTP embedding lookup", TimeCategory::Embedding, MemoryBound{2 * bytes}, MemoryBound{4 * bytes});
    layer.exchange("MTP embedding lookup", {TimeCategory::ReduceScatter, bytes, group});
    addNorm(layer);
    addNorm(layer);

    const double outputs = layer.partOf(hidden, layer.tp());
    layer.addParameters(2 * hidden * outputs);
    layer.countGemms(2 * hidden * hidden);
    layer.linear({"MTP projection", 2 * hidden, outputs, Split::ColumnParallel, RecomputeGroup::Elementwise});
    layer.exchange("MTP projection", {TimeCategory::AllGather, bytes, group});
}

void addMtpLogits(LayerBuilder& layer)
{
    // The losses run one after another, so they share their working space.
    const double workingBytes = layer.program().workingLogitBytes;
    addNorm(layer);
    addLogits(layer, vocabularyShard(layer));
    layer.program().workingLogitBytes = workingBytes;
}

void addBlock(LayerBuilder& layer, const Classifier& classifier)
{
    layer.addDetail([&] { addClassifier(layer, classifier); });
}

void addBlock(LayerBuilder& layer, const SquaredError&)
{
    if (layer.infers())
        return;
    layer.keep(2 * layer.residualBytes());
    layer.elementwise("Loss", layer.residualBytes(), {2, 3});
}

} // namespace shardscope
