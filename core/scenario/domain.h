#pragma once

#include "core/base/enums.h"

namespace shardscope {

/// How a stored number is shown to people: value / scale, then the suffix.
struct DisplayUnit {
    std::string_view suffix;
    double scale = 1;
};

/// The values that a setting may take. All but text are numbers: a choice is its index, a switch is 0 or 1, and a set
/// has a bit for each member.
struct Domain {
    enum class Type : std::uint8_t { Text, Count, Real, Choice, Switch, Set };

    Type type = Type::Text;
    double minimum = 0;
    double maximum = 0;
    DisplayUnit unit{};
    std::string_view minimumLabel{}; ///< shown in place of a minimum that has a meaning of its own
    std::span<const EnumName> names{};
    bool combines = false;               ///< a choice's index has a bit for each of the keys that it joins with commas
    std::span<const EnumName> members{}; ///< of a set

    /// Its values are written as words, and have no order.
    bool isSpelled() const { return type == Type::Choice || type == Type::Set; }

    /// For people: "8", "GPipe", "50 GB/s".
    std::string describe(double value) const;
    /// As it is typed in a flag or a file.
    std::string spell(double value) const;
};

constexpr Domain counts(int minimum, int maximum, std::string_view minimumLabel = {})
{
    return {Domain::Type::Count, 1.0 * minimum, 1.0 * maximum, {}, minimumLabel};
}

constexpr Domain reals(double minimum, double maximum, DisplayUnit unit = {})
{
    return {Domain::Type::Real, minimum, maximum, unit};
}

constexpr Domain choicesAmong(std::span<const EnumName> names, bool combines = false)
{
    return {Domain::Type::Choice, 0, static_cast<double>(names.size() - 1), {}, {}, names, combines};
}

/// `empty` is the word for a set without members.
constexpr Domain setsOf(std::span<const EnumName> members, std::string_view empty)
{
    return {Domain::Type::Set, 0, (1U << members.size()) - 1.0, {}, empty, {}, false, members};
}

inline constexpr Domain onOrOff{Domain::Type::Switch, 0, 1, {}, {}, switchNames};

} // namespace shardscope
