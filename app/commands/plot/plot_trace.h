#pragma once

#include "app/commands/plot/plot_kinds.h"

namespace shardscope {

/// By itself, or beside the scenario that the other inputs and the flags name.
Drawing drawTrace(std::string_view kind, std::vector<Input> inputs, const Arguments& arguments, Warnings& warnings);

} // namespace shardscope
