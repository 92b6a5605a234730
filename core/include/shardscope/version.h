#pragma once

#include <string_view>

namespace shardscope {

/// "0.1.0"
std::string_view programVersion();

/// "Shardscope 0.1.0", as written into the files that the program makes.
std::string_view programName();

} // namespace shardscope
