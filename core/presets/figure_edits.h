#pragma once

#include "core/base/scale.h"
#include "core/presets/attachments.h"

namespace shardscope {

enum class MarkerShape : std::uint8_t { Circle, Plus, Triangle, Star, Cross, Diamond, Hexagon, Square };

constexpr auto namesOf(MarkerShape)
{
    return std::to_array<EnumName>({{"circle", "Circle"},
                                    {"plus", "Plus"},
                                    {"triangle", "Triangle"},
                                    {"star", "Star"},
                                    {"cross", "Cross"},
                                    {"diamond", "Diamond"},
                                    {"hexagon", "Hexagon"},
                                    {"square", "Square"}});
}

enum class AxisUnit : std::uint8_t {
    Microseconds,
    Milliseconds,
    Seconds,
    Minutes,
    Hours,
    Mebibytes,
    Gibibytes,
    Megabytes,
    Gigabytes,
    Thousands,
    Millions
};

enum class AxisQuantity : std::uint8_t { Time, Memory, Count };

struct AxisUnitTraits {
    EnumName name;
    AxisQuantity quantity;
    double size; ///< in seconds, bytes or ones
};

constexpr auto traitTableOf(AxisUnit)
{
    using enum AxisQuantity;
    return std::to_array<AxisUnitTraits>({{{"us", "µs"}, Time, 1e-6},
                                          {{"ms", "ms"}, Time, 1e-3},
                                          {{"s", "s"}, Time, 1},
                                          {{"min", "min"}, Time, 60},
                                          {{"h", "h"}, Time, 3600},
                                          {{"mib", "MiB"}, Memory, 0x1p20},
                                          {{"gib", "GiB"}, Memory, 0x1p30},
                                          {{"mb", "MB"}, Memory, 1e6},
                                          {{"gb", "GB"}, Memory, 1e9},
                                          {{"thousands", "thousands"}, Count, 1e3},
                                          {{"millions", "millions"}, Count, 1e6}});
}

// Places are in the figure's own units, as ranges are, whatever unit an axis is written in.

struct AxisEdits {
    std::optional<AxisUnit> unit;
    std::vector<Tick> ticks; ///< a label is empty where the number is to stand
    std::vector<Tick> lines; ///< reference lines at these values
};

struct SeriesEdit {
    std::optional<std::string> name;
    std::string color;
    std::optional<MarkerShape> marker;
    std::optional<int> place; ///< in the order
    bool isHidden = false;
    bool isLabelled = false;
};

struct FigureNote {
    std::array<double, 2> at{};
    std::optional<std::array<double, 2>> target; ///< of an arrow
    std::string text;
};

/// The last changes to a figure before it is printed.
struct FigureEdits {
    std::map<std::string, SeriesEdit, std::less<>> series; ///< by seriesKeyOf
    std::optional<bool> labelsAll;                         ///< all points and bars, or none of them
    std::vector<FigureNote> notes;
    AxisEdits x;
    AxisEdits y;

    /// An empty edit if there is none.
    const SeriesEdit& of(std::string_view label) const;
};

/// A legend's label without the signs that part the values of a flag.
std::string seriesNameOf(std::string_view label);
/// The same, in any case.
std::string seriesKeyOf(std::string_view label);

/// Other flags are passed over. Throws InputError, which names the flag after `origin`.
FigureEdits editsOf(const FigureFlags& flags, std::string_view origin = {});

bool isEditFlag(std::string_view flag);

} // namespace shardscope
