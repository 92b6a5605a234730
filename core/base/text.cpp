#include "core/base/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>

namespace shardscope {
namespace {

std::size_t editDistance(std::string_view from, std::string_view to)
{
    std::vector<std::size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), std::size_t{0});
    for (const char letter : from) {
        std::size_t diagonal = row[0]++;
        for (std::size_t column = 1; column < row.size(); ++column) {
            const std::size_t replaced = diagonal + (letter == to[column - 1] ? 0 : 1);
            diagonal = row[column];
            row[column] = std::min({replaced, row[column] + 1, row[column - 1] + 1});
        }
    }
    return row.back();
}

} // namespace

std::string_view trimmed(std::string_view text)
{
    const auto isBlank = [](char letter) {
        return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n';
    };
    while (!text.empty() && isBlank(text.front()))
        text.remove_prefix(1);
    while (!text.empty() && isBlank(text.back()))
        text.remove_suffix(1);
    return text;
}

std::string lowercase(std::string_view text)
{
    std::string lower(text);
    for (char& letter : lower) {
        if (letter >= 'A' && letter <= 'Z')
            letter = static_cast<char>(letter - 'A' + 'a');
    }
    return lower;
}

std::vector<std::string_view> split(std::string_view text, char separator)
{
    std::vector<std::string_view> parts;
    for (std::size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
        parts.push_back(text.substr(0, end));
        text.remove_prefix(end + 1);
    }
    parts.push_back(text);
    return parts;
}

std::vector<std::string_view> wordsOf(std::string_view text, std::string_view separators)
{
    std::vector<std::string_view> words;
    for (std::size_t start = text.find_first_not_of(separators); start != std::string_view::npos;) {
        const std::size_t end = text.find_first_of(separators, start);
        words.push_back(text.substr(start, end - start));
        start = text.find_first_not_of(separators, end);
    }
    return words;
}

std::vector<std::string> letterWordsOf(std::string_view text)
{
    std::string spaced = lowercase(text);
    std::ranges::replace_if(spaced, [](char letter) { return letter < 'a' || letter > 'z'; }, ' ');
    const std::vector<std::string_view> words = wordsOf(spaced);
    return {words.begin(), words.end()};
}

bool contains(std::string_view text, std::string_view part)
{
    return text.find(part) != std::string_view::npos;
}

std::optional<std::string_view> after(std::string_view text, std::string_view mark)
{
    const std::size_t at = text.find(mark);
    return at == std::string_view::npos ? std::nullopt : std::optional(text.substr(at + mark.size()));
}

std::string joined(std::span<const std::string> parts, std::string_view separator)
{
    return fmt::to_string(fmt::join(parts, separator));
}

std::optional<double> parseNumber(std::string_view text)
{
    text = trimmed(text);
    if (text.starts_with('+'))
        text.remove_prefix(1);
    double value = 0;
    const char* const end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, value);
    if (error != std::errc{} || stop != end || !std::isfinite(value))
        return std::nullopt;
    return value;
}

std::optional<std::vector<int>> parseCounts(std::string_view text, int least)
{
    std::vector<int> counts;
    if (trimmed(text).empty())
        return counts;
    for (const std::string_view part : split(text, ',')) {
        const std::optional<double> number = parseNumber(part);
        if (!number || *number < least || *number > 1e6 || *number != std::floor(*number))
            return std::nullopt;
        counts.push_back(static_cast<int>(*number));
    }
    return counts;
}

std::string formatCounts(std::span<const int> counts)
{
    return fmt::to_string(fmt::join(counts, ","));
}

std::optional<std::string> nearestWord(std::string_view word, std::span<const std::string> candidates)
{
    const std::string lower = lowercase(word);
    std::optional<std::string> nearest;
    std::size_t shortest = 2 + (word.size() / 3);
    for (const std::string& candidate : candidates) {
        const std::size_t distance = editDistance(lower, lowercase(candidate));
        if (distance < shortest) {
            shortest = distance;
            nearest = candidate;
        }
    }
    return nearest;
}

std::string didYouMean(std::string_view word, std::span<const std::string> candidates, std::string_view otherwise)
{
    const std::optional<std::string> meant = nearestWord(word, candidates);
    return meant ? fmt::format("Did you mean {}?", *meant) : std::string(otherwise);
}

std::string listed(std::vector<std::string> phrases)
{
    std::erase(phrases, "");
    return joined(phrases, ", ");
}

} // namespace shardscope
