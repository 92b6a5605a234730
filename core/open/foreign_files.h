#pragma once

#include <filesystem>

namespace shardscope {

/// Throws InputError, under the kind's own name, for a file that people may take for one of ours. It goes by the first
/// bytes, so a large one is refused at once.
void refuseForeignFile(const std::filesystem::path& path);

} // namespace shardscope
