#include "core/base/quantity.h"

#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace shardscope {
namespace {

constexpr auto examples = std::to_array<std::string_view>(
    {"an amount of memory such as 80GB or 80 GiB", "a bandwidth such as 50 GB/s or 400 Gb/s",
     "a rate such as 989 TFLOP/s", "a time such as 5 us or 2 ms", "a share such as 85%", "a factor such as 1.5"});

struct Unit {
    std::string_view name;
    Dimension measure;
    double size = 1;
};

constexpr auto plainUnits = std::to_array<Unit>({{"ns", Dimension::Time, 1e-9},
                                                 {"us", Dimension::Time, 1e-6},
                                                 {"\u00b5s", Dimension::Time, 1e-6},
                                                 {"\u03bcs", Dimension::Time, 1e-6},
                                                 {"ms", Dimension::Time, 1e-3},
                                                 {"s", Dimension::Time},
                                                 {"%", Dimension::Share, 0.01},
                                                 {"x", Dimension::Factor},
                                                 {"×", Dimension::Factor}});

constexpr auto countUnits = std::to_array<Unit>({{"k", Dimension::Count, 1024}, {"m", Dimension::Count, 1024 * 1024}});
constexpr auto amountUnits = std::to_array<Unit>({{"k", Dimension::Amount, 1e3},
                                                  {"m", Dimension::Amount, 1e6},
                                                  {"b", Dimension::Amount, 1e9},
                                                  {"t", Dimension::Amount, 1e12}});

/// These follow a prefix such as G or Gi. Those with a lone b are bytes, unless its case says bits.
constexpr auto prefixedUnits = std::to_array<Unit>({{"b", Dimension::Bytes},
                                                    {"b/s", Dimension::ByteRate},
                                                    {"bps", Dimension::ByteRate},
                                                    {"bit/s", Dimension::ByteRate},
                                                    {"flop/s", Dimension::ComputeRate},
                                                    {"flops", Dimension::ComputeRate},
                                                    {"op/s", Dimension::ComputeRate},
                                                    {"ops", Dimension::ComputeRate}});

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
    const bool isBits = unit->measure == Dimension::ByteRate && (name[prefix] == 'b' || unit->name == "bit/s");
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

std::optional<double> parseQuantity(std::string_view text, Dimension dimension)
{
    const auto [digits, name] = numberAndUnitOf(text);
    // Commas separate the counts of a list.
    const std::optional<double> number = dimension == Dimension::Count ? parseNumber(digits) : parseDecimal(digits);
    if (!number || name.empty())
        return number;
    const std::optional<Unit> unit = dimension == Dimension::Count    ? find(countUnits, lowercase(name))
                                     : dimension == Dimension::Amount ? find(amountUnits, lowercase(name))
                                                                      : unitNamed(name);
    if (!unit || unit->measure != dimension)
        return std::nullopt;
    // 1e-6 is not exact and 1e6 is, so only a division makes "5 us" the same as 5e-6.
    return unit->size < 1 ? *number / std::round(1 / unit->size) : *number * unit->size;
}

std::optional<double> parseCount(std::string_view text)
{
    return parseQuantity(text, Dimension::Count);
}

std::optional<double> parseQuantity(std::string_view text, std::string_view like, double bareScale)
{
    if (const std::optional<double> bare = parseDecimal(text))
        return *bare * bareScale;
    const std::optional<Unit> wanted = unitNamed(like);
    return wanted ? parseQuantity(text, wanted->measure) : std::nullopt;
}

std::optional<double> parseQuantityIn(std::string_view text, std::string_view unit)
{
    const auto [digits, name] = numberAndUnitOf(text);
    if (name.empty() || name == unit)
        return parseDecimal(digits);
    const std::optional<double> quantity = parseQuantity(text, unit);
    return quantity ? std::optional(*quantity / unitNamed(unit).value_or(Unit{}).size) : std::nullopt;
}

std::string whyNoQuantity(std::string_view text, std::string_view like)
{
    const auto [digits, name] = numberAndUnitOf(text);
    const std::optional<Unit> wanted = unitNamed(like);
    if (couldGroupThousands(digits, ','))
        return "has a comma that could group thousands or mark decimals";
    if (!wanted || !parseDecimal(digits))
        return "is not a number";
    if (wanted->measure == Dimension::ByteRate && couldBeBitsOrBytes(name))
        return "could be bits, as in Gb/s, or bytes, as in GB/s";
    return fmt::format("is not {}", examples[static_cast<std::size_t>(wanted->measure)]);
}

} // namespace shardscope
