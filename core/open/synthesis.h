#pragma once

#include "core/profiles/derived_profiles.h"
#include "core/scenario/scenario.h"

namespace shardscope {

/// The largest tp and batch size that the roofline model profiles unless it is told otherwise.
inline constexpr int usualProfiledSize = 4;

struct Synthesis {
    Model model;
    PredictionErrors errors; ///< of the rule, on the measured cells
};

/// Derives profiles from those of the scenario's model, or from the roofline model on its cluster if it has none.
/// `devices` are like "V100=3.5,T4": so many times the source's time, or with no factor by the ratio of the two
/// presets. Throws InputError, at `place` for those.
Synthesis synthesise(const Scenario& scenario, Derivation derivation, std::string_view devices, std::string_view place,
                     Warnings& warnings);

} // namespace shardscope
