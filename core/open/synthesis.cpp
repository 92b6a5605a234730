#include "core/open/synthesis.h"

#include "core/base/text.h"
#include "core/presets/preset_nodes.h"
#include "core/presets/presets.h"
#include "core/profiles/derived_profiles.h"

#include <fmt/format.h>

#include <utility>

namespace shardscope {
namespace {

std::vector<DerivedDevice> parseDerivedDevices(std::string_view text, std::string_view source, std::string_view place)
{
    const auto presetOf = [&](std::string_view label) {
        std::optional<Device> device = deviceCalled(label);
        if (!device)
            throw InputError({}, place, fmt::format("there is no device preset \"{}\" to take the ratio from", label),
                             "Give a factor, like V100=3.5");
        return std::move(*device);
    };
    std::vector<DerivedDevice> devices;
    for (const std::string_view item : split(text, ',')) {
        if (trimmed(item).empty())
            continue;
        const std::size_t equals = item.find('=');
        const std::string label(trimmed(item.substr(0, equals)));
        if (equals == std::string_view::npos && !parseNumber(label)) {
            devices.push_back(deviceByRatio(label, presetOf(source), presetOf(label)));
            continue;
        }
        const double factor =
            equals == std::string_view::npos ? 0 : parseNumber(trimmed(item.substr(equals + 1))).value_or(0);
        if (label.empty() || factor < 1 / maxDeviceFactor || factor > maxDeviceFactor)
            throw InputError({}, place,
                             fmt::format("\"{}\" is not a device and a factor from {} to {}", trimmed(item),
                                         1 / maxDeviceFactor, maxDeviceFactor),
                             "Write it like V100=3.5, or V100 alone for the ratio of the presets");
        devices.push_back({label, factor, factor});
    }
    return devices;
}

/// The cluster's nodes of that profiled device, or else a preset's.
NodeGroup nodesOfProfiled(std::string_view label, const Cluster& cluster)
{
    for (const NodeGroup& group : cluster.groups) {
        if (namesDevice(label, group.device.name))
            return group;
    }
    const std::optional<Device> preset = deviceCalled(label);
    return preset ? nodesWith(*preset) : clusterPreset(defaultClusterName).groups.front();
}

} // namespace

Synthesis synthesise(const Scenario& scenario, Derivation derivation, std::string_view devices, std::string_view place,
                     Warnings& warnings)
{
    Model source = scenario.model;
    if (source.profiles.empty()) {
        const auto takeSizes = [](int& most) {
            return powersOfTwo(most > 0 ? std::exchange(most, 0) : usualProfiledSize);
        };
        source = rooflineProfiles(scenario, takeSizes(derivation.maxTp), takeSizes(derivation.maxBatch), warnings);
    }
    if (derivation.source.empty())
        derivation.source = mainDeviceOf(source.profiles);
    derivation.devices = parseDerivedDevices(devices, derivation.source, place);
    derivation.nodes = nodesOfProfiled(derivation.source, scenario.cluster);
    return {deriveProfiles(source, derivation, warnings), leaveOneOutErrors(source, derivation.rule, derivation.nodes)};
}

} // namespace shardscope
