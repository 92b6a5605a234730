#pragma once

#include <filesystem>

namespace shardscope::fit {

/// Fits each preset that has timings in the folder's gemm.csv and attention_prefill.csv. Prints its constants, and its
/// error by kind of kernel before and after.
void printKernelFits(const std::filesystem::path& folder);

} // namespace shardscope::fit
