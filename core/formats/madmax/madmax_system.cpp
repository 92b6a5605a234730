#include "core/formats/madmax/madmax.h"
#include "core/presets/presets.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

/// Latencies, kernel overheads and the host link, which the file does not state, are this preset's.
constexpr std::string_view assumedCluster = "dgx-a100-40gb";

Device deviceOf(const JsonNode& root, Device device)
{
    const Fields fields = fieldsOf(device);
    for (const auto& [theirs, ours] : {std::pair("mem_cap", "memory_bytes"),
                                       {"mem_bw", "memory_bytes_per_s"},
                                       {"mem_bw_util", "memory_efficiency"},
                                       {"f64_flops", "fp64_flops_per_s"},
                                       {"f32_flops", "fp32_flops_per_s"},
                                       {"f16_flops", "fp16_flops_per_s"},
                                       {"i8_ops", "int8_ops_per_s"},
                                       {"flops_util", "matmul_efficiency"}})
        root.at(theirs).assignTo(fieldNamed(fields, ours));
    device.name = nameIn(root) + " GPU";
    device.source = "A MAD-Max system file";
    device.sustainedClock = 1;
    device.tf32FlopsPerS = device.fp8FlopsPerS = device.fp4FlopsPerS = 0;
    return device;
}

struct LinkKeys {
    std::string_view count;
    std::string_view bytesPerS; ///< of one, in both directions together
    std::string_view efficiency;
};

/// A link that the system does not use may have no bandwidth, and then stays as it is.
void readLink(const JsonNode& root, const LinkKeys& keys, int devicesSharing, bool isUsed, Link& link)
{
    const Fields fields = fieldsOf(link);
    const Domain& limits = fieldNamed(fields, "bytes_per_s").binding.domain;
    constexpr int mostLinks = 4096;
    const double bytesPerS = root.at(keys.count).count(isUsed ? 1 : 0, mostLinks) *
                             root.at(keys.bytesPerS).number(isUsed ? 1 : 0, limits.maximum) / 2 / devicesSharing;
    if (!isUsed && bytesPerS == 0)
        return;
    if (bytesPerS < limits.minimum || bytesPerS > limits.maximum)
        root.at(keys.bytesPerS)
            .fail(fmt::format("that gives each GPU {:g} bytes a second", bytesPerS),
                  "Write it in bytes a second, like 25e9");
    link.bytesPerS = bytesPerS;
    root.at(keys.efficiency).assignTo(fieldNamed(fields, "efficiency"));
}

} // namespace

FlatSystem readMadMaxSystem(const JsonNode& root)
{
    NodeGroup group = clusterPreset(assumedCluster).groups.front();
    group.devices = root.at("num_devices").count(1, maxDevices);
    const JsonNode nodeCount = root.at("num_nodes");
    const int nodes = nodeCount.count(1, maxDevices);
    group.devicesPerNode = group.devices / nodes;
    if (group.devices % nodes != 0 || group.devicesPerNode > maxDevicesPerNode)
        nodeCount.fail(
            fmt::format("{} devices cannot be shared evenly between {}", group.devices, formatCount(nodes, "node")),
            fmt::format("Use a divisor of num_devices that leaves each {} at most", maxDevicesPerNode));
    group.device = deviceOf(root, group.device);
    group.hostMemoryBytes = 0;
    readLink(root, {"num_nvlinks", "bw_per_nvlink", "nvlink_util"}, 1, group.devicesPerNode > 1, group.inside().link);
    readLink(root, {"num_ibroce_ports", "ibroce_bw", "ibroce_util"}, group.devicesPerNode, nodes > 1,
             group.network().link);
    // A single node must state 1, which says nothing of the network that it has once it is scaled.
    const double weight = root.at("ar_perc_intra").number(0, 1);
    group.flatInsideWeight = nodes > 1 ? weight : 0;
    return {{nameIn(root),
             fmt::format("A MAD-Max system file. What it does not state is as in {}.", assumedCluster),
             {group}}};
}

} // namespace shardscope
