#include "core/base/input_error.h"
#include "core/base/units.h"
#include "core/syntax/text_file.h"

#include <fmt/format.h>

#include <algorithm>

namespace shardscope {

void requireFewLines(std::string_view text, std::string_view file)
{
    constexpr std::int64_t mostLines = 10'000'000;
    std::int64_t lines = 0;
    for (std::size_t at = 0; at < text.size() && lines <= mostLines; ++at)
        lines += text[at] == '\n' || (text[at] == '\r' && !text.substr(at + 1).starts_with('\n')) ? 1 : 0;
    if (lines > mostLines)
        throw InputError(file, {}, fmt::format("has more than the limit of {} lines", formatGrouped(mostLines)),
                         "Keep only the part that matters");
}

std::string plainLinesOf(std::string_view text, std::string_view file)
{
    requireFewLines(text, file);
    std::string plain;
    plain.reserve(text.size());
    while (!text.empty()) {
        const auto mayChange = [](char letter) { return letter == '\x1b' || letter == '\xc2' || letter == '\r'; };
        std::size_t taken = 1;
        if (const std::string_view kept(text.begin(), std::ranges::find_if(text, mayChange)); !kept.empty()) {
            plain += kept;
            taken = kept.size();
        } else if (text.starts_with("\x1b[")) {
            taken = std::min(text.find_first_not_of("0123456789;", 2), text.size() - 1) + 1;
        } else if (text.starts_with("\u00a0")) {
            plain += ' ';
            taken = 2;
        } else if (!text.starts_with("\r\n")) {
            plain += text.front() == '\r' ? '\n' : text.front();
        }
        text.remove_prefix(taken);
    }
    return plain;
}

} // namespace shardscope
