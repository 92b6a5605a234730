#include "core/base/scale.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace shardscope {
namespace {

double roundStep(double roughStep)
{
    const double decade = std::pow(10.0, std::floor(std::log10(roughStep)));
    for (const double multiple : {1.0, 2.0, 5.0}) {
        if (roughStep <= multiple * decade * (1 + 1e-9))
            return multiple * decade;
    }
    return 10 * decade;
}

/// With as many decimals as `step` needs, and in thousands or more once `size` is large and the step allows it.
std::string tickLabel(double value, double step, double size)
{
    struct Prefix {
        double factor;
        double from;
        const char* suffix;
    };
    if (value == 0)
        return "0";
    for (const Prefix& prefix : {Prefix{1e9, 1e9, "B"}, Prefix{1e6, 1e6, "M"}, Prefix{1e3, 1e5, "k"}}) {
        if (size >= prefix.from && step >= prefix.factor / 10)
            return fmt::format("{:g}{}", value / prefix.factor, prefix.suffix);
    }
    return fmt::format("{:.{}f}", value, std::max(0, static_cast<int>(std::ceil(-std::log10(step) - 1e-9))));
}

} // namespace

double Scale::fractionOf(double value) const
{
    if (logarithmic)
        return std::log(value / minimum) / std::log(maximum / minimum);
    return (value - minimum) / (maximum - minimum);
}

double Scale::valueAt(double fraction) const
{
    return logarithmic ? minimum * std::pow(maximum / minimum, fraction) : minimum + fraction * (maximum - minimum);
}

std::vector<Tick> roundTicks(double minimum, double maximum, int count)
{
    std::vector<Tick> ticks;
    if (!(maximum > minimum))
        return ticks;
    const double step = roundStep((maximum - minimum) / std::max(count, 1));
    const auto last = static_cast<long long>(std::floor(maximum / step + 1e-9));
    for (auto index = static_cast<long long>(std::ceil(minimum / step - 1e-9)); index <= last; ++index) {
        const double value = static_cast<double>(index) * step;
        ticks.push_back({value, tickLabel(value, step, maximum)});
    }
    return ticks;
}

void labelAsTimes(Scale& scale)
{
    std::vector<Tick>& ticks = scale.ticks;
    for (Tick& tick : ticks) {
        // A linear axis has one unit all along.
        const double size = scale.logarithmic ? tick.value : ticks.back().value;
        const auto [milliseconds, unit] = size >= 1e3 ? std::pair(1e3, "s")
                                          : size >= 1 ? std::pair(1.0, "ms")
                                                      : std::pair(1e-3, "µs");
        tick.label = tick.value == 0 ? "0" : fmt::format("{:.12g} {}", tick.value / milliseconds, unit);
    }
}

Scale linearScale(double largest, int tickCount)
{
    constexpr double headroom = 1.07;
    const double maximum = largest > 0 ? largest * headroom : 1;
    return {.minimum = 0,
            .maximum = maximum,
            .logarithmic = false,
            .ticks = roundTicks(0, maximum, std::max(tickCount, 3))};
}

Scale logScale(double smallest, double largest, int tickCount)
{
    const double margin = std::max(1.15, std::pow(largest / smallest, 0.05));
    return exactScale(smallest / margin, largest * margin, true, tickCount);
}

Scale exactScale(double minimum, double maximum, bool logarithmic, int tickCount)
{
    Scale scale{.minimum = minimum, .maximum = maximum, .logarithmic = logarithmic, .ticks = {}};
    // Over a short stretch a logarithmic axis is nearly linear, and would have one round tick or none.
    if (constexpr double leastRatio = 5; !logarithmic || maximum < leastRatio * minimum) {
        scale.ticks = roundTicks(minimum, maximum, std::max(logarithmic ? tickCount * 2 / 3 : tickCount, 3));
        return scale;
    }
    const double decades = std::log10(scale.maximum / scale.minimum);
    const double ticksPerDecade = std::max(tickCount, 3) / decades;
    const std::vector<double> multiples = ticksPerDecade >= 3   ? std::vector<double>{1, 2, 5}
                                          : ticksPerDecade >= 2 ? std::vector<double>{1, 3}
                                                                : std::vector<double>{1};
    const int stride = std::max(1, static_cast<int>(std::ceil(1 / ticksPerDecade)));
    for (int exponent = static_cast<int>(std::floor(std::log10(scale.minimum))); exponent <= std::log10(scale.maximum);
         exponent += stride) {
        const double decade = std::pow(10.0, exponent);
        for (const double multiple : multiples) {
            const double value = multiple * decade;
            // Beside "100k", the smaller thousands are written "5k" too.
            const double labelSize = value < 1e3 ? value : std::max(value, std::min(scale.maximum, 1e5));
            if (value >= scale.minimum && value <= scale.maximum)
                scale.ticks.push_back({value, tickLabel(value, decade, labelSize)});
        }
    }
    return scale;
}

Scale doublingScale(double smallest, double largest, int tickCount)
{
    const int first = static_cast<int>(std::floor(std::log2(smallest)));
    const int last = static_cast<int>(std::ceil(std::log2(largest)));
    Scale scale{.minimum = std::exp2(first - 0.3), .maximum = std::exp2(last + 0.3), .logarithmic = true, .ticks = {}};
    for (int exponent = first; exponent <= last; exponent += (last - first) / std::max(tickCount, 2) + 1)
        scale.ticks.push_back({std::exp2(exponent), fmt::format("{:.0f}", std::exp2(exponent))});
    return scale;
}

} // namespace shardscope
