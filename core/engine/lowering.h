#pragma once

#include "core/engine/operation.h"

#include <span>

namespace shardscope {

/// Where a layer stands, as far as that changes its operations.
struct LayerContext {
    Recompute recompute = Recompute::None;
    int activationBits = 0;
    bool splitsBackward = false;
    bool inputIsSplit = false;  ///< the layer before left each rank with only its columns
    bool endsChunk = false;     ///< so the output must be whole
    bool holdsEmbedding = true; ///< whether a tied head finds its matrix on this stage
    Layout layout;              ///< last, since contexts are told apart sooner by the rest

    bool operator==(const LayerContext&) const = default;
};

/// Turns one layer's blocks into operations, sizes and dependencies.
LayerProgram lower(std::span<const Block> blocks, const Scenario& scenario, const LayerContext& context);

} // namespace shardscope
