#include "core/syntax/shell_tests.h"

#include "core/base/text.h"

#include <algorithm>
#include <utility>

namespace shardscope {
namespace {

Truth truthOf(bool holds)
{
    return holds ? Truth::Yes : Truth::No;
}

Truth truthOfComparison(const std::string& left, std::string_view sign, const std::string& right)
{
    if (sign == "=" || sign == "==" || sign == "!=")
        return sign == "!=" ? negated(matchesPattern(left, right)) : matchesPattern(left, right);
    const std::optional<double> first = parseNumber(left);
    const std::optional<double> second = parseNumber(right);
    if (!first || !second || !contains(" -eq -ne -lt -le -gt -ge ", ' ' + std::string(sign) + ' '))
        return Truth::Unknown;
    return truthOf(contains(*first < *second ? "-ne -lt -le" : *first > *second ? "-ne -gt -ge" : "-eq -le -ge", sign));
}

Truth truthOfOne(std::span<const std::string> words)
{
    const bool negates = words.size() > 1 && words.front() == "!";
    words = words.subspan(negates ? 1 : 0);
    Truth truth = Truth::Unknown;
    if (words.size() == 3)
        truth = truthOfComparison(words[0], words[1], words[2]);
    else if (words.size() == 2 && words.front() == "-z")
        truth = matchesPattern(words.back(), "");
    else if (words.size() == 1 || (words.size() == 2 && words.front() == "-n"))
        truth = negated(matchesPattern(words.back(), ""));
    return negates ? negated(truth) : truth;
}

} // namespace

Truth truthOfTest(std::span<const std::string> words)
{
    if (std::ranges::any_of(words, [](const std::string& word) { return word.starts_with('('); }))
        return Truth::Unknown;
    Truth any = Truth::No;
    Truth all = Truth::Yes;
    std::size_t first = 0;
    for (std::size_t at = 0; at <= words.size(); ++at) {
        const std::string_view word = at < words.size() ? std::string_view(words[at]) : "||";
        const bool isOr = word == "||" || word == "-o";
        if (!isOr && word != "&&" && word != "-a")
            continue;
        all = both(all, truthOfOne(words.subspan(first, at - first)));
        first = at + 1;
        if (isOr)
            any = either(any, std::exchange(all, Truth::Yes));
    }
    return any;
}

Truth matchesPattern(std::string_view text, std::string_view pattern)
{
    if (pattern == "*")
        return Truth::Yes;
    if (contains(text, "$") || pattern.find_first_of("$?[") != std::string_view::npos)
        return Truth::Unknown;
    const std::vector<std::string_view> pieces = split(pattern, '*');
    if (pieces.size() <= 1 || !text.starts_with(pieces.front()))
        return truthOf(text == pattern);
    std::optional<std::string_view> rest = text.substr(pieces.front().size());
    for (std::size_t piece = 1; rest && piece + 1 < pieces.size(); ++piece)
        rest = after(*rest, pieces[piece]);
    return truthOf(rest && rest->ends_with(pieces.back()));
}

} // namespace shardscope
