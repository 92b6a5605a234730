#pragma once

#include "core/base/input_error.h"
#include "core/scenario/scenario.h"

#include <optional>

namespace shardscope {

/// The fastest of a few plain strategies on the scenario's GPUs, for a model that has just been opened. If none fits,
/// it is one of those that come nearest. Nothing where the scenario's own is about as good, or where the choice is not
/// among plain strategies, as for layer profiles or embedding tables.
std::optional<Scenario> withFirstStrategy(const Scenario& scenario, Warnings& notes);

} // namespace shardscope
