#pragma once

#include "core/cost/work.h"

namespace shardscope {

struct CollectiveTiming {
    double bytes = 0; ///< as in Collective
    double seconds = 0;
    double busBytesPerS = 0;
};

/// One collective, timed on one group at several sizes.
struct CollectiveTest {
    std::string name;                  ///< "all_reduce_perf"
    bool isNamed = true;               ///< else the name is inferred
    std::optional<Traffic> collective; ///< nothing for one that we never run, such as a broadcast
    Placement group;
    std::string device;                    ///< as the driver calls it
    std::vector<CollectiveTiming> timings; ///< at least one

    const CollectiveTiming& largest() const { return *std::ranges::max_element(timings, {}, &CollectiveTiming::bytes); }
};

struct CollectiveTests {
    std::vector<CollectiveTest> tests;
};

/// By the least absolute error of the logarithms, so that a size at which NCCL changes its protocol does not bend the
/// rest. There must be a timing, and each must have bytes.
CollectiveFit fitCollective(Traffic collective, Placement group, std::span<const CollectiveTiming> timings);

} // namespace shardscope
