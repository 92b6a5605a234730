#pragma once

#include "core/open/input.h"

namespace shardscope {

/// One input's object; for several, an object whose "inputs" lists them. Its keys are a contract with scripts.
std::string inspectionJson(std::span<const Input> inputs);

} // namespace shardscope
