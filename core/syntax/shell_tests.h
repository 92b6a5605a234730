#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace shardscope {

/// In this order, so that "and" is the lesser of two and "or" the greater.
enum class Truth : std::uint8_t { No, Unknown, Yes };

constexpr Truth negated(Truth truth)
{
    return truth == Truth::Unknown ? truth : truth == Truth::No ? Truth::Yes : Truth::No;
}

/// Of the expanded words within `[ ]` or `[[ ]]`. Nothing is known of files, or of a word with a "$".
Truth truthOfTest(std::span<const std::string> words);

/// As in a `case`.
Truth matchesPattern(std::string_view text, std::string_view pattern);

} // namespace shardscope
