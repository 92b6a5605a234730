#pragma once

#include <string>
#include <string_view>

namespace shardscope {

/// Without a terminal's colour codes, with spaces for non-breaking ones, and with "\n" for each end of a line.
/// Every reader that goes by lines starts here.
std::string plainLinesOf(std::string_view text);

} // namespace shardscope
