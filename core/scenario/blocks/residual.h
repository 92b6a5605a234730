#pragma once

#include "core/scenario/blocks/block_traits.h"

namespace shardscope {

/// Mixes several residual streams into the next block's input, and its output back (Zhu et al., arXiv 2409.19606).
struct HyperConnection {
    static constexpr EnumName name{"hyper_connection", "Hyper-connection"};

    int streams = 4;
    int mixes = 1; ///< the weights that it works out for each token

    BlockTraits traits() const { return {.streams = streams, .features = {Feature::HyperConnections}}; }
    std::int64_t parameters(const Model& model) const;
    std::vector<Field> fields();
    bool operator==(const HyperConnection&) const = default;
};

/// Parameters that scale or shift a tensor in passing, and take no time of their own.
struct Vectors {
    static constexpr EnumName name{"vectors", "Further norms and scales"};

    int values = 0;

    static BlockTraits traits() { return {.features = {Feature::Vectors}}; }
    std::int64_t parameters(const Model& /*model*/) const { return values; }
    std::vector<Field> fields();
    bool operator==(const Vectors&) const = default;
};

} // namespace shardscope
