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

void addBlocks(LayerBuilder& layer, std::span<const Block> blocks)
{
    for (const Block& block : blocks) {
        if (const auto* formats = blockTraitsOf(block).formats)
            layer.setFormats(*formats);
    }
    // Only a mixer can leave its sum over the tp ranks to the block beside it.
    const auto isBesideLast = [&](std::size_t index) {
        return index > 0 && index < blocks.size() &&
               blockTraitsOf(blocks[index]).features.contains(Feature::Parallel) &&
               blockTraitsOf(blocks[index - 1]).mixing != Mixing::None;
    };
    for (std::size_t index = 0; index < blocks.size(); ++index) {
        const Block& block = blocks[index];
        if (!alternatesSplit(block))
            makeOutputWhole(layer, widthsOf(layer.scenario().model, block).inputs);
        layer.enter(blockTraitsOf(block).mixing != Mixing::None ? Site::AttnNorm : Site::MlpNorm);
        layer.setNeighbours({isBesideLast(index), isBesideLast(index + 1)});
        std::visit([&layer](const auto& alternative) { addBlock(layer, alternative); }, block);
    }
}

void addMtp(LayerBuilder& layer, bool isTied)
{
    for (int depth = 0; depth < mtpLayersOf(layer.scenario()); ++depth) {
        addMtpInput(layer, !isTied && depth == 0);
        addBlocks(layer, mtpLayerOf(layer.scenario().model));
        addMtpLogits(layer);
    }
}

/// The draft model is one more layer, as in MTP and EAGLE. It runs once for each token that it proposes.
void addDrafts(LayerBuilder& layer, bool isTied)
{
    layer.addDrafts([&] {
        addMtpInput(layer, !isTied);
        addBlocks(layer, mtpLayerOf(layer.scenario().model));
        addMtpLogits(layer);
    });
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
    addBlocks(layer, blocks);
    if (const BlockTraits end = blockTraitsOf(blocks.back()); end.makesLogits)
        layer.addDetail([&] { context.mix ? addDrafts(layer, end.tiesEmbedding) : addMtp(layer, end.tiesEmbedding); });
    if (context.needsWholeOutput)
        makeOutputWhole(layer, last.outputs);
    const int streams = blockTraitsOf(blocks.front()).streams;
    layer.program().outputBytes = streams * layer.tensorBytes(last.outputs);
    return std::move(layer).finish(streams * inputBytes);
}

} // namespace shardscope
