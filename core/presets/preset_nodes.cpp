#include "core/presets/preset_nodes.h"

#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/presets/presets.h"

#include <fmt/format.h>

#include <cmath>

namespace shardscope {
namespace {

/// "v100" of "v100-16gb", and "rtx-4090" of "rtx-4090-24gb"
std::string_view familyOf(std::string_view device)
{
    return device.ends_with("gb") ? device.substr(0, device.rfind('-')) : device;
}

/// Every word of the family must be there, apart or run together, since "RTX" alone says nothing of a card.
bool namesFamily(std::span<const std::string_view> words, std::string_view device)
{
    std::string together(familyOf(device));
    std::erase(together, '-');
    return hasItem(words, together) || std::ranges::all_of(split(familyOf(device), '-'),
                                                           [&](std::string_view word) { return hasItem(words, word); });
}

bool isInClusterPreset(const Device& device)
{
    return std::ranges::any_of(presetNames(OwnFormat::Cluster), [&](const std::string& name) {
        return clusterPreset(name).groups.front().device.name == device.name;
    });
}

} // namespace

std::optional<Device> deviceCalled(std::string_view label, std::optional<double> memoryBytes)
{
    std::string words = lowercase(label);
    std::ranges::replace_if(words, [](char letter) { return letter == '-' || letter == '_'; }, ' ');
    std::optional<Device> nearest;
    for (const std::string& name : presetNames(OwnFormat::Device)) {
        if (name == lowercase(label))
            return devicePreset(name);
        if (!namesFamily(split(words, ' '), name))
            continue;
        const auto distance = [&](const Device& device) {
            return std::tuple(-std::ranges::count(device.name, '-'), !memoryBytes && !isInClusterPreset(device),
                              memoryBytes ? std::abs(nominalMemoryBytes(device) - *memoryBytes)
                                          : -nominalMemoryBytes(device));
        };
        if (Device device = devicePreset(name); !nearest || distance(device) < distance(*nearest))
            nearest = std::move(device);
    }
    return nearest;
}

double nominalMemoryBytes(const Device& device)
{
    const std::string_view size = split(device.name, '-').back();
    const std::optional<double> gibibytes =
        size.ends_with("gb") ? parseNumber(size.substr(0, size.size() - 2)) : std::nullopt;
    return gibibytes ? *gibibytes * bytesPerGiB : device.memoryBytes;
}

NodeGroup nodesWith(const Device& device)
{
    NodeGroup nodes = clusterPreset(defaultClusterName).groups.front();
    for (const std::string& name : presetNames(OwnFormat::Cluster)) {
        NodeGroup known = clusterPreset(name).groups.front();
        if (known.device.name == device.name) {
            known.device = device;
            return known;
        }
        if (namesDevice(profileLabelOf(device.name), known.device.name))
            nodes = std::move(known);
    }
    nodes.device = device;
    return nodes;
}

Cluster clusterOfPresets(std::string_view text, std::string_view place)
{
    constexpr std::string_view remedy = "Write it like dgx-h100:8+dgx-a100:16";
    Cluster cluster{std::string(text), "Groups of preset nodes.", {}};
    for (const std::string_view item : split(text, '+')) {
        const std::size_t colon = item.find(':');
        const std::string_view name = trimmed(item.substr(0, colon));
        if (name.empty())
            throw InputError({}, place, fmt::format("a group of \"{}\" has no name", text), remedy);
        const std::optional<Device> device = findPreset(OwnFormat::Cluster, name) ? std::nullopt : deviceCalled(name);
        NodeGroup& group =
            cluster.groups.emplace_back(device ? nodesWith(*device) : clusterPreset(name).groups.front());
        const std::vector<int> counts = colon == std::string_view::npos
                                            ? std::vector{group.devices}
                                            : parseCounts(item.substr(colon + 1)).value_or(std::vector<int>());
        group.devices = counts.size() == 1 ? std::min(counts.front(), maxDevices + 1) : 0;
        if (group.devices == 0 || deviceCount(cluster) > maxDevices || cluster.groups.size() > maxNodeGroups)
            throw InputError(
                {}, place,
                fmt::format("\"{}\" is not a preset and a GPU count, or takes the cluster beyond {} GPUs or {} groups",
                            item, formatGrouped(maxDevices), maxNodeGroups),
                remedy);
    }
    return cluster;
}

Cluster clusterWithDevice(std::string_view device)
{
    const Device wanted = devicePreset(device);
    std::vector<Cluster> clusters{clusterPreset(defaultClusterName)};
    std::ranges::transform(presetNames(OwnFormat::Cluster), std::back_inserter(clusters), clusterPreset);
    Cluster cluster = std::ranges::max(clusters, {}, [&](const Cluster& candidate) {
        const std::string& name = candidate.groups.front().device.name;
        return std::pair(name == wanted.name, familyOf(name) == familyOf(wanted.name));
    });
    cluster.groups.resize(1);
    cluster.groups.front().device = wanted;
    return cluster;
}

std::optional<std::string> devicePresetLike(std::string_view productName)
{
    const std::string product = lowercase(productName);
    const std::vector<std::string_view> words = wordsOf(product, " -");
    const std::vector<std::string> named =
        filtered(presetNames(OwnFormat::Device), [&](const std::string& name) { return namesFamily(words, name); });
    // The one of which most is named. Where the memory is not, the smallest errs on the safe side.
    const auto match = [&](const std::string& name) {
        return std::pair(
            std::ranges::count_if(split(name, '-'), [&](std::string_view word) { return hasItem(words, word); }),
            -devicePreset(name).memoryBytes);
    };
    return named.empty() ? std::nullopt : std::optional(std::ranges::max(named, {}, match));
}

} // namespace shardscope
