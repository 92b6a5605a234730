#pragma once

#include <filesystem>

namespace shardscope::fit {

/// Fits each device that has timings in the folder, and the links within its node. Prints the constants, and the
/// error by kind of kernel before and after.
void printKernelFits(const std::filesystem::path& folder);

} // namespace shardscope::fit
