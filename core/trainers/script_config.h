#pragma once

#include "core/syntax/shell_script.h"
#include "core/trainers/run_config.h"

namespace shardscope {

using FlagReader = std::function<RunConfig(std::span<const ScriptFlag> flags, Warnings& warnings)>;

/// Reads the flags that the script always passes. Throws InputError, naming the line, if one that it passes only under
/// some condition would change the scenario.
RunConfig configOfScript(const ShellScript& script, const FlagReader& read, Warnings& warnings);

} // namespace shardscope
