#include "core/base/input_error.h"
#include "core/base/quantity.h"
#include "core/base/text.h"
#include "core/scenario/fields.h"
#include "core/search/space.h"

#include <fmt/core.h>

#include <cmath>

namespace shardscope {
namespace {

Allowed::Range limitsOf(Dimension dimension)
{
    using enum Dimension;
    if (const std::span<const EnumName> names = choicesOf(dimension); !names.empty())
        return {0, static_cast<int>(names.size()) - 1};
    switch (dimension) {
    case GlobalBatch:
    case MicroBatch:
    case MicroBatches: return {1, maxGlobalBatch};
    case Ep: return {1, maxExperts};
    case Chunks: return {1, maxLayers};
    case ShardGroup: return {0, maxDevices};
    case RecomputeLayers: return {0, maxLayers};
    case ActivationBits: return {0, 16};
    default: return {1, maxDevices};
    }
}

class AllowedParser {
public:
    AllowedParser(Dimension dimension, std::string_view origin) : m_dimension(dimension), m_origin(origin) {}

    Allowed parse(std::string_view text) &&
    {
        for (const std::string_view item : split(text, m_dimension == Dimension::Offload ? '/' : ','))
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
            const int value = m_dimension == Dimension::Offload ? offloadOf(item) : valueOf(item);
            m_ranges.push_back({value, value});
            return;
        }
        const bool isSetting = m_dimension == Dimension::Gpus || m_dimension == Dimension::GlobalBatch;
        const std::size_t colon = isSetting ? item.find(':', dots) : std::string_view::npos;
        const std::string_view least = trimmed(item.substr(0, dots));
        const std::string_view most = trimmed(item.substr(0, colon).substr(dots + 2));
        if (isSetting && (least.empty() || most.empty()))
            fail(fmt::format("\"{}\" lacks an end", item), "Give both, as in 256..1024");
        const Allowed::Range range{least.empty() ? limitsOf(m_dimension).least : valueOf(least),
                                   most.empty() ? limitsOf(m_dimension).most : valueOf(most)};
        if (range.least > range.most)
            fail(fmt::format("\"{}\" holds no value", item), "Put the smaller end first");
        if (isSetting)
            addSeries(range, colon == std::string_view::npos ? 0 : valueOf(trimmed(item.substr(colon + 1))));
        else
            m_ranges.push_back(range);
    }

    void addSeries(Allowed::Range range, int step)
    {
        for (std::int64_t value = range.least; value < range.most; value += step > 0 ? step : value) {
            m_ranges.push_back({static_cast<int>(value), static_cast<int>(value)});
            if (m_ranges.size() >= mostSettings)
                fail(fmt::format("that is more than {} values", mostSettings), "Use a larger step");
        }
        m_ranges.push_back({range.most, range.most});
    }

    int offloadOf(std::string_view parts) const
    {
        int index = 0;
        for (const std::string_view part : split(parts, ',')) {
            const auto* name = std::ranges::find(offloadNames, trimmed(part), &EnumName::key);
            if (name == offloadNames.end())
                fail(fmt::format("\"{}\" cannot be offloaded", part),
                     "Use activations, optimizer, weights or none; join them with commas, and part choices with /");
            index |= static_cast<int>(name - offloadNames.begin());
        }
        return index;
    }

    int valueOf(std::string_view word) const
    {
        if (const std::span<const EnumName> names = choicesOf(m_dimension); !names.empty()) {
            const auto name = std::ranges::find(names, word, &EnumName::key);
            if (name == names.end())
                fail(fmt::format("\"{}\" is not one of the choices", word), "Use one or more of " + keyList(names));
            return static_cast<int>(name - names.begin());
        }
        const std::optional<double> number = parseCount(word);
        if (!number || *number != std::floor(*number))
            fail(fmt::format("\"{}\" is not a whole number", word),
                 "Write a value, a list or a range: 8, 2,4,8 or 2..8");
        const auto [least, most] = limitsOf(m_dimension);
        if (*number < least || *number > most)
            fail(fmt::format("{} is out of range", word), fmt::format("Use a number from {} to {}", least, most));
        return static_cast<int>(*number);
    }

    Dimension m_dimension;
    std::string_view m_origin;
    std::vector<Allowed::Range> m_ranges;
};

} // namespace

Allowed parseAllowed(Dimension dimension, std::string_view text, std::string_view origin)
{
    const std::string words = lowercase(trimmed(text));
    if (words != "any")
        return AllowedParser(dimension, origin).parse(words);
    // Spelled out, so that it is not taken for a default that may be narrowed.
    return choicesOf(dimension).empty() ? Allowed() : Allowed({limitsOf(dimension)});
}

double parseAmount(std::string_view text, std::string_view origin)
{
    constexpr std::string_view suffixes = "kmbt";
    std::string digits = lowercase(trimmed(text));
    const std::size_t suffix = digits.empty() ? std::string_view::npos : suffixes.find(digits.back());
    if (suffix != std::string_view::npos)
        digits.pop_back();
    const double factor = suffix == std::string_view::npos ? 1 : std::pow(1e3, static_cast<double>(suffix + 1));
    const double amount = parseDecimal(digits).value_or(0) * factor;
    constexpr double most = 1e18;
    if (amount <= 0 || amount > most)
        throw InputError({}, origin, fmt::format("\"{}\" is not an amount from above 0 to 1e18", text),
                         "Write it like 2.5, 300B, 15T or 2e12");
    return amount;
}

double parseHeadroom(std::string_view text, std::string_view origin)
{
    std::string_view digits = trimmed(text);
    const bool hasSign = digits.ends_with('%');
    digits.remove_suffix(hasSign ? 1 : 0);
    const double percent = parseDecimal(digits).value_or(-1);
    if (percent < 0 || percent > 90)
        throw InputError({}, origin, fmt::format("\"{}\" is not a percentage from 0 to 90", text), "Write it like 10%");
    if (!hasSign && percent > 0 && percent < 1)
        throw InputError({}, origin, fmt::format("{} could be a fraction or a percentage", text),
                         fmt::format("Write {:g}% or {:g}%", 100 * percent, percent));
    return percent / 100;
}

} // namespace shardscope
