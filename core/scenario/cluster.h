#pragma once

#include "core/scenario/workload.h"

#include <string>
#include <vector>

namespace shardscope {

inline constexpr int maxDevices = 1 << 20;
inline constexpr int maxDevicesPerNode = 1024;
inline constexpr std::size_t maxNodeGroups = 256;
inline constexpr int maxTiers = 4;

struct Device {
    std::string name;
    std::string source;
    double memoryBytes = 0; ///< what a program can get, which is less than the name says
    double memoryBytesPerS = 0;
    double fp32FlopsPerS = 0;
    double tf32FlopsPerS = 0; ///< 0 where there is none
    double fp16FlopsPerS = 0;
    double fp8FlopsPerS = 0; ///< 0 where there is none
    double fp4FlopsPerS = 0; ///< where there is one, the matrix instructions apply MXFP8's scales too
    double fp64FlopsPerS = 0;
    double int8OpsPerS = 0;
    bool supportsBf16 = true;  ///< at the fp16 rate
    bool ratesAreKnown = true; ///< else they are another device's, and only layer profiles can time it
    int multiprocessors = 100;
    double sustainedClock = 1;     ///< the share of a short benchmark's rate that holds through a run
    double servingClockGain = 1;   ///< over that in a server, whose decode steps draw little power
    double matmulEfficiency = 0.8; ///< of the peak rate, for the best shape
    double fp8Efficiency = 0.7;
    double scaledFp8Share = 0.85; ///< of that, with scales by row or by block
    double fp4Efficiency = 0.5;
    double expertEfficiency = 1; ///< of the rate that the same GEMM has outside experts
    double tileOverheadDepth = 128;
    double lastWaveLoss = 0.5;
    double attentionEfficiency = 0.55;
    double portableAttentionEfficiency = 0.55;
    double attentionOverheadKeys = 192;
    double memoryEfficiency = 0.8;
    double streamingGain = 1; ///< of GEMMs and attention over that, since they read in long runs
    double kernelLaunchSeconds = 4e-6;
    double overlapSlowdown = 0;
    double speedSpread = 0;

    bool operator==(const Device&) const = default;
};

/// 0 where the device lacks the precision.
double peakFlopsPerS(const Device& device, Precision precision, bool usesTf32 = false);

struct Link {
    double bytesPerS = 0; ///< for each device, in one direction
    double efficiency = 0.8;
    double startSeconds = 20e-6;    ///< to begin a collective or a send
    double hopSeconds = 2e-6;       ///< for each step round a ring
    double ramp = 0.3;              ///< how slowly mid-sized messages approach the full rate
    double switchReductionGain = 1; ///< all-reduce speed-up from summing in the switch
    bool pointToPoint = false;      ///< the rate is split evenly between the peers of a node

    bool operator==(const Link&) const = default;
};

/// One level of the network. It joins the domains of the level below, or at the first level the GPUs.
struct Tier {
    std::string name;
    int devices = 0; ///< in one domain; 0 for a node. The last tier joins all, whatever this says
    double oversubscription = 1;
    bool throughHost = false; ///< there are no links between peers, so the traffic takes the link to the host
    Link link{};

    bool operator==(const Tier&) const = default;
};

enum class Traffic : std::uint8_t { AllToAll, AllReduce, AllGather, ReduceScatter, SendRecv };

constexpr auto namesOf(Traffic)
{
    return std::to_array<EnumName>({{"all_to_all", "All2All"},
                                    {"all_reduce", "AllReduce"},
                                    {"all_gather", "AllGather"},
                                    {"reduce_scatter", "ReduceScatter"},
                                    {"send_recv", "Send/Recv"}});
}

/// How one collective was measured to run on one group.
struct CollectiveFit {
    Traffic collective = Traffic::AllReduce;
    int ranks = 2;
    int nodes = 1;
    double latencySeconds = 0;
    double busBytesPerS = 1e9; ///< of the largest messages
    double ramp = 0;           ///< as in Link

