#pragma once

#include "core/base/enums.h"

#include <vector>

namespace shardscope {

struct Field;
struct Model;

/// The kinds of layer that can each have a strategy of their own.
enum class LayerClass : std::uint8_t { Embedding, Mlp, Transformer };

constexpr auto namesOf(LayerClass)
{
    return std::to_array<EnumName>({{"embedding", "Embedding"}, {"mlp", "MLP"}, {"transformer", "Transformer"}});
}

/// Which other tokens of a sample a token sees in a block.
enum class Mixing : std::uint8_t { None, Causal, Bidirectional };

/// What the rest of the program asks of a block, so that it need not know the block's type.
struct BlockTraits {
    LayerClass layerClass = LayerClass::Transformer;
    Mixing mixing = Mixing::None;
    int windowTokens = 0; ///< 0: no limit

    // What tp and ep must divide. Each is 0 where the block has none.
    int heads = 0;
    int kvHeads = 0;
    int mlpWidth = 0;
    int experts = 0;
    int expertsPerToken = 0;

    // The vectors that go in and come out.
    int inputs = 0;         ///< 0: the model's hidden size
    int outputs = 0;        ///< 0: as many as go in
    bool perSample = false; ///< there is one for each sample, not for each token

    bool splitsWidth = false; ///< tp cuts the vectors themselves
    bool readsImages = false;
    bool makesLogits = false;
    bool tiesEmbedding = false;

    /// It stands for the embedding or the head, though the model lists it as a layer.
    bool isEndLayer = false;

    /// The measured runs have such blocks. Any other is named among what was not checked.
    bool isChecked = false;
};

} // namespace shardscope
