#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace shardscope {

/// "1,024" or "1.024", where `mark` could as well group thousands as begin the decimals.
bool couldGroupThousands(std::string_view number, char mark);

/// A number with a decimal point, or with a comma that cannot be grouping thousands.
std::optional<double> parseDecimal(std::string_view text);

/// "4096", "5e7", or "4k": as in the names of context lengths, k is 1,024 and M is 1,024 k. It may not be whole.
std::optional<double> parseCount(std::string_view text);

/// A number and a unit that measures what `like` does, in bytes, seconds, operations or parts of 1. Like "GB/s",
/// "400 Gb/s" is 5e10. A number without a unit is multiplied by `bareScale`.
std::optional<double> parseQuantity(std::string_view text, std::string_view like, double bareScale = 1);

/// Why parseQuantity gave nothing, to follow the text in a message: "is not a number".
std::string whyNoQuantity(std::string_view text, std::string_view like);

} // namespace shardscope
