#pragma once

#include "core/base/enums.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <variant>

// What an operation costs, term by term. Its time is worked out from these, and so is its explanation.

namespace shardscope {

/// A kernel takes its launch plus the longer of its arithmetic and its memory traffic.
struct KernelPrice {
    int kernels = 1;
    double launchSeconds = 0; ///< of each

    double flops = 0;
    double peakFlopsPerS = 1;
    double sustainedClock = 1;
    double bestEfficiency = 1;  ///< of such a kernel, on its best shape
    double shapeEfficiency = 1; ///< what this shape keeps of that

    double bytes = 0;
    double peakBytesPerS = 1;
    double memoryEfficiency = 1;

    double flopsPerS() const { return sustainedClock * peakFlopsPerS * bestEfficiency * shapeEfficiency; }
    double arithmeticSeconds() const { return flops / flopsPerS(); }
    double memorySeconds() const { return bytes / (peakBytesPerS * memoryEfficiency); }
    double seconds() const { return kernels * launchSeconds + std::max(arithmeticSeconds(), memorySeconds()); }
};

enum class Wire : std::uint8_t { Peer, ThroughHost, Network, ToHost, HostMemory };

constexpr auto namesOf(Wire)
{
    return std::to_array<EnumName>({{"peer", "the links between GPUs"},
                                    {"through_host", "the links to the host, for want of links between GPUs"},
                                    {"network", "the network between nodes"},
                                    {"to_host", "the link to the host"},
                                    {"host_memory", "the host's memory"}});
}

/// Where a transfer's rate comes from.
enum class RateSource : std::uint8_t { Links, Measurement, FlatRates };

/// A message is cut into chunks that follow each other down the link; filling that pipe costs most where the two
/// terms are alike, which the geometric mean captures.
inline double transferSeconds(double latencySeconds, double wireSeconds, double ramp)
{
    return latencySeconds + wireSeconds + ramp * std::sqrt(latencySeconds * wireSeconds);
}

struct TransferPrice {
    Wire wire = Wire::Peer; ///< the one that sets the pace
    int tier = 0;           ///< that it belongs to
    RateSource source = RateSource::Links;
    double bytes = 0; ///< that one device puts on it
    double peakBytesPerS = 1;
    double efficiency = 1;
    double gain = 1; ///< from adapters side by side or sums in the switch; below 1, from getting only a share
    double latencySeconds = 0;
    double ramp = 0;
    bool isOneShot = false; ///< an all-reduce in which each device reads all the others' tensors whole

    double bytesPerS() const { return peakBytesPerS * efficiency * gain; }
    double wireSeconds() const { return bytes / bytesPerS(); }
    double seconds() const { return transferSeconds(latencySeconds, wireSeconds(), ramp); }
};

/// A wait, or a time that was measured.
struct StatedPrice {
    double statedSeconds = 0;

    double seconds() const { return statedSeconds; }
};

using Price = std::variant<KernelPrice, TransferPrice, StatedPrice>;

inline double secondsOf(const Price& price)
{
    return std::visit([](const auto& terms) { return terms.seconds(); }, price);
}

} // namespace shardscope
