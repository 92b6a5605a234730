#pragma once

#include "core/engine/operation.h"

#include <span>

namespace shardscope {

/// Where a layer stands, as far as that changes its operations.
struct LayerContext {
    Recompute recompute = Recompute::None;
    Trainability trainability = Trainability::Trained;
    int activationBits = 0;
    bool splitsBackward = false;
    bool decodes = false;                    ///< it works on one new token of each sample
    bool inputIsSplit = false;               ///< the layer before left each rank with only its columns
    bool needsWholeOutput = false;           ///< what follows cannot go on from columns
    bool holdsEmbedding = true;              ///< whether a tied head finds its matrix on this stage
    std::optional<Placement> reshardsFrom{}; ///< the tensor group of the layer before, if that is another
    std::optional<StepMix> mix{};            ///< what a server's step works on, in place of a micro-batch
    LengthShares lengths{};
    Layout layout; ///< last, since contexts are told apart sooner by the rest

    bool operator==(const LayerContext&) const = default;
};

/// Such a block takes and leaves its vectors whole or in columns, by turns.
bool alternatesSplit(const Block& block);

/// Turns one layer's blocks into operations, sizes and dependencies.
LayerProgram lower(std::span<const Block> blocks, const Scenario& scenario, const LayerContext& context);

} // namespace shardscope
