#pragma once

#include "core/scenario/cluster.h"
#include "core/search/space.h"

#include <functional>

namespace shardscope {

/// What some layers ask of a stage.
struct StageLoad {
    double seconds = 0; ///< for each micro-batch, with its sends
    double backwardSeconds = 0;
    double tailSeconds = 0;  ///< after its last backward pass: the sum of gradients that is not hidden, and the update
    double mostInFlight = 0; ///< the micro-batches that there is room for
};

/// A way to make a stage of the devices between two cuts.
struct StageSpan {
    int from = 0;
    int to = 0;
    double secondsPerWork = 0; ///< at the least
};

/// Devices in a row, with cuts numbered from 0, are to share layers in a row.
struct PartitionProblem {
    int lastCut = 1;
    std::vector<StageSpan> spans;
    std::vector<double> workBefore; ///< each layer, and the end
    /// For the layers from `first` up to `end`. More layers never take less time or leave more room.
    std::function<StageLoad(int span, int first, int end)> loadOf;
    int microBatches = 1;
    double heldForEachStage =
        1; ///< micro-batches that a stage holds for itself and for each later one, up to all there are
    bool holdsAsTheFirst = false; ///< every stage holds as many as the first does
    double bubbleShare = 1; ///< of the other stages' times, what the slowest waits for as the pipeline fills and drains
    Allowed stageCounts{};
    std::size_t width = 3; ///< the pipelines kept for each cut and layer. With room for all, the answer is exact.
};

struct Partition {
    std::vector<int> spans;  ///< they cover every device once
    std::vector<int> layers; ///< at least one each; they cover every layer once
    double seconds = 0;
};

/// The partition that fits and has the shortest estimated step, if that is below `limitSeconds`; after it, good ones
/// with other numbers of stages. The estimate is every micro-batch through the slowest stage, the bubble, and the
/// longest tail that earlier stages' backward passes do not hide.
std::vector<Partition> bestPartitions(const PartitionProblem& problem, double limitSeconds);

/// Where stages may begin and end, for one order of a cluster's groups.
struct Cuts {
    std::vector<int> ranks;                 ///< ascending, from 0 to the device count
    std::vector<std::pair<int, int>> spans; ///< the pairs of them, by index, that a stage may lie between
};

/// On up to 16 GPUs, every span. On more, a stage is an aligned part of a node, whole nodes, or groups and their
/// halves; and there are about 32 cuts at most.
Cuts cutsOf(const Cluster& cluster, std::span<const int> order);

/// First the groups by falling memory, and the reverse; then every other order of up to four groups, or else those one
/// swap away from the first two. One order stands for all that differ only in the places of equal groups.
std::vector<std::vector<int>> ordersOf(const Cluster& cluster);

} // namespace shardscope
