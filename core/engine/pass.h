#pragma once

#include "core/engine/schedule.h"
#include "core/engine/stage.h"

#include <optional>

namespace shardscope {

class PassTimer;

struct PlacedLayer {
    SharedOperations operations;
    int number = noLayer;
    int pairedNumber = noLayer; ///< in a paired pass, the layer whose forward pass runs beside this one's backward pass
    Duration start{};
    Duration slowedBy{}; ///< lost to the transfers that run beside whole layers; it follows the operations
};

/// The streams that run beside whole layers.
enum class Queue : std::uint8_t { Data, Tables, ToHost, FromHost };

constexpr auto namesOf(Queue)
{
    return std::to_array<EnumName>({{"dp", {}}, {"tables", {}}, {"to host", {}}, {"from host", {}}});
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
    Duration length{};
    std::optional<Interval> dataQueue; ///< from its first transfer there to the end of its last

    // Only where every pass is recorded.
    int chunk = 0;
    int partner = 0; ///< as in Slot
    std::vector<PlacedLayer> layers;
    EnumArray<Queue, std::vector<QueuedTransfer>> transfers;
    CategoryTimes busy;

    /// Until the last of its transfers ends.
    Duration reach() const { return dataQueue ? std::max(length, dataQueue->end) : length; }
};

/// `isLast` is for the pass that completes the chunk's gradients in a step.
Pass timePass(const Stage& stage, Slot slot, bool isLast, LayerCache& cache);

/// Whether the last pass through a chunk differs from the others, by summing the gradients over the replicas.
bool lastPassReduces(const StageContext& stage);

/// Updated weights on their way at the start of a step, layer by layer, if the stack overlaps that. `weightsAt` gets
/// each chunk's earliest start at which every layer finds its weights there.
std::optional<Pass> timeWeightGather(const Stage& stage, std::span<Duration> weightsAt);

/// The sum over the replicas, if no backward pass does it.
std::optional<Pass> timeReduction(const StageContext& stage, const Parameters& parameters);

/// The sum with the opposite stage, of the parameters that both hold.
Pass timeSharedReduction(const StageContext& stage, const Parameters& parameters);
/// How far the slowest device ends behind, as a share of the work.
double slowestDeviceLag(const StageContext& stage);
/// Adds the optimizer's work on those layers to a pass.
void addOptimizer(PassTimer& timer, const StageContext& stage, const LayerSums& sums);
Pass timeUpdate(const StageContext& stage, const LayerSums& sums);

} // namespace shardscope
