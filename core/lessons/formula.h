#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace shardscope {

struct Amount {
    enum class Unit : std::uint8_t { Plain, Share, Seconds, Bytes, BytesPerS, Rate, Truth };

    double value = 0;
    Unit unit = Unit::Plain;
};

/// Throws InputError for a name that it does not know.
using Lookup = std::function<Amount(std::string_view name)>;

/// Names and numbers (40%, 80GiB, 2s, 5ms) with + - * / and brackets, at most one comparison, and perhaps "| percent"
/// at the end. A ratio of like amounts is plain. Throws InputError.
Amount evaluate(std::string_view formula, const Lookup& lookup);

/// "mfu" of "mfu >= 40%"; the whole where it compares nothing.
std::string_view leftSideOf(std::string_view formula);

std::string formatAmount(const Amount& amount);

} // namespace shardscope
