#include "core/base/quantity.h"

#include "core/base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

namespace shardscope {
namespace {

enum class Measure : std::uint8_t { Bytes, ByteRate, ComputeRate, Time, Share, Factor };

constexpr auto examples = std::to_array<std::string_view>(
    {"an amount of memory such as 80GB or 80 GiB", "a bandwidth such as 50 GB/s or 400 Gb/s",
     "a rate such as 989 TFLOP/s", "a time such as 5 us or 2 ms", "a share such as 85%", "a factor such as 1.5"});

struct Unit {
    std::string_view name;
    Measure measure;
    double size = 1;
};

constexpr auto plainUnits = std::to_array<Unit>({{"ns", Measure::Time, 1e-9},
                                                 {"us", Measure::Time, 1e-6},
                                                 {"\u00b5s", Measure::Time, 1e-6},
                                                 {"\u03bcs", Measure::Time, 1e-6},
                                                 {"ms", Measure::Time, 1e-3},
                                                 {"s", Measure::Time},
                                                 {"%", Measure::Share, 0.01},
                                                 {"x", Measure::Factor},
                                                 {"×", Measure::Factor}});

/// These follow a prefix such as G or Gi. Those with a lone b are bytes, unless its case says bits.
constexpr auto prefixedUnits = std::to_array<Unit>({{"b", Measure::Bytes},
                                                    {"b/s", Measure::ByteRate},
                                                    {"bps", Measure::ByteRate},
                                                    {"bit/s", Measure::ByteRate},
                                                    {"flop/s", Measure::ComputeRate},
                                                    {"flops", Measure::ComputeRate},
                                                    {"op/s", Measure::ComputeRate},
                                                    {"ops", Measure::ComputeRate}});

std::optional<Unit> find(std::span<const Unit> units, std::string_view name)
{
    const auto found = std::ranges::find(units, name, &Unit::name);
    return found == units.end() ? std::nullopt : std::optional(*found);
}

/// Whoever writes these has paid no heed to the case of the b.
bool couldBeBitsOrBytes(std::string_view name)
{
    return name.size() > 3 && ((name.ends_with("b/s") && name == lowercase(name)) || name.ends_with("BPS"));
}

std::optional<Unit> unitNamed(std::string_view name)
{
    const std::string lower = lowercase(name);
    if (const std::optional<Unit> plain = find(plainUnits, lower); plain || name.empty())
        return plain;
    const std::size_t power = std::string_view("kmgtp").find(lower.front()) + 1;
    const bool isBinary = power > 0 && lower.substr(1).starts_with('i');
    const std::size_t prefix = (power > 0 ? 1 : 0) + (isBinary ? 1 : 0);
    std::optional<Unit> unit = find(prefixedUnits, lower.substr(prefix));
    if (!unit || couldBeBitsOrBytes(name))
        return std::nullopt;
    const bool isBits = unit->measure == Measure::ByteRate && (name[prefix] == 'b' || unit->name == "bit/s");
    unit->size = std::pow(isBinary ? 1024.0 : 1000.0, static_cast<double>(power)) / (isBits ? 8 : 1);
    return unit;
}

/// No unit has a digit in it.
std::pair<std::string_view, std::string_view> numberAndUnitOf(std::string_view text)
{
    const std::size_t end = text.find_last_of("0123456789.") + 1;
    std::string_view unit = trimmed(text.substr(end));
    for (const std::string_view space : {"\u00a0", "\u202f"})
        unit.remove_prefix(unit.starts_with(space) ? space.size() : 0);
    return {trimmed(text.substr(0, end)), unit};
}

} // namespace

bool couldGroupThousands(std::string_view number, char mark)
{
    const std::size_t at = number.find_first_not_of("0123456789");
    return at >= 1 && at <= 3 && number[at] == mark && number.front() != '0' && number.size() == at + 4 &&
           number.find_last_not_of("0123456789") == at;
}

std::optional<double> parseDecimal(std::string_view text)
{
    std::string number(trimmed(text));
    if (couldGroupThousands(number, ','))
        return std::nullopt;
    std::ranges::replace(number, ',', '.');
    return parseNumber(number);
}

std::optional<double> parseCount(std::string_view text)
{
    constexpr double kilo = 1024;
    const auto [digits, suffix] = numberAndUnitOf(text);
    const std::optional<double> number = parseNumber(digits);
    if (!number || suffix.empty())
        return number;
    if (lowercase(suffix) == "k")
        return *number * kilo;
    return lowercase(suffix) == "m" ? std::optional(*number * kilo * kilo) : std::nullopt;
}

std::optional<double> parseQuantity(std::string_view text, std::string_view like, double bareScale)
{
    const auto [digits, name] = numberAndUnitOf(text);
    const std::optional<double> number = parseDecimal(digits);
    if (!number)
        return std::nullopt;
    if (name.empty())
        return *number * bareScale;
    const std::optional<Unit> unit = unitNamed(name);
    const std::optional<Unit> wanted = unitNamed(like);
    if (!unit || !wanted || unit->measure != wanted->measure)
        return std::nullopt;
    // 1e-6 is not exact and 1e6 is, so only a division makes "5 us" the same as 5e-6.
    return unit->size < 1 ? *number / std::round(1 / unit->size) : *number * unit->size;
}

std::string whyNoQuantity(std::string_view text, std::string_view like)
{
    const auto [digits, name] = numberAndUnitOf(text);
    const std::optional<Unit> wanted = unitNamed(like);
    if (couldGroupThousands(digits, ','))
        return "has a comma that could group thousands or mark decimals";
    if (!wanted || !parseDecimal(digits))
        return "is not a number";
    if (wanted->measure == Measure::ByteRate && couldBeBitsOrBytes(name))
        return "could be bits, as in Gb/s, or bytes, as in GB/s";
    return fmt::format("is not {}", examples[static_cast<std::size_t>(wanted->measure)]);
}

} // namespace shardscope
