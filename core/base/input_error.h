#pragma once

#include <exception>
#include <new>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace shardscope {

/// Something the user can fix. Reads "file: place: cause. Remedy."; empty parts are left out.
class InputError : public std::runtime_error {
public:
    InputError(std::string_view file, std::string_view place, std::string_view cause, std::string_view remedy);
    /// Of another one, reworded.
    explicit InputError(const std::string& message) : std::runtime_error(message) {}
};

/// Things the user should know that do not stop the work.
using Warnings = std::vector<std::string>;

/// "file: place: cause", the form that errors and warnings share.
std::string located(std::string_view file, std::string_view place, std::string_view cause);

/// For the user. Our own exceptions say what to do, but the library's for lack of memory says only its name.
inline const char* messageOf(const std::exception& error)
{
    return dynamic_cast<const std::bad_alloc*>(&error) != nullptr
               ? "there is not enough memory. Use a smaller file, scenario or search, or raise the memory limit."
               : error.what();
}

} // namespace shardscope
