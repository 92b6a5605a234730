#pragma once

#include "core/base/enums.h"
#include "core/scenario/blocks/attention.h"
#include "core/scenario/blocks/embeddings.h"
#include "core/scenario/blocks/heads.h"
#include "core/scenario/blocks/mlp.h"
#include "core/scenario/blocks/profiled.h"
#include "core/scenario/blocks/recurrent.h"
#include "core/scenario/blocks/residual.h"
#include "core/scenario/blocks/weight_formats.h"
#include "core/scenario/numerics.h"
#include "core/scenario/profile.h"

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace shardscope {

inline constexpr int maxLayers = 10'000;

enum class Norm : std::uint8_t { Layer, Rms, LayerWithoutBias, Weightless };

constexpr auto namesOf(Norm)
{
    return std::to_array<EnumName>({{"layer", "LayerNorm"},
                                    {"rms", "RMSNorm"},
                                    {"layer_without_bias", "LayerNorm without a bias"},
                                    {"weightless", "Norm without weights"}});
}

/// A block has a `name`, `traits()`, `parameters()` and `fields()`. Its operations are in core/engine/blocks.
using Block =
    std::variant<Embedding, PatchEmbedding, Attention, LatentAttention, FeedForward, Experts, Head, Classifier, Dense,
                 SquaredError, Profiled, EmbeddingTables, CompressedAttention, LinearAttention, Mamba1, Mamba2,
                 ShortConvolution, LayerEmbedding, HyperConnection, Vectors, WeightFormats>;

/// A run of identical layers. Pipeline stages are cut between layers.
struct LayerGroup {
    int repeat = 1;
    std::vector<Block> blocks;
    bool joinsTables = false; ///< its first layer takes the pooled embeddings; the layers before it run beside them

    bool operator==(const LayerGroup&) const = default;
};

/// A chain of blocks. The engine knows blocks, never model families.
struct Model {
    std::string name;
    std::string source;
    int hidden = 1;
    int vocabulary = 0;
    int maxSequence = 1;
    int sequence = 0; ///< the length that it is meant to run at; 0 where it has none
    Norm norm = Norm::Rms;
    bool dropout = false;
    int valueBytes = 0;          ///< of a weight, as the model is meant to run; 0 leaves it to the device
    int embeddingValueBytes = 0; ///< 0: as the precision
    std::vector<Block> input;    ///< on the first stage
    std::vector<LayerGroup> layers;
    std::vector<Block> output; ///< on the last stage
    ProfileTable profiles;     ///< what Profiled blocks refer to
    std::optional<Numerics> numerics{};
    NumberFormat cacheFormat = NumberFormat::Auto;

    bool operator==(const Model&) const = default;
};

int layerCount(const Model& model);

/// In the order of Block's alternatives.
inline constexpr auto blockNames = []<class... Types>(std::type_identity<std::variant<Types...>>) {
    return std::array{Types::name...};
}(std::type_identity<Block>());

/// Of the type that has that place among them.
Block defaultBlock(std::size_t index);

BlockTraits blockTraitsOf(const Block& block);
LayerClass classOf(const Block& block);

/// Whether some block of the model has the trait.
bool anyBlock(const Model& model, bool BlockTraits::* trait);

Features featuresOf(const Model& model);

/// The layer that each depth of multi-token prediction adds: one like the last. Where layers are single blocks, that is
/// the last attention with the last MLP.
std::vector<Block> mtpLayerOf(const Model& model);

/// Those of the first block in which tokens see each other. The defaults if there is none.
BlockTraits mixerOf(const Model& model);

bool hasClass(const Model& model, LayerClass layers);

/// The class that dp and tp describe: the transformer layers if there are any, and else the MLP.
LayerClass mainClassOf(const Model& model);

bool hasTables(const Model& model);

/// The first layer that needs the input's vectors. It is 0 unless some layers run beside embedding tables.
int joinLayerOf(const Model& model);

/// It has causal attention and a head, and so can generate tokens.
bool isDecoder(const Model& model);

/// A dense layer that has experts is described in the same terms.
std::optional<Experts> expertsOf(const Model& model, const Block& block);
std::optional<Experts> expertsOf(const Model& model); ///< the first along the chain

/// The vectors that go into a block and come out of it.
struct Widths {
    int inputs = 1;
    int outputs = 1;
    bool perSample = false; ///< else there is one for each token
};

Widths widthsOf(const Model& model, const Block& block);

/// A tied head counts nothing: its matrix is the embedding's.
std::int64_t parameterCount(const Model& model, const Block& block);
std::int64_t parameterCount(const Model& model);

/// Those that one token goes through: all but the experts that it is not sent to.
std::int64_t activeParameterCount(const Model& model);
std::int64_t parametersPerExpert(const Model& model, const Experts& experts);
std::int64_t parametersPerNorm(const Model& model, std::int64_t width);

/// At worst a device gets every token of its group, once for each of its experts that a token can go to.
double mostImbalance(const Experts& experts, int ep);

/// For each row of the profiles; 0 for one that no block uses.
std::vector<double> profiledParameterBytes(const Model& model);

/// Makes the layers those rows. `activeShare` is for those between the embedding and the head.
void setProfiledLayers(Model& model, std::span<const double> parameterBytes, double activeShare);
double profiledActiveShare(const Model& model);

/// Joins the layer to the last group if that is the same.
void appendLayer(Model& model, std::vector<Block> blocks);

/// Calls visit(block, how many times it occurs) along the chain.
template <class Visit>
void forEachBlock(const Model& model, Visit visit)
{
    for (const Block& block : model.input)
        visit(block, 1);
    for (const LayerGroup& group : model.layers) {
        for (const Block& block : group.blocks)
            visit(block, group.repeat);
    }
    for (const Block& block : model.output)
        visit(block, 1);
}

/// Whether the model is made of these types alone. Code that has a case for each type asks this first.
template <class... Types>
bool hasOnlyBlocks(const Model& model)
{
    bool isKnown = true;
    forEachBlock(model,
                 [&](const Block& block, int) { isKnown = isKnown && (std::holds_alternative<Types>(block) || ...); });
    return isKnown;
}

/// The first block of that type along the chain, or null. It is for the formats that know such a block by name.
template <class Type>
const Type* findBlock(const Model& model)
{
    const Type* found = nullptr;
    forEachBlock(model, [&](const Block& block, int) { found = found != nullptr ? found : std::get_if<Type>(&block); });
    return found;
}

/// Joins lambdas into one visitor for std::visit.
template <class... Cases>
struct Overloaded : Cases... {
    using Cases::operator()...;
};

template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

} // namespace shardscope
