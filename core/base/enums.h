#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace shardscope {

struct EnumName {
    std::string_view key;   ///< in files, flags and JSON; never changes
    std::string_view label; ///< for people
};

/// "gpipe, 1f1b"
inline std::string keyList(std::span<const EnumName> names)
{
    std::string list;
    for (const EnumName& name : names)
        list.append(list.empty() ? "" : ", ").append(name.key);
    return list;
}

/// What people write for a switch: no and yes in turn.
inline constexpr auto switchSpellings = std::to_array<EnumName>(
    {{"false", {}}, {"true", {}}, {"no", {}}, {"yes", {}}, {"off", {}}, {"on", {}}, {"0", {}}, {"1", {}}});

inline constexpr auto switchNames = std::to_array<EnumName>({{"off", "Off"}, {"on", "On"}});

// An enum joins in by declaring `namesOf(Enum)` beside itself, with a name for each value in order. One whose values
// have traits declares `traitTableOf(Enum)` in its place, whose rows each begin with a `name`.

template <class Enum>
inline constexpr auto enumTraits = traitTableOf(Enum{});

template <class Enum>
    requires requires { traitTableOf(Enum{}); }
constexpr const auto& traitsOf(Enum value)
{
    return enumTraits<Enum>[static_cast<std::size_t>(value)];
}

template <class Enum>
inline constexpr auto enumNames = [] {
    if constexpr (requires { traitTableOf(Enum{}); }) {
        std::array<EnumName, enumTraits<Enum>.size()> names{};
        std::ranges::transform(enumTraits<Enum>, names.begin(), [](const auto& row) { return row.name; });
        return names;
    } else {
        return namesOf(Enum{});
    }
}();

template <class Enum>
inline constexpr std::size_t enumCount = enumNames<Enum>.size();

template <class Enum>
constexpr std::string_view keyOf(Enum value)
{
    return enumNames<Enum>[static_cast<std::size_t>(value)].key;
}

template <class Enum>
constexpr std::string_view labelOf(Enum value)
{
    return enumNames<Enum>[static_cast<std::size_t>(value)].label;
}

template <class Enum>
constexpr std::array<Enum, enumCount<Enum>> allOf()
{
    std::array<Enum, enumCount<Enum>> values{};
    for (std::size_t index = 0; index < values.size(); ++index)
        values[index] = static_cast<Enum>(index);
    return values;
}

template <class Enum>
std::vector<EnumName> namesAmong(std::span<const Enum> values)
{
    std::vector<EnumName> names(values.size());
    std::ranges::transform(values, names.begin(), [](Enum value) { return EnumName{keyOf(value), labelOf(value)}; });
    return names;
}

template <class Enum>
constexpr std::optional<Enum> fromKey(std::string_view key)
{
    for (const Enum value : allOf<Enum>()) {
        if (keyOf(value) == key)
            return value;
    }
    return std::nullopt;
}

/// Some of an enum's values.
template <class Enum>
class EnumSet {
public:
    constexpr EnumSet() = default;
    constexpr EnumSet(std::initializer_list<Enum> values)
    {
        for (const Enum value : values)
            insert(value);
    }

    constexpr void insert(Enum value) { m_words[wordOf(value)] |= bitOf(value); }
    constexpr void insert(EnumSet other)
    {
        std::ranges::transform(m_words, other.m_words, m_words.begin(), std::bit_or());
    }
    constexpr bool contains(Enum value) const { return (m_words[wordOf(value)] & bitOf(value)) != 0; }
    constexpr bool includes(EnumSet other) const
    {
        other.insert(*this);
        return other == *this;
    }
    constexpr bool meets(EnumSet other) const
    {
        return !std::ranges::equal(m_words, other.m_words,
                                   [](std::uint64_t own, std::uint64_t its) { return (own & its) == 0; });
    }
    constexpr bool empty() const { return *this == EnumSet(); }
    friend constexpr EnumSet operator|(EnumSet one, EnumSet other)
    {
        one.insert(other);
        return one;
    }
    bool operator==(const EnumSet&) const = default;

    // As a setting's value, a small set is a number with a bit for each member.
    constexpr explicit EnumSet(double bits) : m_words{static_cast<std::uint64_t>(bits)} {}
    constexpr explicit operator double() const { return static_cast<double>(m_words.front()); }

private:
    static constexpr std::size_t wordBits = 64;
    static constexpr std::size_t wordOf(Enum value) { return static_cast<std::size_t>(value) / wordBits; }
    static constexpr std::uint64_t bitOf(Enum value)
    {
        return std::uint64_t{1} << static_cast<std::size_t>(value) % wordBits;
    }

    std::array<std::uint64_t, (enumCount<Enum> + wordBits - 1) / wordBits> m_words{};
};

template <class Enum>
constexpr bool isAnyOf(Enum value, std::initializer_list<Enum> values)
{
    return std::ranges::find(values, value) != values.end();
}

/// An amount for each value of an enum.
template <class Enum, class Amount>
class EnumArray {
public:
    Amount& operator[](Enum key) { return m_amounts[static_cast<std::size_t>(key)]; }
    const Amount& operator[](Enum key) const { return m_amounts[static_cast<std::size_t>(key)]; }

    Amount total() const { return std::accumulate(m_amounts.begin(), m_amounts.end(), Amount{}); }
    Enum largest() const { return static_cast<Enum>(std::ranges::max_element(m_amounts) - m_amounts.begin()); }

    EnumArray& operator+=(const EnumArray& other)
    {
        for (std::size_t index = 0; index < m_amounts.size(); ++index)
            m_amounts[index] += other.m_amounts[index];
        return *this;
    }

    bool operator==(const EnumArray&) const = default;

private:
    std::array<Amount, enumCount<Enum>> m_amounts{};
};

} // namespace shardscope
