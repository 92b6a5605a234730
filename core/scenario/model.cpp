#include "core/scenario/model.h"

#include "core/base/ranges.h"

#include <cmath>

namespace shardscope {

int layerCount(const Model& model)
{
    return sumOf(model.layers, &LayerGroup::repeat);
}

Block defaultBlock(std::size_t index)
{
    static const auto blocks = []<class... Types>(std::type_identity<std::variant<Types...>>) {
        return std::array{Block(Types())...};
    }(std::type_identity<Block>());
    return blocks.at(index);
}

BlockTraits blockTraitsOf(const Block& block)
{
    return std::visit([](const auto& typed) { return typed.traits(); }, block);
}

LayerClass classOf(const Block& block)
{
    return blockTraitsOf(block).layerClass;
}

bool anyBlock(const Model& model, bool BlockTraits::* trait)
{
    bool found = false;
    forEachBlock(model, [&](const Block& block, int) { found = found || blockTraitsOf(block).*trait; });
    return found;
}

Features featuresOf(const Model& model)
{
    Features features;
    forEachBlock(model, [&](const Block& block, int) { features.insert(blockTraitsOf(block).features); });
    return features;
}

std::vector<Block> mtpLayerOf(const Model& model)
{
    const auto mixes = [](const Block& block) { return blockTraitsOf(block).mixing != Mixing::None; };
    std::vector<Block> blocks = model.layers.back().blocks;
    if (std::ranges::any_of(blocks, mixes))
        return blocks;
    const Block* attention = nullptr;
    forEachBlock(model, [&](const Block& block, int) {
        attention = mixes(block) && !blockTraitsOf(block).isRecurrent ? &block : attention;
    });
    if (attention != nullptr)
        blocks.insert(blocks.begin(), *attention);
    return blocks;
}

BlockTraits mixerOf(const Model& model)
{
    for (const LayerGroup& group : model.layers) {
        for (const Block& block : group.blocks) {
            if (const BlockTraits traits = blockTraitsOf(block); traits.mixing != Mixing::None)
                return traits;
        }
    }
    return {};
}

bool hasClass(const Model& model, LayerClass layers)
{
    if (layers == LayerClass::Embedding)
        return !model.input.empty() && classOf(model.input.front()) == layers;
    return std::ranges::any_of(model.layers,
                               [layers](const LayerGroup& group) { return classOf(group.blocks.front()) == layers; });
}

LayerClass mainClassOf(const Model& model)
{
    return hasClass(model, LayerClass::Transformer) ? LayerClass::Transformer : LayerClass::Mlp;
}

bool hasTables(const Model& model)
{
    return !model.input.empty() && blockTraitsOf(model.input.front()).pooledValues > 0;
}

int joinLayerOf(const Model& model)
{
    int layer = 0;
    for (const LayerGroup& group : model.layers) {
        if (group.joinsTables)
            return hasTables(model) ? layer : 0;
        layer += group.repeat;
    }
    return 0;
}

bool isDecoder(const Model& model)
{
    return mixerOf(model).mixing == Mixing::Causal && anyBlock(model, &BlockTraits::makesLogits);
}

std::optional<Experts> expertsOf(const Model& model, const Block& block)
{
    if (const auto* dense = std::get_if<Dense>(&block); dense != nullptr && dense->experts > 1)
        return Experts{.count = dense->experts,
                       .perToken = dense->perToken,
                       .inner = widthsOf(model, block).inputs,
                       .sharedInner = 0,
                       .gated = false};
    const auto* experts = std::get_if<Experts>(&block);
    return experts != nullptr ? std::optional(*experts) : std::nullopt;
}

std::optional<Experts> expertsOf(const Model& model)
{
    std::optional<Experts> first;
    forEachBlock(model, [&](const Block& block, int) { first = first ? first : expertsOf(model, block); });
    return first;
}

Widths widthsOf(const Model& model, const Block& block)
{
    const BlockTraits traits = blockTraitsOf(block);
    const int inputs = traits.inputs > 0 ? traits.inputs : model.hidden;
    return {inputs, traits.outputs > 0 ? traits.outputs : inputs, traits.perSample};
}

std::int64_t parameterCount(const Model& model, const Block& block)
{
    return std::visit([&](const auto& typed) { return typed.parameters(model); }, block);
}

std::int64_t activeParameterCount(const Model& model)
{
    std::int64_t count = parameterCount(model);
    const auto idleIn = [&](const auto& typed) -> std::int64_t {
        if constexpr (requires { typed.idleParameters(model); })
            return typed.idleParameters(model);
        return 0;
    };
    forEachBlock(model, [&](const Block& block, int repeat) { count -= repeat * std::visit(idleIn, block); });
    return count;
}

std::int64_t parametersPerNorm(const Model& model, std::int64_t width)
{
    return model.norm == Norm::Layer ? 2 * width : model.norm == Norm::Weightless ? 0 : width;
}

double mostImbalance(const Experts& experts, int ep)
{
    return ep * std::min(1.0, std::ceil(static_cast<double>(experts.count) / ep) / experts.perToken);
}

std::vector<double> profiledParameterBytes(const Model& model)
{
    std::vector<double> bytes(layerCount(model));
    forEachBlock(model, [&](const Block& block, int) {
        if (const auto* profiled = std::get_if<Profiled>(&block))
            bytes[profiled->row] = profiled->parameterBytes;
    });
    return bytes;
}

void setProfiledLayers(Model& model, std::span<const double> parameterBytes, double activeShare)
{
    const auto rows = static_cast<int>(parameterBytes.size());
    model.layers.clear();
    for (int row = 0; row < rows; ++row) {
        const ProfiledRole role = profiledRoleOf(row, rows);
        model.layers.push_back(
            {1, {Profiled{row, role, parameterBytes[row], role == ProfiledRole::Body ? activeShare : 1}}});
    }
}

double profiledActiveShare(const Model& model)
{
    double share = 1;
    forEachBlock(model, [&](const Block& block, int) {
        if (const auto* profiled = std::get_if<Profiled>(&block))
            share = std::min(share, profiled->activeShare);
    });
    return share;
}

void appendLayer(Model& model, std::vector<Block> blocks)
{
    if (!model.layers.empty() && model.layers.back().blocks == blocks)
        ++model.layers.back().repeat;
    else
        model.layers.push_back({1, std::move(blocks)});
}

std::int64_t parameterCount(const Model& model)
{
    std::int64_t count = 0;
    forEachBlock(model, [&](const Block& block, int repeat) { count += repeat * parameterCount(model, block); });
    return count;
}

} // namespace shardscope
