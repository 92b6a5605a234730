#pragma once

#include "core/engine/stage_program.h"

namespace shardscope {

struct PassRun {
    Duration start{};
    int pass = 0;             ///< into the stage's passes
    int microBatch = 0;       ///< in a paired pass, that of the backward half
    int pairedMicroBatch = 0; ///< that of the forward half
};

struct SendRun {
    Interval time;
    int microBatch = 0;
};

/// What passes between a device and one neighbour in one direction, in order.
struct Channel {
    int peer = 0;
    bool incoming = false;
    bool forward = true; ///< activations; else gradients
    std::vector<SendRun> transfers;

    std::string_view name() const;
};

/// When a stage did what.
struct StageRecord {
    std::vector<PassRun> runs;
    std::vector<Channel> channels;
};

struct StepRecord {
    std::vector<StageRecord> stages;
    Duration length{};
};

/// Runs every stage's passes in their order, each as early as its inputs and its streams allow. `rounds` is how many
/// micro-batches go through each chunk.
StepRecord timeStep(std::span<const StageProgram> stages, int rounds, bool overlapSends);

/// The same step's length alone. Once the pipeline repeats itself, the remaining whole periods are skipped.
Duration stepLength(std::span<const StageProgram> stages, int rounds, bool overlapSends);

} // namespace shardscope
