#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace shardscope {

enum class Truth : std::uint8_t { No, Unknown, Yes };

constexpr Truth negated(Truth truth)
{
    return truth == Truth::Unknown ? truth : truth == Truth::No ? Truth::Yes : Truth::No;
}

constexpr Truth both(Truth one, Truth other)
{
    return one == Truth::No || other == Truth::Yes ? one : other == Truth::No ? other : Truth::Unknown;
}

constexpr Truth either(Truth one, Truth other)
{
    return negated(both(negated(one), negated(other)));
}

/// Of the expanded words within `[ ]` or `[[ ]]`. Nothing is known of files, or of a word with a "$".
Truth truthOfTest(std::span<const std::string> words);

/// As in a `case`.
Truth matchesPattern(std::string_view text, std::string_view pattern);

} // namespace shardscope
