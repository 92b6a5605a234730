#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace shardscope {

/// "1,024" or "1.024", where `mark` could as well group thousands as begin the decimals.
bool couldGroupThousands(std::string_view number, char mark);

/// A number with a decimal point, or with a comma that cannot be grouping thousands.
std::optional<double> parseDecimal(std::string_view text);

/// What a number with a unit measures.
enum class Dimension : std::uint8_t {
    Bytes,
    ByteRate,
    ComputeRate,
    Time,
    Share,
    Factor,
    Count,  ///< as in the names of context lengths, k is 1,024 and M is 1,024 k
    Amount, ///< of tokens or money, where k, M, B and T are powers of 1,000
};

/// A number with a unit of that dimension, in bytes, seconds, operations or parts of 1; or without a unit, as it is.
std::optional<double> parseQuantity(std::string_view text, Dimension dimension);
/// It may not be whole.
std::optional<double> parseCount(std::string_view text);
/// In `unit`, which is also that of a bare number.
std::optional<double> parseQuantityIn(std::string_view text, std::string_view unit);

/// A number and a unit that measures what `like` does, in bytes, seconds, operations or parts of 1. Like "GB/s",
/// "400 Gb/s" is 5e10. A number without a unit is multiplied by `bareScale`.
std::optional<double> parseQuantity(std::string_view text, std::string_view like, double bareScale = 1);

/// Why parseQuantity gave nothing, to follow the text in a message: "is not a number".
std::string whyNoQuantity(std::string_view text, std::string_view like);

} // namespace shardscope
