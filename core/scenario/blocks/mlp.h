#pragma once

#include "core/scenario/blocks/block_traits.h"

namespace shardscope {

/// Norms, a two-matrix or gated three-matrix MLP, and the residual sum.
struct FeedForward {
    static constexpr EnumName name{"feed_forward", "MLP"};

    int inner = 1;
    bool gated = false;
    bool bias = false;
    int norms = 1;         ///< 0 where it shares the attention's
    bool parallel = false; ///< it runs beside the block before

    BlockTraits traits() const;
    std::int64_t parameters(const Model& model) const;
    std::vector<Field> fields();
    bool operator==(const FeedForward&) const = default;
};

/// Norm, a router that sends each token through a few of many MLPs, and the residual sum.
struct Experts {
    static constexpr EnumName name{"experts", "Experts"};

    int count = 1;
    int perToken = 1;
    int inner = 1;
    int sharedInner = 0; ///< of an MLP that every token also goes through
    bool gated = true;
    int latent = 0;    ///< the width that the routed experts work in; 0 for the hidden size
    bool bias = false; ///< on the router and the routed experts
    bool sharedGate = false;
    int norms = 1;

    BlockTraits traits() const;
    std::int64_t parameters(const Model& model) const;
    std::int64_t idleParameters(const Model& model) const; ///< that a token does not go through
    std::vector<Field> fields();
    bool operator==(const Experts&) const = default;
};

/// A matrix and a ReLU: the layer of a plain MLP.
struct Dense {
    static constexpr EnumName name{"dense", "Dense layer"};

    int inputs = 0;         ///< 0: the model's hidden size
    int outputs = 0;        ///< 0: as many as its inputs
    bool perSample = false; ///< it works on one vector for each sample, not on every token
    int experts = 1;        ///< matrices, of which a router picks `perToken`
    int perToken = 1;

    BlockTraits traits() const;
    std::int64_t parameters(const Model& model) const;
    std::int64_t idleParameters(const Model& model) const;
    std::vector<Field> fields();
    bool operator==(const Dense&) const = default;
};

} // namespace shardscope
