#include "tests/fuzz/mutation.h"

#include <algorithm>
#include <array>
#include <string_view>

namespace shardscope::fuzz {
namespace {

constexpr std::string_view digits = "0123456789.";
constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyz_";
constexpr auto edgeValues = std::to_array<std::string_view>({"0",
                                                             "1",
                                                             "2",
                                                             "3",
                                                             "7",
                                                             "-1",
                                                             "0.5",
                                                             "1024",
                                                             "65537",
                                                             "1048576",
                                                             "1073741824",
                                                             "2147483647",
                                                             "4294967296",
                                                             "9223372036854775807",
                                                             "1e15",
                                                             "1e30",
                                                             "1e308",
                                                             "1e-9",
                                                             "1e-320",
                                                             "nan",
                                                             "inf",
                                                             "null",
                                                             "[]",
                                                             "{}",
                                                             ""});

struct Stretch {
    std::size_t start = 0;
    std::size_t length = 0;
};

/// The first whole run of these characters that reaches past `from`; empty if there is none.
Stretch runOf(std::string_view characters, std::string_view text, std::size_t from)
{
    const std::size_t within = text.find_first_of(characters, from);
    if (within == std::string_view::npos)
        return {};
    const std::size_t start = text.find_last_not_of(characters, within) + 1;
    return {start, std::min(text.find_first_not_of(characters, within), text.size()) - start};
}

Stretch lineAt(std::string_view text, std::size_t within)
{
    const std::size_t start = text.rfind('\n', within) + 1;
    return {start, std::min(text.find('\n', start), text.size() - 1) + 1 - start};
}

} // namespace

void mutateText(std::string& text, std::minstd_rand& random)
{
    if (text.empty())
        return;
    const std::size_t place = random() % text.size();
    const Stretch line = lineAt(text, place);
    switch (random() % 8) {
    case 0: text.erase(line.start, line.length); break;
    case 1: text.insert(line.start, text.substr(line.start, line.length)); break;
    case 2: {
        const Stretch word = runOf(letters, text, place);
        const Stretch other = runOf(letters, text, random() % text.size());
        text.replace(word.start, word.length, text.substr(other.start, other.length));
        break;
    }
    default: {
        const Stretch number = runOf(digits, text, place);
        text.replace(number.start, number.length, edgeValues[random() % edgeValues.size()]);
    }
    }
}

} // namespace shardscope::fuzz
