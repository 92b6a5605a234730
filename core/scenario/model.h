#pragma once

#include "core/scenario/enums.h"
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

/// A square matrix and a ReLU: the layer of a plain MLP.
struct Dense {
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

    bool operator==(const Profiled&) const = default;
};

/// Profiles give sizes in bytes and do not state their precision.
inline constexpr double profiledBytesPerParameter = 2;

using Block = std::variant<Embedding, PatchEmbedding, Attention, LatentAttention, FeedForward, Experts, Head,
                           Classifier, Dense, SquaredError, Profiled>;

/// A run of identical layers. Pipeline stages are cut between layers.
struct LayerGroup {
    int repeat = 1;
    std::vector<Block> blocks;

    bool operator==(const LayerGroup&) const = default;
};

/// A chain of blocks. The engine knows blocks, never model families.
struct Model {
    std::string name;
    std::string source;
    int hidden = 1;
    int vocabulary = 0;
    int maxSequence = 1;
    Norm norm = Norm::Rms;
    bool dropout = false;
    std::vector<Block> input; ///< on the first stage
    std::vector<LayerGroup> layers;
    std::vector<Block> output; ///< on the last stage
    ProfileTable profiles;     ///< what Profiled blocks refer to

    bool operator==(const Model&) const = default;
};

int layerCount(const Model& model);

/// A tied head counts nothing: its matrix is the embedding's.
std::int64_t parameterCount(const Model& model, const Block& block);
std::int64_t parameterCount(const Model& model);

/// Those that one token goes through: all but the experts that it is not sent to.
std::int64_t activeParameterCount(const Model& model);
std::int64_t parametersPerExpert(const Model& model, const Experts& experts);
std::int64_t parametersPerNorm(const Model& model, std::int64_t width);

/// At worst a device gets every token of its group, once for each of its experts that a token can go to.
double mostImbalance(const Experts& experts, int ep);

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
