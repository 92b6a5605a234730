#include "core/syntax/unsimulated.h"

#include "core/base/ranges.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace shardscope {
namespace {

std::optional<JsonNode> useOf(const JsonNode& settings, const Unsimulated& feature)
{
    const std::optional<JsonNode> node = nodeAt(settings, feature.key);
    if (!node)
        return std::nullopt;

    const std::string value = lowercase(node->written());
    const std::vector<std::string_view> harmless = wordsOf(feature.harmless);
    const auto isIdle = [&](std::string_view word) {
        return word == "false" || word == "none" || parseNumber(word) == 0 || hasItem(harmless, word);
    };
    return std::ranges::all_of(wordsOf(value, "[]{}\"', "), isIdle) ? std::nullopt : node;
}

} // namespace

void refuseUnsimulated(const JsonNode& setting, std::string_view feature)
{
    constexpr std::size_t mostShown = 60;
    const std::string value = setting.written();
    setting.fail(
        fmt::format("{} asks for {}, which cannot be simulated", value.size() > mostShown ? "it" : value, feature),
        "To simulate the run without it, take it out of a copy of the file");
}

void refuseUnsimulated(const JsonNode& settings, std::span<const Unsimulated> features)
{
    for (const Unsimulated& feature : features) {
        if (const std::optional<JsonNode> use = useOf(settings, feature))
            refuseUnsimulated(*use, feature.feature);
    }
}

void warnOfUnsimulated(const JsonNode& settings, std::span<const Unsimulated> features, Warnings& warnings)
{
    for (const Unsimulated& feature : features) {
        if (const std::optional<JsonNode> use = useOf(settings, feature))
            warnings.push_back(use->note(fmt::format("is simulated without {}", feature.feature)));
    }
}

} // namespace shardscope
