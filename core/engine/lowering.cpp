#include "core/engine/lowering.h"

#include "core/engine/blocks/blocks.h"

#include <utility>

namespace shardscope {
namespace {

void makeOutputWhole(LayerBuilder& layer)
{
    if (!std::exchange(layer.program().leavesOutputSplit, false))
        return;
    const Collective gather{Kind::AllGather, layer.tensorBytes(layer.scenario().model.hidden),
                            layer.context().layout.tensorGroup};
    layer.addForward({{"Gather output", Kind::AllGather, Role::Forward, gather}});
}

} // namespace

LayerProgram lower(std::span<const Block> blocks, const Scenario& scenario, const LayerContext& context)
{
    LayerBuilder layer(scenario, context);
    layer.program().leavesOutputSplit = context.inputIsSplit;
    const double inputBytes =
        context.inputIsSplit ? layer.tensorBytes(scenario.model.hidden / layer.tp()) : layer.residualBytes();
    for (const Block& block : blocks) {
        if (!std::holds_alternative<Dense>(block))
            makeOutputWhole(layer);
        std::visit([&layer](const auto& alternative) { addBlock(layer, alternative); }, block);
    }
    if (context.endsChunk)
        makeOutputWhole(layer);
    return std::move(layer).finish(inputBytes);
}

} // namespace shardscope
