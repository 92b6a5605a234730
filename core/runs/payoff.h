#pragma once

#include "core/runs/series.h"

namespace shardscope {

/// Whether a way of saving memory pays, by the method of Papaya. With memory a b + c and time g b + d for a batch b,
/// and M to plan with, a method that leaves c and d alone raises the best throughput if its score exceeds the point.
struct Payoff {
    std::optional<double> largestBatch;   ///< (M - c) / a
    std::optional<double> pointBytesPerS; ///< (M - c) / d of the exact method; nothing unless both are positive
    std::optional<double> scoreBytesPerS; ///< memory saved over time added, for each sample; nothing if none is added
    std::optional<double> gain;           ///< its best throughput over the exact method's

    std::optional<double> scoreOverPoint() const;
};

/// `series` is one of the set's. It is compared with the exact method on as many GPUs.
Payoff payoffOf(const SeriesSet& set, const BatchSeries& series);

/// Does this method raise the best throughput, and what does its score say? Empty for the exact method and for a style.
std::string verdictOn(const SeriesSet& set, const BatchSeries& series);

/// The same for all the set's methods on so many GPUs, in a sentence or two.
std::string verdictOn(const SeriesSet& set, std::int64_t gpus);

/// The fits and scores of a set's series on so many GPUs, as text: a row of headings, and a row for each series.
std::vector<std::vector<std::string>> fitTableOf(const SeriesSet& set, std::int64_t gpus);

} // namespace shardscope
