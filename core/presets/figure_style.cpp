#include "core/presets/figure_style.h"

#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/presets/figure_edits.h"
#include "core/syntax/json_node.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

constexpr auto styleFlags = std::to_array<std::string_view>(
    {"--size", "--font", "--font-size", "--dpi", "--palette", "--no-title", "--title", "--subtitle", "--x-title",
     "--y-title", "--x-range", "--y-range", "--x-scale", "--y-scale", "--legend", "--transparent"});

/// "560x380", "3.3x2.4in", "85mm" or a preset.
void readSize(FigureStyle& style, const JsonNode& node)
{
    const std::string text = lowercase(trimmed(node.text()));
    for (const SizePreset& preset : sizePresets) {
        if (text != preset.name.key)
            continue;
        style.widthInches = preset.widthInches;
        style.heightInches = preset.heightInches;
        style.fontPoints = preset.fontPoints;
        return;
    }

    const std::optional<LengthUnit> unit =
        text.size() > 2 ? fromKey<LengthUnit>(text.substr(text.size() - 2)) : std::nullopt;
    style.unit = unit.value_or(LengthUnit::Pixel);
    std::vector<double> inches;
    for (const std::string_view side : split(std::string_view(text).substr(0, text.size() - (unit ? 2 : 0)), 'x'))
        inches.push_back(parseNumber(trimmed(side)).value_or(0) / unitsPerInch(style.unit));
    // A side is saved to five digits, which can take it just past a limit.
    constexpr double roundingInches = 0.005;
    const auto limited = [](double side) { return std::clamp(side, shortestSideInches, longestSideInches); };
    const auto isAllowed = [&](double side) { return std::abs(side - limited(side)) < roundingInches; };
    if (inches.empty() || inches.size() > 2 || !std::ranges::all_of(inches, isAllowed))
        node.fail(fmt::format("\"{}\" is not a size", node.text()),
                  fmt::format("Write it like 560x380 (pixels), 3.3x2.4in or 85mm, each side from {} to {:.0f} inches; "
                              "or use one-column, two-column or slide",
                              shortestSideInches, longestSideInches));
    style.widthInches = limited(inches.front());
    style.heightInches = inches.size() == 2 ? std::optional(limited(inches.back())) : std::nullopt;
}

void readRange(AxisStyle& axis, const JsonNode& node)
{
    constexpr double largest = 1e18;
    const std::string text = node.text();
    const auto refuse = [&](std::string_view cause) {
        node.fail(fmt::format("\"{}\" {}", text, cause),
                  "Write it like 0..80, 10.. or ..500, in the units on the axis");
    };
    const auto endOf = [&](std::string_view part) {
        const std::optional<double> value = parseNumber(trimmed(part));
        if (!trimmed(part).empty() && (!value || std::abs(*value) > largest))
            refuse("is not a range");
        return value;
    };
    const std::size_t dots = text.find("..");
    if (dots == std::string::npos)
        refuse("is not a range");
    axis.minimum = endOf(std::string_view(text).substr(0, dots));
    axis.maximum = endOf(std::string_view(text).substr(dots + 2));
    if (axis.maximum && *axis.maximum <= axis.minimum.value_or(0))
        refuse("does not rise");
    if (axis.spacing == Spacing::Log && axis.minimum.value_or(1) <= 0)
        refuse("does not begin above zero, as a logarithmic axis must");
}

AxisStyle axisOf(const FigureFlags& flags, const std::string& prefix, std::string_view origin)
{
    AxisStyle axis;
    if (const std::optional<JsonNode> title = flagIn(flags, prefix + "-title"))
        axis.title = title->text();
    if (const std::optional<JsonNode> scale = flagIn(flags, prefix + "-scale", origin))
        axis.spacing = scale->choice<Spacing>();
    if (const std::optional<JsonNode> range = flagIn(flags, prefix + "-range", origin))
        readRange(axis, *range);
    return axis;
}

void addAxis(FigureFlags& flags, const std::string& prefix, const AxisStyle& axis)
{
    if (axis.title)
        flags[prefix + "-title"] = *axis.title;
    if (axis.minimum || axis.maximum)
        flags[prefix + "-range"] = formatRange(axis.minimum, axis.maximum);
    if (axis.spacing != Spacing::Auto)
        flags[prefix + "-scale"] = keyOf(axis.spacing);
}

} // namespace

FigureStyle styleOf(const FigureFlags& flags, std::string_view origin)
{
    const auto valueOr = [&](std::string_view flag, std::string_view usual) {
        return flagIn(flags, flag, origin).value_or(JsonNode::ofFlag({}, usual));
    };
    FigureStyle style;
    if (const std::optional<JsonNode> size = flagIn(flags, "--size", origin))
        readSize(style, *size);
    style.fontPoints =
        valueOr("--font-size", fmt::to_string(style.fontPoints)).number(smallestFontPoints, largestFontPoints);
    style.dpi = valueOr("--dpi", fmt::to_string(style.dpi)).count(lowestDpi, highestDpi);
    style.font = valueOr("--font", "").text();
    style.palette = valueOr("--palette", keyOf(style.palette)).choice<Palette>();
    style.legend = valueOr("--legend", keyOf(style.legend)).choice<LegendSite>();
    style.hasHeading = !valueOr("--no-title", "false").flag();
    style.isTransparent = valueOr("--transparent", "false").flag();
    if (flags.contains("--title"))
        style.title = flags.at("--title");
    if (flags.contains("--subtitle"))
        style.subtitle = flags.at("--subtitle");
    style.x = axisOf(flags, "--x", origin);
    style.y = axisOf(flags, "--y", origin);
    return style;
}

FigureFlags flagsOf(const FigureStyle& style)
{
    const FigureStyle usual;
    FigureFlags flags;
    const auto add = [&](bool differs, const char* flag, const auto& value) {
        if (differs)
            flags[flag] = fmt::to_string(value);
    };
    const auto side = [&](double inches) { return fmt::format("{:.5g}", inches * unitsPerInch(style.unit)); };
    if (style.widthInches)
        flags["--size"] = fmt::format("{}{}{}", side(*style.widthInches),
                                      style.heightInches ? 'x' + side(*style.heightInches) : "", keyOf(style.unit));
    add(!style.font.empty(), "--font", style.font);
    add(style.fontPoints != usual.fontPoints, "--font-size", style.fontPoints);
    add(style.dpi != usual.dpi, "--dpi", style.dpi);
    add(style.palette != usual.palette, "--palette", keyOf(style.palette));
    add(!style.hasHeading, "--no-title", true);
    add(style.title.has_value(), "--title", style.title.value_or(""));
    add(style.subtitle.has_value(), "--subtitle", style.subtitle.value_or(""));
    addAxis(flags, "--x", style.x);
    addAxis(flags, "--y", style.y);
    add(style.legend != usual.legend, "--legend", keyOf(style.legend));
    add(style.isTransparent, "--transparent", true);
    return flags;
}

bool isStyleFlag(std::string_view flag)
{
    return hasItem(styleFlags, flag) || isEditFlag(flag);
}

AxisStyle rangeOf(const JsonNode& node)
{
    AxisStyle axis;
    readRange(axis, node);
    return axis;
}

std::string formatRange(std::optional<double> minimum, std::optional<double> maximum)
{
    const auto end = [](std::optional<double> value) { return value ? fmt::format("{:.10g}", *value) : ""; };
    return end(minimum) + ".." + end(maximum);
}

} // namespace shardscope
