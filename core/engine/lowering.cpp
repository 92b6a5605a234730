#include "core/engine/lowering.h"

#include "core/engine/blocks/blocks.h"

#include <utility>

namespace shardscope {
namespace {

void makeOutputWhole(LayerBuilder& layer, double width)
{
    if (!std::exchange(layer.program().leavesOutputSplit, false))
        return;
    const Collective gather{TimeCategory::AllGather, layer.tensorBytes(width), layer.context().layout.tensorGroup};
    layer.addForward({{"Gather output", TimeCategory::AllGather, Role::Forward, gather}});
}

/// Every rank of a tensor group needs all of the group's samples: ours going forward, and theirs going back.
void reshard(LayerBuilder& layer, const Placement& from, double width)
{
    constexpr std::string_view name = "Reshard";
    const double bytes = layer.tensorBytes(width);
    layer.addForward({{name, TimeCategory::AllGather, Role::Forward,
                       Collective{TimeCategory::AllGather, bytes, layer.context().layout.tensorGroup}}});
    layer.addBackward({{{name, TimeCategory::AllGather, Role::Backward,
                         Collective{TimeCategory::AllGather, bytes / layer.tp() * from.ranks, from}}}});
}

} // namespace

bool alternatesSplit(const Block& block)
{
    const BlockTraits traits = blockTraitsOf(block);
    return traits.splitsWidth && traits.experts <= 1;
}

LayerProgram lower(std::span<const Block> blocks, const Scenario& scenario, const LayerContext& context)
{
    const Widths first = widthsOf(scenario.model, blocks.front());
    const Widths last = widthsOf(scenario.model, blocks.back());
    LayerBuilder layer(scenario, context, last);
    layer.program().leavesOutputSplit = context.inputIsSplit;
    const double inputBytes = context.inputIsSplit ? layer.tensorBytes(first.inputs / layer.tp())
                                                   : layer.ownTokens() * first.inputs * layer.elementBytes();
    if (const std::optional<Placement>& from = context.reshardsFrom)
        layer.addDetail([&] { reshard(layer, *from, first.inputs); });
    for (const Block& block : blocks) {
        if (!alternatesSplit(block))
            makeOutputWhole(layer, widthsOf(scenario.model, block).inputs);
        std::visit([&layer](const auto& alternative) { addBlock(layer, alternative); }, block);
    }
    if (context.needsWholeOutput)
        makeOutputWhole(layer, last.outputs);
    layer.program().outputBytes = layer.tensorBytes(last.outputs);
    return std::move(layer).finish(inputBytes);
}

} // namespace shardscope
