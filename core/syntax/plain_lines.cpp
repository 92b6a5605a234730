#include "core/base/input_error.h"
#include "core/base/units.h"
#include "core/syntax/text_file.h"

#include <fmt/format.h>

#include <algorithm>

namespace shardscope {

std::string plainLinesOf(std::string_view text, std::string_view file)
{
    constexpr std::int64_t mostLines = 10'000'000;
    std::string plain;
    plain.reserve(text.size());
    while (!text.empty()) {
        std::size_t taken = 1;
        if (text.starts_with("\x1b[")) {
            taken = std::min(text.find_first_not_of("0123456789;", 2), text.size() - 1) + 1;
        } else if (text.starts_with("\u00a0")) {
            plain += ' ';
            taken = 2;
        } else if (!text.starts_with("\r\n")) {
            plain += text.front() == '\r' ? '\n' : text.front();
        }
        text.remove_prefix(taken);
    }
    if (std::ranges::count(plain, '\n') > mostLines)
        throw InputError(file, {}, fmt::format("has more than the limit of {} lines", formatGrouped(mostLines)),
                         "Keep only the part that matters");
    return plain;
}

} // namespace shardscope
