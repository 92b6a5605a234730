#pragma once

#include "core/engine/schedule.h"

namespace shardscope {

/// A kind of work that one stage does again and again. It waits for one input and hands on one result, so a paired pass
/// takes three: one before it that waits for the activations, and one after it that sends the gradients.
struct StageTask {
    enum class Part : std::uint8_t { Pass, AwaitActivations, SendGradients };

    int stage = 0;
    Slot slot;
    bool isLast = false; ///< it completes the chunk's gradients
    Part part = Part::Pass;

    // These count the chunks stage by stage.
    int chunk = 0; ///< its slot's
    /// The chunk whose link to the next one takes its result to another stage. Gradients go back over it.
    std::optional<int> link{};

    bool sendsGradients() const { return part == Part::SendGradients || !slot.runsForward(); }
};

/// One run of a task. Moves are numbered from 1.
struct Move {
    int task = 0;
    int input = 0; ///< the move whose result it waits for; 0 for none
};

/// Moves that are made several times over.
struct Loop {
    int first = 1;
    int end = 1;
    int repeats = 1;
    int microBatchesEach = 0;
    /// The results that are on their way as a repetition begins, and those that take their places as it ends.
    std::vector<int> entering;
    std::vector<int> leaving;
};

/// The passes of all stages in one list, each after those that it waits for. That depends on the schedule alone, so one
/// sequence serves for any times.
struct PassSequence {
    std::vector<StageTask> tasks;
    std::vector<std::vector<int>> tasksOfStages;
    std::vector<Move> moves{Move{}};
    std::vector<int> microBatches{0}; ///< of each move; in the loop, of its first repetition
    Loop loop;
    std::vector<int> exits; ///< with no backward pass, the moves in which the micro-batches leave the model
};

/// `orders` has one for each stage of the plan, and must not deadlock.
PassSequence sequenceOf(std::span<const StageOrder> orders, const Plan& plan);

} // namespace shardscope
