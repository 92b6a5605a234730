#include "core/base/input_error.h"

#include <fmt/format.h>

namespace shardscope {

InputError::InputError(std::string_view file, std::string_view place, std::string_view cause, std::string_view remedy)
    : std::runtime_error(fmt::format("{}. {}{}", located(file, place, cause), remedy, remedy.ends_with('?') ? "" : "."))
{
}

std::string located(std::string_view file, std::string_view place, std::string_view cause)
{
    std::string text;
    for (const std::string_view part : {file, place}) {
        if (!part.empty())
            text.append(part).append(": ");
    }
    return text.append(cause);
}

} // namespace shardscope
