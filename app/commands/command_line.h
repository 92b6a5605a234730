#pragma once

namespace shardscope {

/// Runs a command or opens the window, and returns the exit status: 0, 2 for bad usage or input, 1 for anything else.
int runCommandLine(int argc, const char* const* argv);

} // namespace shardscope
