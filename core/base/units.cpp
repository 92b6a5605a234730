#include "core/base/units.h"

#include "core/base/input_error.h"
#include "core/base/quantity.h"

#include <fmt/format.h>

#include <array>
#include <cassert>
#include <cmath>
#include <span>

namespace shardscope {
namespace {

std::string formatScaled(double value, double base, std::span<const std::string_view> suffixes)
{
    std::size_t index = 0;
    // From 999.5 up, three digits would round to "1000".
    for (; std::abs(value) >= 999.5 && index + 1 < suffixes.size(); ++index)
        value /= base;
    return formatNumber(value).append(suffixes[index]);
}

} // namespace

void refuseEndlessStep()
{
    throw InputError({}, {}, "the step would take more than 30 years",
                     "Check the rates of the device and its links, and the size of the batch");
}

double parseBytes(std::string_view text, std::string_view place)
{
    const double bytes = parseQuantity(text, "GB").value_or(0);
    // A bare 28 surely means gigabytes, but of which kind?
    if (bytes < 1e6 || bytes > 1e18)
        throw InputError({}, place, fmt::format("\"{}\" is not an amount of memory of 1 MB or more", text),
                         "Write it like 28GB, 28GiB or 28e9");
    return bytes;
}

std::string formatNumber(double value)
{
    assert(std::isfinite(value));
    const double size = std::abs(value);
    if (size == 0 || size >= 99.95)
        return fmt::format("{:.0f}", value);
    return fmt::format("{:#.3g}", value);
}

std::string formatCompact(double value)
{
    static constexpr std::array<std::string_view, 5> suffixes{"", "k", "M", "B", "T"};
    return formatScaled(value, 1000, suffixes);
}

std::string formatGrouped(std::int64_t value)
{
    return fmt::format("{}{}", value < 0 ? "-" : "", fmt::group_digits(static_cast<std::uint64_t>(std::abs(value))));
}

std::string formatDuration(Duration duration)
{
    static constexpr std::array<std::string_view, 3> suffixes{" µs", " ms", " s"};
    return duration == Duration::zero() ? "0 ms" : formatScaled(toSeconds(duration) * 1e6, 1000, suffixes);
}

std::string formatBytes(double bytes)
{
    static constexpr std::array<std::string_view, 5> suffixes{" B", " KiB", " MiB", " GiB", " TiB"};
    return formatScaled(bytes, 1024, suffixes);
}

std::string formatDecimalBytes(double bytes)
{
    static constexpr std::array<std::string_view, 5> suffixes{" B", " kB", " MB", " GB", " TB"};
    return formatScaled(bytes, 1000, suffixes);
}

std::string formatByteRate(double bytesPerS)
{
    return formatDecimalBytes(bytesPerS) + "/s";
}

std::string formatFlops(double flops)
{
    static constexpr std::array<std::string_view, 7> suffixes{" FLOP",  " kFLOP", " MFLOP", " GFLOP",
                                                              " TFLOP", " PFLOP", " EFLOP"};
    return formatScaled(flops, 1000, suffixes);
}

std::string formatPercent(double fraction)
{
    assert(std::isfinite(fraction));
    return fmt::format("{:.1f}%", 100 * fraction);
}

std::string formatCount(std::int64_t count, std::string_view singular, std::string_view plural)
{
    if (count != 1 && plural.empty())
        return fmt::format("{} {}s", formatGrouped(count), singular);
    return fmt::format("{} {}", formatGrouped(count), count == 1 ? singular : plural);
}

} // namespace shardscope