    /// Whether the other groups and collectives on its side of the network adapters keep their proportions to it.
    bool extrapolates = true;

    bool operator==(const CollectiveFit&) const = default;
};

/// Nodes of one kind. The last one may be part-filled.
struct NodeGroup {
    Device device;
    int devices = 8;
    int devicesPerNode = 8;
    std::vector<Tier> tiers{{"node"}, {"network"}}; ///< from the innermost; two at least
    Link toHost;
    int devicesPerHostLink = 1;
    double hostMemoryBytes = 0;        ///< of a node; 0 where it is not known, and so no limit
    double hostMemoryBytesPerS = 25e9; ///< each device's share, for an optimizer that runs on the host
    double flatInsideWeight = 0;       ///< at flat rates, the weight of the inner link in a collective across nodes

    std::vector<CollectiveFit> collectiveFits{};

    double slowGpu = 1; ///< one GPU takes so many times as long for every kernel
    int slowRank = 0;

    int lastTier() const { return static_cast<int>(tiers.size()) - 1; }
    /// The GPUs that one domain of that tier has.
    int devicesIn(int tier) const;
    /// The first that goes through the network adapters.
    int networkTier() const;
    /// Whether neighbouring nodes, so many, reach beyond the fast links.
    bool needsNetwork(int nodes) const { return std::int64_t{nodes} * devicesPerNode > devicesIn(networkTier() - 1); }

    // The tiers on either side of the adapters.
    Tier& inside() { return tiers[networkTier() - 1]; }
    const Tier& inside() const { return tiers[networkTier() - 1]; }
    Tier& network() { return tiers[networkTier()]; }
    const Tier& network() const { return tiers[networkTier()]; }

    bool operator==(const NodeGroup&) const = default;
};

struct Cluster {
    std::string name;
    std::string source;
    std::vector<NodeGroup> groups; ///< at least one; ranks fill them in order, unless the strategy has another

    bool operator==(const Cluster&) const = default;
};

/// What each device can offload. Infinite where the host's memory is not known.
double hostBytesEach(const NodeGroup& group);

/// Of the smallest device and of the largest.
std::pair<double, double> capacityRangeBytes(const Cluster& cluster);

int deviceCount(const Cluster& cluster);
int nodeCount(const Cluster& cluster);

inline bool isMixed(const Cluster& cluster)
{
    return cluster.groups.size() > 1;
}

/// Only a uniform cluster can be scaled; one of several groups is left as it is.
void scaleTo(Cluster& cluster, int devices);

/// Neighbouring devices of one group.
struct RankRange {
    int group = 0;
    int first = 0; ///< within the group
    int devices = 1;
};

/// Calls visit(range) for each group that holds some of the ranks from `first` on. Ranks fill the groups in `order`, or
/// in the cluster's own if that is empty.
template <class Visit>
void forEachRange(const Cluster& cluster, std::span<const int> order, int first, int ranks, Visit visit)
{
    for (int place = 0; place < std::ssize(cluster.groups) && ranks > 0; ++place) {
        const int group = order.empty() ? place : order[place];
        const int devices = std::min(ranks, cluster.groups[group].devices - first);
        if (devices > 0) {
            visit(RankRange{group, first, devices});
            ranks -= devices;
        }
        first = std::max(0, first - cluster.groups[group].devices);
    }
}

/// "V100,A100" or "1,0": each group by its device or by its index. Empty for the cluster's own order. Throws
/// InputError at `place`.
std::vector<int> parseGroupOrder(const Cluster& cluster, std::string_view text, std::string_view place);

/// "A100", or the device's whole name where another group has another of that family.
std::string shortNameOf(const Cluster& cluster, int group);

/// By the devices' names where they tell the groups apart.
std::string formatGroupOrder(const Cluster& cluster, std::span<const int> order);

} // namespace shardscope
