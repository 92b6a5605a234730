#pragma once

#include "core/scenario/blocks/block_traits.h"

namespace shardscope {

/// Final norm, logits and cross-entropy.
struct Head {
    static constexpr EnumName name{"head", "Head"};

    bool tied = false;
    bool transform = false; ///< as in BERT: a square matrix before the norm, and a bias on the logits
    bool bias = false;

    BlockTraits traits() const;
    std::int64_t parameters(const Model& model) const;
    std::vector<Field> fields();
    bool operator==(const Head&) const = default;
};

/// Reads one token of each sample.
struct Classifier {
    static constexpr EnumName name{"classifier", "Classifier"};

    int classes = 0;
    bool norm = true;
    bool pooler = false; ///< a square matrix before the classes

    static BlockTraits traits();
    std::int64_t parameters(const Model& model) const;
    std::vector<Field> fields();
    bool operator==(const Classifier&) const = default;
};

struct SquaredError {
    static constexpr EnumName name{"squared_error", "Squared-error loss"};

    static BlockTraits traits();
    static std::int64_t parameters(const Model& /*model*/) { return 0; }
    static std::vector<Field> fields();
    bool operator==(const SquaredError&) const = default;
};

} // namespace shardscope
