#pragma once

#include "core/analysis/collective_fit.h"
#include "core/scenario/input_error.h"

namespace shardscope {

bool isNcclLog(std::string_view text);

/// The out-of-place times of each test in the output of nccl-tests. One that failed is left out with a warning; if all
/// did, it throws InputError.
CollectiveTests readNcclLog(std::string_view text, const std::string& file, Warnings& warnings);

} // namespace shardscope
