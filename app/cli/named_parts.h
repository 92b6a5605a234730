#pragma once

#include "app/cli/command.h"
#include "core/io/input.h"

namespace shardscope {

/// The files, and after them the model, the cluster, the stack and the task that the flags name.
std::vector<Input> withNamedParts(std::span<const Input> files, const Arguments& arguments);

/// What --stack names, if it is given.
std::optional<Stack> stackFrom(const Arguments& arguments, Warnings& warnings);

} // namespace shardscope
