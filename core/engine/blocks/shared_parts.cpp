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
        layer.keep(bytes / layer.elementBytes() * fp32Bytes, RecomputeGroup::Elementwise);
    layer.elementwise("Norm", bytes, isFused ? fused : stepByStep, RecomputeGroup::Elementwise);
}

void addNorm(LayerBuilder& layer)
{
    addNorm(layer, layer.scenario().model.hidden, layer.residualBytes());
}

void addResidual(LayerBuilder& layer)
{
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
