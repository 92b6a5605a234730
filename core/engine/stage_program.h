#pragma once

#include "core/engine/pass.h"

namespace shardscope {

/// Indices into StageProgram::passes.
using PassIndices = Tally<PassKind, std::optional<int>>;

struct ChunkProgram {
    PassIndices usual;
    PassIndices last; ///< where the pass that completes the chunk's gradients differs from the usual one
    ChunkId previous;
    ChunkId next;
    Duration sendToNext{};   ///< one activation forward, or one gradient back
    Duration weightsAt{};    ///< the earliest start at which every layer finds its weights gathered
    int firstMicroBatch = 0; ///< DualPipe's second copy of the model takes the second half of them
};

/// All that the step needs to know about a stage.
struct StageProgram {
    std::vector<Pass> passes;
    std::vector<ChunkProgram> chunks;
    PassIndices oncePerStep;
    StageOrder order;

    /// Returns its index.
    int add(Pass pass);
};

/// Of each pipeline send, from each device.
double sendBytes(const Scenario& scenario);

/// Times every kind of pass that the schedule has.
StageProgram programOf(std::span<const Stage> stages, int index);

} // namespace shardscope
