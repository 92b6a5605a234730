#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace shardscope {

/// Simulated time. Whole nanoseconds keep sums exact, so bars add up and results do not depend on their order.
using Duration = std::chrono::nanoseconds;

inline constexpr double bytesPerMiB = 1024.0 * 1024.0;
inline constexpr double bytesPerGiB = 1024.0 * bytesPerMiB;

/// About 32 years: far beyond any real step, and far enough below the range of Duration that sums cannot overflow.
inline constexpr Duration longestDuration = std::chrono::seconds(1'000'000'000);

[[noreturn]] void refuseEndlessStep();

/// These throw InputError beyond longestDuration.
inline Duration fromSeconds(double seconds)
{
    constexpr double longestSeconds = std::chrono::duration<double>(longestDuration).count();
    // Written so that NaN is refused too.
    if (const bool isWithin = seconds <= longestSeconds && seconds >= -longestSeconds; !isWithin)
        refuseEndlessStep();
    return Duration(static_cast<std::int64_t>(seconds * 1e9 + (seconds < 0 ? -0.5 : 0.5)));
}

inline Duration withinLimit(Duration duration)
{
    if (duration > longestDuration)
        refuseEndlessStep();
    return duration;
}

constexpr double toSeconds(Duration duration)
{
    return std::chrono::duration<double>(duration).count();
}

constexpr double toMilliseconds(Duration duration)
{
    return std::chrono::duration<double, std::milli>(duration).count();
}

constexpr double toGiB(double bytes)
{
    return bytes / bytesPerGiB;
}

/// "28e9", "28GB", "28 GiB". Throws InputError at `place`.
double parseBytes(std::string_view text, std::string_view place);

// Text for people, to three significant digits and the same in every locale.
std::string formatNumber(double value);        ///< "0.512", "61.2", "8192"
std::string formatCompact(double value);       ///< "512", "61.2k", "8.03B"
std::string formatGrouped(std::int64_t value); ///< "8,030,261,248"
std::string formatDuration(Duration duration); ///< "41.0 µs", "73.2 ms", "1.25 s"
std::string formatBytes(double bytes);         ///< "64.0 MiB", "61.2 GiB"
std::string formatDecimalBytes(double bytes);  ///< "134 MB", to divide by a rate
std::string formatByteRate(double bytesPerS);  ///< "450 GB/s"
std::string formatFlops(double flops);         ///< "1.20 TFLOP"
std::string formatPercent(double fraction);    ///< "41.3%"
/// "1 layer", "1,024 layers". The plural defaults to the singular with an "s".
std::string formatCount(std::int64_t count, std::string_view singular, std::string_view plural = {});

} // namespace shardscope
