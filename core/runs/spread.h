#pragma once

#include "core/engine/simulator.h"

namespace shardscope {

/// From a figure over 1 + its spread to the figure times that.
struct Bounds {
    double low = 0;
    double high = 0;
};

constexpr Bounds boundsOf(double figure, double spread)
{
    return {figure / (1 + spread), figure * (1 + spread)};
}

/// How far from a prediction eight real runs in ten should lie. Each is 0 where it is not known.
struct Spread {
    float time = 0;
    float memory = 0;

    bool operator==(const Spread&) const = default;
};

/// A plan is tight if it fits, but the top of its range of memory does not.
enum class Fit : std::uint8_t { Fits, Tight, DoesNotFit };

constexpr auto namesOf(Fit)
{
    return std::to_array<EnumName>({{"fits", "fits"}, {"tight", "tight"}, {"does-not-fit", "does not fit"}});
}

inline Fit fitOf(const Totals& totals, Spread spread, double headroom = 0)
{
    return !totals.fits(headroom)                                 ? Fit::DoesNotFit
           : boundsOf(totals.memoryShare, spread.memory).high > 1 ? Fit::Tight
                                                                  : Fit::Fits;
}

} // namespace shardscope
