#include "core/engine/blocks/blocks.h"

#include <cmath>

namespace shardscope {

void addNorm(LayerBuilder& layer, double width, double bytes)
{
    // Written out in a tensor library, a norm casts to fp32, squares, averages, scales, casts back and weights.
    constexpr MemoryPasses fused{2, 5};
    constexpr MemoryPasses stepByStep{18, 50, 7};
    const bool isFused = layer.scenario().stack.fusedNorms;
    layer.addParameters(width * static_cast<double>(parametersPerNorm(layer.scenario().model, 1)));
    layer.keep(bytes);
    if (!isFused)
        layer.keep(bytes / layer.elementBytes() * fp32Bytes, RecomputeGroup::Norm);
    layer.elementwise("Norm", bytes, isFused ? fused : stepByStep, RecomputeGroup::Norm);
}

void addNorm(LayerBuilder& layer)
{
    addNorm(layer, layer.scenario().model.hidden, layer.residualBytes());
}

Linear inputProjection(const LayerBuilder& layer, std::string_view name, double outputs, bool hasNorm)
{
    const bool shares = layer.neighbours().besideLast && !hasNorm;
    return {.name = name,
            .inputs = static_cast<double>(layer.scenario().model.hidden),
            .outputs = outputs,
            .split = shares ? Split::None : Split::ColumnParallel,
            .inputMadeBy = RecomputeGroup::Norm,
            .sharesInput = shares};
}

void addOutputProjection(LayerBuilder& layer, std::string_view name, double inputs, bool bias)
{
    const double hidden = layer.scenario().model.hidden;
    layer.enter(Site::AttnProj);
    layer.addParameters(inputs * hidden + (bias ? hidden : 0));
    layer.linear({.name = name,
                  .inputs = inputs,
                  .outputs = hidden,
                  .split = layer.neighbours().besideNext ? Split::None : Split::RowParallel,
                  .part = WeightPart::MixerOutput});
}

void addResidual(LayerBuilder& layer)
{
    layer.enter(Site::Other);
    if (layer.neighbours().besideNext)
        return;
    constexpr MemoryPasses sum{3, 3};
    constexpr MemoryPasses withDropout{3.5, 5.5};
    constexpr MemoryPasses afterDropout{5.5, 5.5, 2};
    const Scenario& scenario = layer.scenario();
    const MemoryPasses& dropping = scenario.stack.fusedElementwise ? withDropout : afterDropout;
    layer.elementwise("Residual", layer.residualBytes(), scenario.model.dropout ? dropping : sum);
    keepDropoutMask(layer);
}

void keepDropoutMask(LayerBuilder& layer)
{
    if (layer.scenario().model.dropout)
        layer.keep(layer.residualBytes() / layer.elementBytes());
}

void addBlock(LayerBuilder& layer, const HyperConnection& connection)
{
    const double width = 1.0 * connection.streams * layer.scenario().model.hidden;
    const double weights = width * connection.mixes;
    layer.addParameters(static_cast<double>(connection.parameters(layer.scenario().model)));
    layer.countGemms(weights);
    layer.linear({.name = "Mixing weights",
                  .inputs = width,
                  .outputs = static_cast<double>(connection.mixes),
                  .rows = layer.ownTokens(),
                  .isBulk = false});
    // The streams are read for the block's input, and read and written for its output.
    layer.elementwise("Mix streams", connection.streams * layer.residualBytes(), {3, 6, 3});
}

void addBlock(LayerBuilder& layer, const Vectors& vectors)
{
    layer.addParameters(vectors.values);
}

double vocabularyShard(const LayerBuilder& layer)
{
    const double multiple = layer.scenario().stack.vocabularyMultiple;
    return std::max(1.0, std::ceil(layer.scenario().model.vocabulary / (multiple * layer.tp()))) * multiple;
}

void addWholeLinear(LayerBuilder& layer, std::string_view name, double inputs, double outputs, double rows)
{
    layer.addParameters((inputs + 1) * outputs);
    layer.linear({.name = name, .inputs = inputs, .outputs = outputs, .rows = rows, .isBulk = false});
}

} // namespace shardscope
