#pragma once

#include "core/base/enums.h"
#include "core/scenario/numerics.h"
#include "core/scenario/profile.h"

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace shardscope {

inline constexpr int maxLayers = 10'000;

enum class Norm : std::uint8_t { Layer, Rms };

constexpr auto namesOf(Norm)
{
    return std::to_array<EnumName>({{"layer", "LayerNorm"}, {"rms", "RMSNorm"}});
}

/// The kinds of layer that can each have a strategy of their own.
enum class LayerClass : std::uint8_t { Embedding, Mlp, Transformer };

constexpr auto namesOf(LayerClass)
{
    return std::to_array<EnumName>({{"embedding", "Embedding"}, {"mlp", "MLP"}, {"transformer", "Transformer"}});
}

/// Turns token ids into vectors.
struct Embedding {
    int learnedPositions = 0; ///< 0 for rotary positions, which have no table
    int tokenTypes = 0;
    bool norm = false;

    bool operator==(const Embedding&) const = default;
};

/// Turns an image's patches into vectors, and adds a class token and a position table.
struct PatchEmbedding {
    int patchValues = 1; ///< pixels times channels
    int positions = 1;

    bool operator==(const PatchEmbedding&) const = default;
};

/// Sums a few rows of each of many tables, as in DLRM (Naumov et al., arXiv 1906.00091).
struct EmbeddingTables {
    int tables = 1;
    int rows = 1;
    int width = 1;
    int pooling = 1; ///< rows read from each table for a sample

    bool operator==(const EmbeddingTables&) const = default;
};

/// Norms, self-attention and the residual sum.
struct Attention {
    int heads = 1;
    int kvHeads = 1;
    int headSize = 1;
    int slidingWindow = 0; ///< 0: no limit
    bool qkvBias = false;
    bool outputBias = false;
    bool rotary = true;
    bool causal = true;
    bool queryKeyNorm = false;
    int norms = 1;

    bool operator==(const Attention&) const = default;
};

/// Causal attention whose queries, keys and values are expanded from narrow latents (DeepSeek-V2, arXiv 2405.04434).
struct LatentAttention {
    int heads = 1;
    int queryRank = 0; ///< 0: queries are projected directly
    int keyValueRank = 1;
    int keySize = 1; ///< of a head, without the rotary part
    int rotarySize = 0;
    int valueSize = 1;
    bool bias = false; ///< on the projections down to the latents, and on the output

    bool operator==(const LatentAttention&) const = default;
};

/// Norms, a two-matrix or gated three-matrix MLP, and the residual sum.
struct FeedForward {
    int inner = 1;
    bool gated = false;
    bool bias = false;
    int norms = 1; ///< 0 where it shares the attention's

    bool operator==(const FeedForward&) const = default;
};

/// Norm, a router that sends each token through a few of many MLPs, and the residual sum.
struct Experts {
    int count = 1;
    int perToken = 1;
    int inner = 1;
    int sharedInner = 0; ///< of an MLP that every token also goes through
    bool gated = true;

    bool operator==(const Experts&) const = default;
};

/// Final norm, logits and cross-entropy.
struct Head {
    bool tied = false;
    bool transform = false; ///< as in BERT: a square matrix before the norm, and a bias on the logits

    bool operator==(const Head&) const = default;
};

/// Reads one token of each sample.
struct Classifier {
    int classes = 0;
    bool norm = true;
    bool pooler = false; ///< a square matrix before the classes

    bool operator==(const Classifier&) const = default;
};

/// A matrix and a ReLU: the layer of a plain MLP.
struct Dense {
    int inputs = 0;         ///< 0: the model's hidden size
    int outputs = 0;        ///< 0: as many as its inputs
    bool perSample = false; ///< it works on one vector for each sample, not on every token
    int experts = 1;        ///< matrices, of which a router picks `perToken`
    int perToken = 1;

    bool operator==(const Dense&) const = default;
};

struct SquaredError {
    bool operator==(const SquaredError&) const = default;
};

enum class ProfiledRole : std::uint8_t { Embedding, Body, Head };

constexpr auto namesOf(ProfiledRole)
{
    return std::to_array<EnumName>({{"embedding", "Embedding"}, {"body", "Layer"}, {"head", "Head"}});
}

/// A profile lists the embedding first and the head last.
constexpr ProfiledRole profiledRoleOf(int row, int rows)
{
    if (row == 0)
        return ProfiledRole::Embedding;
    return row + 1 == rows ? ProfiledRole::Head : ProfiledRole::Body;
}

/// A layer known only by its row in the model's profile table.
struct Profiled {
    int row = 0;
    ProfiledRole role = ProfiledRole::Body;
    double parameterBytes = 0; ///< before tensor parallelism, at profiledBytesPerParameter

    double activeShare = 1; ///< of them, what a token goes through; it bears only on MFU

    bool operator==(const Profiled&) const = default;
};

/// Profiles give sizes in bytes and do not state their precision.
inline constexpr double profiledBytesPerParameter = 2;

using Block = std::variant<Embedding, PatchEmbedding, Attention, LatentAttention, FeedForward, Experts, Head,
                           Classifier, Dense, SquaredError, Profiled, EmbeddingTables>;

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

    bool operator==(const Model&) const = default;
};

int layerCount(const Model& model);

LayerClass classOf(const Block& block);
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

/// The first block of that type along the chain, or null.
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
