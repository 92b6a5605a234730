#pragma once

#include "core/scenario/blocks/block_traits.h"

namespace shardscope {

/// Turns token ids into vectors.
struct Embedding {
    static constexpr EnumName name{"embedding", "Embedding"};

    int learnedPositions = 0; ///< 0 for rotary positions, which have no table
    int tokenTypes = 0;
    bool norm = false;

    BlockTraits traits() const;
    std::int64_t parameters(const Model& model) const;
    std::vector<Field> fields();
    bool operator==(const Embedding&) const = default;
};

/// Adds a narrow embedding of the token to the residual, from a table of the layer's own, as in the small Gemma 4.
struct LayerEmbedding {
    static constexpr EnumName name{"layer_embedding", "Embedding of the layer"};

    int rows = 1;
    int width = 1;

    static BlockTraits traits() { return {.features = {Feature::LayerEmbeddings}}; }
    std::int64_t parameters(const Model& model) const;
    std::vector<Field> fields();
    bool operator==(const LayerEmbedding&) const = default;
};

/// Turns an image's patches into vectors, and adds a class token and a position table.
struct PatchEmbedding {
    static constexpr EnumName name{"patch_embedding", "Patch embedding"};

    int patchValues = 1; ///< pixels times channels
    int positions = 1;

    BlockTraits traits() const;
    std::int64_t parameters(const Model& model) const;
    std::vector<Field> fields();
    bool operator==(const PatchEmbedding&) const = default;
};

/// Sums a few rows of each of many tables, as in DLRM (Naumov et al., arXiv 1906.00091).
struct EmbeddingTables {
    static constexpr EnumName name{"embedding_tables", "Embedding tables"};

    int tables = 1;
    int rows = 1;
    int width = 1;
    int pooling = 1; ///< rows read from each table for a sample

    BlockTraits traits() const;
    std::int64_t parameters(const Model& model) const;
    std::vector<Field> fields();
    bool operator==(const EmbeddingTables&) const = default;
};

} // namespace shardscope
