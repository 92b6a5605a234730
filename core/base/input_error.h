#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace shardscope {

/// Something the user can fix. Reads "file: place: cause. Remedy."; empty parts are left out.
class InputError : public std::runtime_error {
public:
    InputError(std::string_view file, std::string_view place, std::string_view cause, std::string_view remedy);
};

/// Things the user should know that do not stop the work.
using Warnings = std::vector<std::string>;

/// "file: place: cause", the form that errors and warnings share.
std::string located(std::string_view file, std::string_view place, std::string_view cause);

} // namespace shardscope
