#include "core/base/text.h"
#include "core/trainers/script_builder.h"

#include <fmt/format.h>

namespace shardscope {

namespace {

/// In a hybrid each block is a layer, with a symbol of its own.
std::string hybridSymbolsOf(std::span<const Block> blocks)
{
    std::string symbols;
    for (const Block& block : blocks) {
        symbols += std::visit(Overloaded{[](const Mamba2&) { return "M"; }, [](const LinearAttention&) { return "G"; },
                                         [](const Attention&) { return "*"; }, [](const FeedForward&) { return "-"; },
                                         [](const Experts&) { return "E"; }, [](const auto&) { return ""; }},
                              block);
    }
    return symbols;
}

/// A bar ends each chunk of the pipeline, and a slash begins each depth of multi-token prediction.
void addHybridPattern(ScriptBuilder& builder)
{
    const Model& model = builder.scenario.model;
    std::vector<std::string> layers;
    for (const LayerGroup& group : model.layers)
        layers.insert(layers.end(), group.repeat, hybridSymbolsOf(group.blocks));
    std::vector<std::string> chunks;
    for (std::size_t first = 0; const int count : builder.split) {
        chunks.push_back(joined(std::span(layers).subspan(first, count), ""));
        first += count;
    }
    std::string pattern = joined(chunks, "|");
    for (int depth = 0; depth < mtpLayersOf(builder.scenario); ++depth)
        pattern += '/' + hybridSymbolsOf(mtpLayerOf(model));
    builder.flag("--hybrid-layer-pattern", pattern);
    builder.flag("--spec megatron.core.models.hybrid.hybrid_layer_specs hybrid_stack_spec");
}

} // namespace

std::string megatronPatternOf(const Model& model, bool (*isMarked)(const Block&))
{
    std::vector<std::string> runs;
    bool hasOthers = false;
    for (const LayerGroup& group : model.layers) {
        const bool marks = std::ranges::any_of(group.blocks, isMarked);
        hasOthers = hasOthers || !marks;
        runs.push_back(fmt::format("[{}]*{}", marks ? 1 : 0, group.repeat));
    }
    return hasOthers ? fmt::format("({})", joined(runs, "+")) : "";
}

void addMegatronMixers(ScriptBuilder& builder)
{
    const Model& model = builder.scenario.model;
    const auto* mamba = findBlock<Mamba2>(model);
    if (mamba != nullptr) {
        addHybridPattern(builder);
        builder.flag("--mamba-num-heads", mamba->heads);
        builder.flag("--mamba-head-dim", mamba->headSize);
        builder.flag("--mamba-num-groups", mamba->groups);
        builder.flag("--mamba-state-dim", mamba->stateSize);
    }
    if (const auto* linear = findBlock<LinearAttention>(model)) {
        if (mamba == nullptr) {
            const std::string pattern =
                megatronPatternOf(model, [](const Block& block) { return blockTraitsOf(block).isRecurrent; });
            builder.flag("--experimental-attention-variant", "gated_delta_net");
            builder.flag("--linear-attention-freq",
                         pattern.empty() ? fmt::format("([1]*{})", layerCount(model)) : pattern);
        }
        builder.flag("--linear-num-key-heads", linear->keyHeads);
        builder.flag("--linear-num-value-heads", linear->valueHeads);
        builder.flag("--linear-key-head-dim", linear->keySize);
        builder.flag("--linear-value-head-dim", linear->valueSize);
        builder.flag("--linear-conv-kernel-dim", linear->convolution);
    }
    if (const auto* latent = findBlock<LatentAttention>(model); latent != nullptr && latent->indexer.scores()) {
        builder.flag("--experimental-attention-variant", "dsa");
        builder.flag("--dsa-indexer-n-heads", latent->indexer.heads);
        builder.flag("--dsa-indexer-head-dim", latent->indexer.size);
        builder.flag("--dsa-indexer-topk", latent->indexer.topKeys);
        builder.flag("--no-rope-fusion");
    }
}

} // namespace shardscope
