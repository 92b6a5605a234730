#pragma once

#include <exception>
#include <new>

namespace shardscope {

/// For the user. Our own exceptions say what to do, but the library's for lack of memory says only its name.
inline const char* messageOf(const std::exception& error)
{
    return dynamic_cast<const std::bad_alloc*>(&error) != nullptr
               ? "there is not enough memory. Use a smaller file, scenario or search, or raise the memory limit."
               : error.what();
}

} // namespace shardscope
