#pragma once

#include "core/base/input_error.h"
#include "core/scenario/scenario.h"

#include <span>

namespace shardscope {

/// The model as the layer profiles that the cost model predicts on each kind of GPU in the cluster, marked synthetic. A
/// model without an embedding or a head gets an empty row for it. A tp that breaks a rule is left out, with a warning.
/// Throws InputError if tp 1 does.
Model rooflineProfiles(Scenario scenario, std::span<const int> tps, std::span<const int> batches, Warnings& warnings);

} // namespace shardscope
