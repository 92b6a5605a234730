#pragma once

#include "core/scenario/workload.h"

#include <string>
#include <vector>

namespace shardscope {

inline constexpr int maxDevices = 1 << 20;
inline constexpr int maxDevicesPerNode = 1024;

struct Device {
    std::string name;
    std::string source;
    double memoryBytes = 0;
    double memoryBytesPerS = 0;
    double fp32FlopsPerS = 0; ///< the fastest way to multiply fp32 matrices, so TF32 where there is one
    double fp16FlopsPerS = 0;
    double fp8FlopsPerS = 0; ///< 0 where there is none
    double fp64FlopsPerS = 0;
    double int8OpsPerS = 0;
    bool supportsBf16 = true; ///< at the fp16 rate
    int multiprocessors = 100;
    double sustainedClock = 1;     ///< the share of a short benchmark's rate that holds through a run
    double matmulEfficiency = 0.8; ///< of the peak rate, for the best shape
    double fp8Efficiency = 0.7;
    double tileOverheadDepth = 128;
    double lastWaveLoss = 0.5;
    double attentionEfficiency = 0.55;
    double portableAttentionEfficiency = 0.55;
    double attentionOverheadKeys = 192;
    double memoryEfficiency = 0.8;
    double kernelLaunchSeconds = 4e-6;
    double overlapSlowdown = 0;
    double speedSpread = 0;

    bool operator==(const Device&) const = default;
};

/// 0 where the device lacks the precision.
double peakFlopsPerS(const Device& device, Precision precision);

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

/// Nodes of one kind. The last one may be part-filled.
struct NodeGroup {
    Device device;
    int devices = 8;
    int devicesPerNode = 8;
    Link insideNode;
    Link betweenNodes;
    Link toHost;
    double hostMemoryBytes = 0;        ///< of a node; 0 where it is not known, and so no limit
    double hostMemoryBytesPerS = 25e9; ///< each device's share, for an optimizer that runs on the host
    double flatInsideWeight = 0;       ///< at flat rates, the weight of the inner link in a collective across nodes

    bool operator==(const NodeGroup&) const = default;
};

struct Cluster {
    std::string name;
    std::string source;
    std::vector<NodeGroup> groups; ///< at least one; ranks fill them in order

    bool operator==(const Cluster&) const = default;
};

/// What each device can offload. Infinite where the host's memory is not known.
double hostBytesEach(const NodeGroup& group);

int deviceCount(const Cluster& cluster);
int nodeCount(const Cluster& cluster);

/// Only a uniform cluster can be scaled; one of several groups is left as it is.
void scaleTo(Cluster& cluster, int devices);

struct RankLocation {
    int group = 0;
    int rankInGroup = 0;
};

RankLocation locate(const Cluster& cluster, int rank);

} // namespace shardscope
