#pragma once

#include <string>
#include <vector>

namespace shardscope {

struct Tick {
    double value = 0;
    std::string label;

    bool operator==(const Tick&) const = default;
};

/// An axis: its range, its round ticks, and where a value lies along it.
struct Scale {
    double minimum = 0;
    double maximum = 1;
    bool logarithmic = false;
    std::vector<Tick> ticks;

    /// 0 at the minimum, 1 at the maximum.
    double fractionOf(double value) const;
    double valueAt(double fraction) const;

    bool operator==(const Scale&) const = default;
};

/// Multiples of 1, 2 or 5 times a power of ten within the range, at most about `count` of them.
std::vector<Tick> roundTicks(double minimum, double maximum, int count);

/// Writes ticks that are in milliseconds with the unit that suits them, as "60 s".
void labelAsTimes(Scale& scale);

/// The end of an axis that stays at `held` while the data stay under it, and are not lost at its foot.
constexpr double steadied(double held, double wanted)
{
    constexpr double leastShare = 0.25;
    return wanted <= held && wanted >= leastShare * held ? held : wanted;
}

/// From zero to just past `largest`.
Scale linearScale(double largest, int tickCount);

/// From just below `smallest` to just past `largest`, both positive.
Scale logScale(double smallest, double largest, int tickCount);

/// Over just that range, as when zoomed in.
Scale exactScale(double minimum, double maximum, bool logarithmic, int tickCount);

/// For counts, with a tick at each power of two, or at as many of them as there is room for.
Scale doublingScale(double smallest, double largest, int tickCount = 64);

} // namespace shardscope
