#pragma once

#include "core/scenario/scenario.h"

namespace shardscope {

/// Something about a scenario that only runs which have it too can vouch for: "the v100-32gb", "offloading".
struct Aspect {
    std::string name;
    std::vector<std::string> parts{}; ///< of a combination, such as "experts with ZeRO 3"
};

/// Begins the name of each aspect of a scenario that serves.
inline constexpr std::string_view servedPrefix = "serving: ";

/// The combinations come last. What is as in plain 16-bit training of a decoder is left out.
std::vector<Aspect> aspectsOf(const Scenario& scenario);

} // namespace shardscope
