#include "core/base/input_error.h"
#include "core/base/quantity.h"
#include "core/base/text.h"
#include "core/search/space.h"
#include "core/syntax/json_node.h"

#include <fmt/format.h>

#include <cmath>

namespace shardscope {
namespace {

Allowed::Range limitsOf(SettingId dimension)
{
    const Domain& domain = settingOf(dimension).domain;
    return {static_cast<int>(domain.minimum), static_cast<int>(domain.maximum)};
}

class AllowedParser {
public:
    AllowedParser(SettingId dimension, std::string_view origin)
        : m_dimension(dimension), m_domain(settingOf(dimension).domain), m_origin(origin)
    {
    }

    Allowed parse(std::string_view text) &&
    {
        for (const std::string_view item : split(text, m_domain.combines ? '/' : ','))
            add(trimmed(item));
        return Allowed(std::move(m_ranges));
    }

private:
    [[noreturn]] void fail(const std::string& cause, const std::string& remedy) const
    {
        throw InputError({}, m_origin, cause, remedy);
    }

    void add(std::string_view item)
    {
        const std::size_t dots = item.find("..");
        if (dots == std::string_view::npos) {
            const int value = valueOf(item);
            m_ranges.push_back({value, value});
            return;
        }
        const bool isSize = isAnyOf(m_dimension, {SettingId::Gpus, SettingId::GlobalBatch, SettingId::Concurrency});
        const std::size_t colon = isSize ? item.find(':', dots) : std::string_view::npos;
        const std::string_view least = trimmed(item.substr(0, dots));
        const std::string_view most = trimmed(item.substr(0, colon).substr(dots + 2));
        if (isSize && (least.empty() || most.empty()))
            fail(fmt::format("\"{}\" lacks an end", item), "Give both, as in 256..1024");
        const Allowed::Range range{least.empty() ? limitsOf(m_dimension).least : valueOf(least),
                                   most.empty() ? limitsOf(m_dimension).most : valueOf(most)};
        if (range.least > range.most)
            fail(fmt::format("\"{}\" holds no value", item), "Put the smaller end first");
        if (isSize)
            addSeries(range, colon == std::string_view::npos ? 0 : valueOf(trimmed(item.substr(colon + 1))));
        else
            m_ranges.push_back(range);
    }

    void addSeries(Allowed::Range range, int step)
    {
        for (std::int64_t value = range.least; value < range.most; value += step > 0 ? step : value) {
            m_ranges.push_back({static_cast<int>(value), static_cast<int>(value)});
            if (m_ranges.size() >= mostSizes)
                fail(fmt::format("that is more than {} values", mostSizes), "Use a larger step");
        }
        m_ranges.push_back({range.most, range.most});
    }

    int valueOf(std::string_view word) const
    {
        if (!m_domain.names.empty())
            return static_cast<int>(JsonNode::ofFlag(std::string(m_origin), word).valueIn(m_domain));
        const std::optional<double> number = parseCount(word);
        if (!number || *number != std::floor(*number))
            fail(fmt::format("\"{}\" is not a whole number", word),
                 "Write a value, a list or a range: 8, 2,4,8 or 2..8");
        const auto [least, most] = limitsOf(m_dimension);
        if (*number < least || *number > most)
            fail(fmt::format("{} is out of range", word), fmt::format("Use a number from {} to {}", least, most));
        return static_cast<int>(*number);
    }

    SettingId m_dimension;
    const Domain& m_domain;
    std::string_view m_origin;
    std::vector<Allowed::Range> m_ranges;
};

} // namespace

Allowed parseAllowed(SettingId dimension, std::string_view text, std::string_view origin)
{
    const std::string words = lowercase(trimmed(text));
    if (words != "any")
        return AllowedParser(dimension, origin).parse(words);
    // Spelled out, so that it is not taken for a default that may be narrowed.
    return settingOf(dimension).domain.names.empty() ? Allowed() : Allowed({limitsOf(dimension)});
}

double parseAmount(std::string_view text, std::string_view origin)
{
    const double amount = parseQuantity(text, Dimension::Amount).value_or(0);
    constexpr double most = 1e18;
    if (amount <= 0 || amount > most)
        throw InputError({}, origin, fmt::format("\"{}\" is not an amount from above 0 to 1e18", text),
                         "Write it like 2.5, 300B, 15T or 2e12");
    return amount;
}

double parseHeadroom(std::string_view text, std::string_view origin)
{
    const bool hasSign = trimmed(text).ends_with('%');
    const double percent = parseQuantityIn(text, "%").value_or(-1);
    if (percent < 0 || percent > 90)
        throw InputError({}, origin, fmt::format("\"{}\" is not a percentage from 0 to 90", text), "Write it like 10%");
    if (!hasSign && percent > 0 && percent < 1)
        throw InputError({}, origin, fmt::format("{} could be a fraction or a percentage", text),
                         fmt::format("Write {:g}% or {:g}%", 100 * percent, percent));
    return percent / 100;
}

} // namespace shardscope
