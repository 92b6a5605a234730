#include "core/cost/profile_costs.h"
#include "core/engine/blocks/blocks.h"

namespace shardscope {
namespace {

/// Splits the measured figure so that its parts add up to it again with one micro-batch in flight.
void addMemory(LayerBuilder& layer, const Profiled& profiled)
{
    const double weightBytes = profiled.parameterBytes / layer.tp();
    const double parameters = weightBytes / profiledBytesPerParameter;
    double fixedBytes = 0;
    double activationBytes = 0;
    for (const auto& [cell, count] : piecesFor(layer.scenario(), layer.context().layout)) {
        const MemorySplit split =
            splitMemory(layer.scenario().model.profiles, *cell, profiled.row, profiled.parameterBytes);
        fixedBytes = std::max(fixedBytes, split.fixedBytes);
        activationBytes += count * cell->batch * split.bytesPerSample;
    }

    LayerProgram& program = layer.program();
    const double copyBytes = std::min(weightBytes, fixedBytes / 2);
    StateBytes& state = program.state[ParameterClass::Common];
    program.parameters[ParameterClass::Common] += parameters;
    program.stored[ParameterClass::Common] += parameters;
    state.weights += copyBytes;
    if (layer.trainsWeights()) {
        program.trained[ParameterClass::Common] += parameters;
        state.gradients += copyBytes;
        state.optimizer += fixedBytes - 2 * copyBytes;
    }
    if (profiled.role == ProfiledRole::Head) {
        program.keptLogitBytes += activationBytes;
        return;
    }
    layer.keep(activationBytes);
    // The measurement already holds the layer's working space.
    program.workingBytes -= activationBytes;
}

} // namespace

/// A layer's measured time is shared equally by its forward pass and its two gradients, which do the same GEMMs.
void addBlock(LayerBuilder& layer, const Profiled& profiled)
{
    const bool embedding = profiled.role == ProfiledRole::Embedding;
    const auto third = [&](Role role) {
        return LayerBuilder::Step{{labelOf(profiled.role), embedding ? TimeCategory::Embedding : TimeCategory::Gemm,
                                   role, Measured{Measured::Figure::Layer, profiled.row, 1.0 / 3}}};
    };
    if (embedding)
        layer.addForward(
            {{"Data loading", TimeCategory::OtherCompute, Role::Forward, Measured{Measured::Figure::DataLoading}}});
    else
        layer.countGemms(profiled.activeShare * profiled.parameterBytes / profiledBytesPerParameter);
    layer.addForward(third(Role::Forward));
    layer.addBackward({third(Role::InputGradient), third(Role::WeightGradient)});
    if (profiled.role == ProfiledRole::Head)
        layer.addBackward(
            {{{"Gap between passes", TimeCategory::OtherCompute, Role::Backward, Measured{Measured::Figure::Gap}}}});
    addMemory(layer, profiled);
}

} // namespace shardscope
