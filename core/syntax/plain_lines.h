#pragma once

#include <string>
#include <string_view>

namespace shardscope {

/// Without a terminal's colour codes, with spaces for non-breaking ones, and with "\n" for each end of a line.
/// Every reader that goes by lines starts here, so this is where too many are refused.
std::string plainLinesOf(std::string_view text, std::string_view file);

} // namespace shardscope
