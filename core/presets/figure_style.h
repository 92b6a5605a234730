#pragma once

#include "core/presets/attachments.h"

namespace shardscope {

class JsonNode;

inline constexpr double pixelsPerInch = 96;
inline constexpr double pointsPerInch = 72;

/// Of a figure's labels on the screen. At any other size the whole drawing is scaled to match.
inline constexpr double screenFontPoints = 8.25;
inline constexpr double smallestFontPoints = 4;
inline constexpr double largestFontPoints = 48;
inline constexpr double shortestSideInches = 0.75;
inline constexpr double longestSideInches = 8192 / pixelsPerInch;
inline constexpr int lowestDpi = 48;
inline constexpr int highestDpi = 1200;

enum class LengthUnit : std::uint8_t { Pixel, Inch, Millimetre };

constexpr auto namesOf(LengthUnit)
{
    return std::to_array<EnumName>({{"px", "px"}, {"in", "in"}, {"mm", "mm"}});
}

constexpr double unitsPerInch(LengthUnit unit)
{
    return std::array{pixelsPerInch, 1.0, 25.4}[static_cast<std::size_t>(unit)];
}

enum class Palette : std::uint8_t { Standard, ColourBlind, Grey };

constexpr auto namesOf(Palette)
{
    return std::to_array<EnumName>(
        {{"standard", "Standard"}, {"colorblind", "Colour-blind safe"}, {"grey", "Greyscale with hatches"}});
}

enum class LegendSite : std::uint8_t { Outside, Inside, File, None };

constexpr auto namesOf(LegendSite)
{
    return std::to_array<EnumName>({{"outside", "Outside the axes"},
                                    {"inside", "Inside the axes"},
                                    {"file", "In a file of its own"},
                                    {"none", "None"}});
}

enum class Spacing : std::uint8_t { Auto, Linear, Log };

constexpr auto namesOf(Spacing)
{
    return std::to_array<EnumName>({{"auto", "Automatic"}, {"linear", "Linear"}, {"log", "Logarithmic"}});
}

/// What is not given is the figure's own. The range is in the units on the axis.
struct AxisStyle {
    std::optional<std::string> title;
    std::optional<double> minimum;
    std::optional<double> maximum;
    Spacing spacing = Spacing::Auto;

    bool operator==(const AxisStyle&) const = default;
};

/// How a figure is exported. What is not given is the figure's own.
struct FigureStyle {
    std::optional<double> widthInches;
    std::optional<double> heightInches;
    LengthUnit unit = LengthUnit::Inch; ///< in which those were given
    std::string font;                   ///< a family, or "serif", "sans" or "mono"
    double fontPoints = screenFontPoints;
    int dpi = 192;
    Palette palette = Palette::Standard;
    bool hasHeading = true;
    std::optional<std::string> title;
    std::optional<std::string> subtitle;
    AxisStyle x;
    AxisStyle y;
    LegendSite legend = LegendSite::Outside;
    bool isTransparent = false;

    bool operator==(const FigureStyle&) const = default;
};

struct SizePreset {
    EnumName name;
    double widthInches;
    std::optional<double> heightInches;
    double fontPoints;
};

/// The widths are those of ACM's and USENIX's two-column pages, and of a 16:9 slide.
inline constexpr auto sizePresets = std::to_array<SizePreset>({{{"one-column", "One column"}, 3.33, {}, 7},
                                                               {{"two-column", "Two columns"}, 7, {}, 7},
                                                               {{"slide", "Slide, 16:9"}, 13.33, 7.5, 16}});

/// Other flags are passed over. Throws InputError, which names the flag after `origin`.
FigureStyle styleOf(const FigureFlags& flags, std::string_view origin = {});

/// Only those that differ from the defaults.
FigureFlags flagsOf(const FigureStyle& style);

bool isStyleFlag(std::string_view flag);

/// Only its minimum and maximum are set. Throws InputError.
AxisStyle rangeOf(const JsonNode& node);
/// "0.5..80"; either end may be missing.
std::string formatRange(std::optional<double> minimum, std::optional<double> maximum);

} // namespace shardscope
