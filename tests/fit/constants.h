#pragma once

#include "core/scenario/scenario.h"

#include <filesystem>

namespace shardscope::fit {

enum class Owner : std::uint8_t { Device, Inside, Network, Stack };

constexpr auto namesOf(Owner)
{
    return std::to_array<EnumName>({{"device", {}}, {"inside", {}}, {"network", {}}, {"stack", {}}});
}

/// A figure of one or more presets that is fitted to measured runs.
struct Constant {
    Owner owner = Owner::Device;
    std::string presets; ///< with blanks between; empty for all
    std::string key;
    double prior = 1;  ///< what it is taken to be without any run
    double spread = 2; ///< the factor by which that might well be off

    bool appliesTo(const Scenario& scenario) const;

    /// Held within the field's limits. Returns the value that it then has.
    double assign(Scenario& scenario, double value) const;
};

std::vector<Constant> readConstants(const std::filesystem::path& file);

} // namespace shardscope::fit
