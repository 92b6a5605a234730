#include "core/scenario/cluster.h"

#include "core/base/input_error.h"
#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/scenario/profile.h"

#include <fmt/format.h>

#include <limits>
#include <utility>

namespace shardscope {

int NodeGroup::devicesIn(int tier) const
{
    if (tier >= lastTier())
        return maxDevices;
    return tiers[tier].devices > 0 ? tiers[tier].devices : devicesPerNode;
}

int NodeGroup::networkTier() const
{
    int tier = 1;
    while (tier < lastTier() && devicesIn(tier - 1) < devicesPerNode)
        ++tier;
    return tier;
}

double peakFlopsPerS(const Device& device, Precision precision, bool usesTf32)
{
    if (const PrecisionTraits& traits = traitsOf(precision); traits.casts()) {
        if (traits.scaling == ScaledBy::Hardware && device.fp4FlopsPerS == 0)
            return 0;
        return traits.isFp4() ? device.fp4FlopsPerS : device.fp8FlopsPerS;
    }
    switch (precision) {
    case Precision::Fp64: return device.fp64FlopsPerS;
    case Precision::Fp32: return std::max(device.fp32FlopsPerS, usesTf32 ? device.tf32FlopsPerS : 0);
    case Precision::Int8: return device.int8OpsPerS;
    default: return device.fp16FlopsPerS;
    }
}

double hostBytesEach(const NodeGroup& group)
{
    return group.hostMemoryBytes > 0 ? group.hostMemoryBytes / std::min(group.devices, group.devicesPerNode)
                                     : std::numeric_limits<double>::infinity();
}

std::pair<double, double> capacityRangeBytes(const Cluster& cluster)
{
    const auto [smallest, largest] = std::ranges::minmax_element(
        cluster.groups, {}, [](const NodeGroup& group) { return group.device.memoryBytes; });
    return {smallest->device.memoryBytes, largest->device.memoryBytes};
}

int deviceCount(const Cluster& cluster)
{
    return sumOf(cluster.groups, &NodeGroup::devices);
}

int nodeCount(const Cluster& cluster)
{
    return sumOf(cluster.groups,
                 [&](const NodeGroup& group) { return (group.devices - 1) / group.devicesPerNode + 1; });
}

void scaleTo(Cluster& cluster, int devices)
{
    if (cluster.groups.size() == 1)
        cluster.groups.front().devices = devices;
}

std::vector<int> parseGroupOrder(const Cluster& cluster, std::string_view text, std::string_view place)
{
    std::vector<int> left(cluster.groups.size());
    std::iota(left.begin(), left.end(), 0);
    const std::string remedy =
        "Name each group once, by its GPU or by its index from 0: " + formatGroupOrder(cluster, left);
    std::vector<int> order;
    for (const std::string_view item : split(text, ',')) {
        if (trimmed(item).empty())
            continue;
        const auto found = std::ranges::find_if(left, [&](int group) {
            return parseNumber(trimmed(item)) == group || namesDevice(trimmed(item), cluster.groups[group].device.name);
        });
        if (found == left.end())
            throw InputError({}, place, fmt::format("no group that is left is \"{}\"", trimmed(item)), remedy);
        order.push_back(*found);
        left.erase(found);
    }
    if (!order.empty() && !left.empty())
        throw InputError({}, place, fmt::format("the {} is left out", cluster.groups[left.front()].device.name),
                         remedy);
    return std::ranges::is_sorted(order) ? std::vector<int>() : order;
}

std::string shortNameOf(const Cluster& cluster, int group)
{
    const std::string& name = cluster.groups[group].device.name;
    const std::string family = profileLabelOf(name);
    const auto isRelative = [&](const NodeGroup& other) {
        return other.device.name != name && namesDevice(family, other.device.name);
    };
    return std::ranges::any_of(cluster.groups, isRelative) ? name : family;
}

std::string formatGroupOrder(const Cluster& cluster, std::span<const int> order)
{
    std::vector<std::string> names;
    for (const int group : order) {
        if (group >= std::ssize(cluster.groups))
            return formatCounts(order);
        const std::string& name = cluster.groups[group].device.name;
        const auto isNamed = [&](const NodeGroup& other) { return namesDevice(name, other.device.name); };
        if (name.find(',') != std::string::npos || std::ranges::count_if(cluster.groups, isNamed) > 1)
            return formatCounts(order);
        names.push_back(name);
    }
    return joined(names, ",");
}

} // namespace shardscope
