#include "core/formats/metis/metis_cluster.h"

#include "core/base/quantity.h"
#include "core/base/text.h"
#include "core/presets/preset_nodes.h"
#include "core/presets/presets.h"

#include <fmt/format.h>

#include <cmath>
#include <filesystem>

namespace shardscope {
namespace {

/// Lends its figures to a device that no preset is of. Only layer profiles can time such a one.
constexpr std::string_view standInDevice = "a100-80gb";

/// Without comments.
std::vector<std::string> linesOf(std::string_view text)
{
    std::vector<std::string> lines;
    for (std::string_view line : split(text, '\n'))
        lines.emplace_back(trimmed(line.substr(0, line.find('#'))));
    return lines;
}

std::vector<std::string> hostWordsOf(std::string_view line)
{
    const std::vector<std::string_view> words = wordsOf(line, " \t=");
    return {words.begin(), words.end()};
}

/// From "address slots=N", beside other settings, or from "address N".
std::optional<double> slotsIn(const std::vector<std::string>& words)
{
    for (std::size_t word = 1; word + 1 < words.size(); ++word) {
        if (lowercase(words[word]) == "slots")
            return parseNumber(words[word + 1]);
    }
    return words.size() == 2 ? parseNumber(words[1]) : std::nullopt;
}

/// Nothing unless the value names its own unit.
std::optional<double> quantityAt(const JsonNode& node, std::string_view like)
{
    if (!node.isText() || parseDecimal(node.text()))
        return std::nullopt;
    return node.valueIn(reals(1e6, 1e15, {like}));
}

double readMemoryBytes(const JsonNode& node)
{
    constexpr double mostGiB = 1e4;
    const std::optional<double> bytes = quantityAt(node, "GiB");
    return bytes ? *bytes : bytesPerGiB * node.number(0.01, mostGiB);
}

/// No link is as fast as 100,000 GB/s or as slow as a megabyte a second, so the size tells the unit.
double readBytesPerS(const JsonNode& node)
{
    if (const std::optional<double> bytesPerS = quantityAt(node, "GB/s"))
        return *bytesPerS;
    const double number = node.number(1e-3, 1e15);
    if (number >= 1e5 && number < 1e6)
        node.fail(fmt::format("{} is too much for GB/s and too little for bytes a second", number),
                  "Write it like 10 or 10e9");
    return number < 1e5 ? 1e9 * number : number;
}

Device deviceOf(const HostTypes::Type& type)
{
    const std::optional<Device> preset = deviceCalled(type.device, type.memoryBytes);
    Device device = preset.value_or(devicePreset(standInDevice));
    device.ratesAreKnown = preset.has_value();
    // A file that gives the memory as it is sold means the preset, which has what a program can get of it.
    if (nominalMemoryBytes(device) != type.memoryBytes || !namesDevice(type.device, device.name)) {
        device.source = fmt::format("As the {} preset, with the memory of the cluster file.", device.name);
        device.name = fmt::format("{}-{:g}gb", lowercase(type.device), toGiB(type.memoryBytes));
        device.memoryBytes = type.memoryBytes;
    }
    return device;
}

NodeGroup nodesOf(const HostTypes::Type& type, int slots)
{
    NodeGroup nodes = nodesWith(deviceOf(type));
    nodes.devices = 0;
    nodes.devicesPerNode = slots;
    nodes.hostMemoryBytes = 0;
    constexpr double slowestBytesPerS = 1e6;
    for (const auto& [link, bytesPerS] : {std::pair(&nodes.inside().link, type.insideBytesPerS),
                                          {&nodes.network().link, type.betweenBytesPerS / slots}})
        *link = {.bytesPerS = std::max(bytesPerS, slowestBytesPerS),
                 .efficiency = 1,
                 .startSeconds = link->startSeconds,
                 .hopSeconds = link->hopSeconds,
                 .ramp = link->ramp};
    return nodes;
}

} // namespace

bool isHostfile(std::string_view text)
{
    constexpr std::size_t mostLookedAt = 1 << 16;
    for (const std::string& line : linesOf(text.substr(0, mostLookedAt))) {
        if (!line.empty())
            return lowercase(line).find("slots=") != std::string::npos || slotsIn(hostWordsOf(line));
    }
    return false;
}

HostList readHostfile(std::string_view text, std::string file)
{
    HostList list{std::move(file), {}};
    int number = 0;

    for (const std::string& line : linesOf(text)) {
        ++number;
        if (line.empty())
            continue;
        const std::vector<std::string> words = hostWordsOf(line);
        const double slots = slotsIn(words).value_or(0);
        if (slots < 1 || slots > maxDevicesPerNode || slots != std::floor(slots))
            throw InputError(list.file, fmt::format("line {}", number),
                             fmt::format("\"{:.80}\" does not give a node from 1 to {} GPUs", line, maxDevicesPerNode),
                             "Write it like 10.0.0.1 slots=8, or 10.0.0.1 8");
        list.hosts.push_back({words.front(), static_cast<int>(slots), number});
        list.devices += list.hosts.back().slots;
        if (list.devices > maxDevices)
            throw InputError(list.file, fmt::format("line {}", number),
                             fmt::format("there are more than the limit of {} GPUs", formatGrouped(maxDevices)),
                             "List fewer");
    }
    if (list.hosts.empty())
        throw InputError(list.file, {}, "lists no node", "Write a line like 10.0.0.1 slots=8 for each");
    return list;
}

bool isClusterfile(const JsonNode& root)
{
    return std::ranges::any_of(root.keys(), [&](const std::string& address) {
        const std::optional<JsonNode> host = root.find(address);
        return host && host->isObject() && (host->mentions("instance_type") || host->mentions("intra_bandwidth"));
    });
}

HostTypes readClusterfile(const JsonNode& root)
{
    HostTypes types{root.file(), {}};
    for (const std::string& address : root.keys()) {
        // A note beside the hosts.
        if (const std::optional<JsonNode> entry = root.find(address); !entry || !entry->isObject())
            continue;
        const JsonNode host = root.at(address);
        const std::string device(trimmed(host.at("instance_type").text()));
        if (device.empty())
            host.at("instance_type").fail("the name is empty", "Name the GPU, like A100");
        types.byAddress[lowercase(trimmed(address))] = {device, readMemoryBytes(host.at("memory")),
                                                        readBytesPerS(host.at("intra_bandwidth")),
                                                        readBytesPerS(host.at("inter_bandwidth"))};
    }
    return types;
}

ListedCluster clusterOf(const HostList& list, const HostTypes& types)
{
    Cluster cluster{std::filesystem::path(list.file).stem().string(),
                    "A hostfile and a cluster file. Rates and latencies are the presets'.",
                    {}};
    std::vector<std::pair<HostTypes::Type, int>> kinds;
    for (const auto& [address, slots, line] : list.hosts) {
        const auto type = types.byAddress.find(lowercase(address));
        if (type == types.byAddress.end())
            throw InputError(list.file, fmt::format("line {}", line),
                             fmt::format("{} has no entry \"{}\"", types.file, address),
                             "Add one, or correct the address");
        const auto group =
            static_cast<std::size_t>(std::ranges::find(kinds, std::pair(type->second, slots)) - kinds.begin());
        if (group == maxNodeGroups)
            throw InputError(list.file, fmt::format("line {}", line),
                             fmt::format("there are more than the limit of {} kinds of node", maxNodeGroups),
                             "List fewer");
        if (group == kinds.size()) {
            kinds.emplace_back(type->second, slots);
            cluster.groups.push_back(nodesOf(type->second, slots));
        }
        cluster.groups[group].devices += slots;
    }
    return {std::move(cluster)};
}

} // namespace shardscope
