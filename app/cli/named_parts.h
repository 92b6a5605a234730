#pragma once

#include "app/cli/command.h"
#include "core/open/input.h"
#include "core/open/setting.h"

namespace shardscope {

/// With a progress bar on a terminal, where Ctrl+C cancels it.
std::vector<Input> readShowingProgress(std::span<const std::string> paths, const ColumnMap& columns);

/// The files, and after them the model, the cluster, the stack and the task that the flags name.
std::vector<Input> withNamedParts(std::span<const Input> files, const Arguments& arguments);

std::optional<Calibration> calibrationFrom(const Arguments& arguments, Warnings& warnings);

/// The model, the cluster, the stack and the calibration, as far as flags name them.
Setting namedSettingFrom(const Arguments& arguments, Warnings& warnings);

ColumnMap columnsFrom(const Arguments& arguments);

} // namespace shardscope
