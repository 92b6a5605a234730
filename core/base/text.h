#pragma once

#include "core/base/ranges.h"

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace shardscope {

using TextRow = std::vector<std::string>;
using TextRows = std::vector<TextRow>; ///< of a table; the first is its heading

std::string_view trimmed(std::string_view text);
std::string lowercase(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
/// Without the empty parts between separators.
std::vector<std::string_view> wordsOf(std::string_view text, std::string_view separators = " \t\r");
/// The runs of letters, in lower case.
std::vector<std::string> letterWordsOf(std::string_view text);
bool contains(std::string_view text, std::string_view part);
/// What follows the first `mark`, if there is one.
std::optional<std::string_view> after(std::string_view text, std::string_view mark);
std::string joined(std::span<const std::string> parts, std::string_view separator);

/// A finite number written with a decimal point, such as "12", "+0.5" or "5e7".
std::optional<double> parseNumber(std::string_view text);

/// "8,8,7,7" as whole numbers of at least `least`. Empty text is an empty list.
std::optional<std::vector<int>> parseCounts(std::string_view text, int least = 1);
std::string formatCounts(std::span<const int> counts);

/// The candidate that `word` is most likely a misspelling of, if any is close.
std::optional<std::string> nearestWord(std::string_view word, std::span<const std::string> candidates);
/// "Did you mean that?", or else the other advice.
std::string didYouMean(std::string_view word, std::span<const std::string> candidates, std::string_view otherwise);

/// Those that are not empty, with commas between.
std::string listed(std::vector<std::string> phrases);

} // namespace shardscope
