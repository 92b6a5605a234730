#pragma once

#include "core/engine/schedule.h"
#include "core/engine/stage.h"

#include <optional>

namespace shardscope {

struct PlacedLayer {
    SharedOperations operations;
    int number = noLayer;
    int pairedNumber = noLayer; ///< in a paired pass, the layer whose forward pass runs beside this one's backward pass
    Duration start{};
    Duration slowedBy{}; ///< lost to the data-parallel stream; it follows the operations
};

/// The streams that run beside whole layers.
enum class Queue : std::uint8_t { Data, ToHost, FromHost };

constexpr auto namesOf(Queue)
{
    return std::to_array<EnumName>({{"dp", {}}, {"to host", {}}, {"from host", {}}});
}

struct QueuedTransfer {
    Operation operation;
    int layer = noLayer;
    Interval time;
};

/// One micro-batch's way through a chunk, or work that is done once a step, timed from zero. Until `length`, compute
/// is either running or waiting for one of the pass's own transfers. Only the data queue may go on after that.
struct Pass {
    PassKind kind = PassKind::Forward;
    int chunk = 0;
    std::vector<PlacedLayer> layers;
    Tally<Queue, std::vector<QueuedTransfer>> transfers;
    Duration length{};
    KindTimes busy;

    /// Until the last of its transfers ends.
    Duration reach() const
    {
        const std::vector<QueuedTransfer>& data = transfers[Queue::Data];
        return data.empty() ? length : std::max(length, data.back().time.end);
    }
};

/// `isLast` is for the pass that completes the chunk's gradients in a step.
Pass timePass(const Stage& stage, Slot slot, bool isLast);

/// Whether the last pass through a chunk differs from the others, by summing the gradients over the replicas.
bool lastPassReduces(const Stage& stage);

/// Updated weights on their way at the start of a step, layer by layer, if the stack overlaps that.
std::optional<Pass> timeWeightGather(const Stage& stage);

/// The sum over the replicas, if no backward pass does it.
std::optional<Pass> timeReduction(const Stage& stage);

/// The sum with the opposite stage, of the parameters that both hold.
Pass timeSharedReduction(const Stage& stage, const Tally<ParameterClass, double>& parameters);
Pass timeUpdate(const Stage& stage);

} // namespace shardscope
