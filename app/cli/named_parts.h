#pragma once

#include "app/cli/command.h"
#include "core/open/request.h"

namespace shardscope {

/// With a progress bar on a terminal, where Ctrl+C cancels it.
std::vector<Input> readShowingProgress(std::span<const std::string> paths, const ColumnMap& columns);

/// The files, and over them the parts that the flags name: the model, the cluster, the stack, the calibration and the
/// task.
Request partsFrom(std::span<const Input> files, const Arguments& arguments, Warnings& warnings);

ColumnMap columnsFrom(const Arguments& arguments);

} // namespace shardscope
