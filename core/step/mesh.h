#pragma once

#include "core/engine/timeline.h"

namespace shardscope {

/// From the innermost to the outermost.
enum class GroupKind : std::uint8_t { Tensor, Context, Expert, Tables, Data, Pipeline };

constexpr auto namesOf(GroupKind)
{
    return std::to_array<EnumName>({{"tp", "Tensor"},
                                    {"cp", "Context"},
                                    {"ep", "Expert"},
                                    {"tables", "Table sharding"},
                                    {"dp", "Data"},
                                    {"pp", "Pipeline"}});
}

inline constexpr int noDevice = -1;

struct MeshGpu {
    int node = 0;
    int stage = 0;
    int device = noDevice; ///< of the result, which stands for it; none if it gets no samples
    EnumArray<GroupKind, int> group;
    bool prefills = false; ///< it is of a prefill pool, whose steps are not in the result
};

struct MeshNode {
    int firstRank = 0;
    int gpus = 0;
    int nodeGroup = 0;
    int rack = 0; ///< its domain of the fast links, which may be the node itself
};

/// The groups of one kind.
struct Grouping {
    GroupKind kind = GroupKind::Tensor;
    int ranks = 1;          ///< of the largest
    std::vector<int> nodes; ///< that each lies on
    std::vector<int> racks; ///< the same for the domains of the fast links
    std::string rackName{}; ///< what those are called, if they are larger than a node

    int mostNodes() const { return std::ranges::max(nodes); }
    /// How many go through the network.
    int crossing() const;
};

/// Where each rank lies, and which groups it belongs to.
struct Mesh {
    Cluster cluster;
    std::vector<MeshGpu> gpus; ///< by rank
    std::vector<MeshNode> nodes;
    std::vector<Grouping> groupings; ///< those with more than one rank, or else only dp
};

Mesh meshOf(const Result& result);

/// "tp 4: 16 groups, each inside a node"
std::string describe(const Grouping& grouping);

/// What a device is doing at one moment.
struct Activity {
    std::optional<PassKind> pass;
    int microBatch = 0;
    EnumArray<GroupKind, bool> talks; ///< the pass has traffic in that group, or a send is under way
};

/// For each device. A send is brief, so one within `lately` counts.
std::vector<Activity> activityAt(const Timeline& timeline, Duration time, Duration lately);

/// A playback shows a send for this part of the step after it ends, or it would pass between two frames.
inline constexpr int afterglowsPerStep = 150;

} // namespace shardscope
