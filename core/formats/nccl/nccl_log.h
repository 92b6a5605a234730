#pragma once

#include "core/base/input_error.h"
#include "core/plan/plan.h"

namespace shardscope {

struct CollectiveTiming {
    double bytes = 0; ///< as in Collective
    double seconds = 0;
    double busBytesPerS = 0;
};

/// The GPUs that a test ran on.
struct TestedGroup {
    int ranks = 1;
    int nodes = 1;

    bool operator==(const TestedGroup&) const = default;
};

/// One collective, timed on one group at several sizes.
struct CollectiveTest {
    std::string name;                  ///< "all_reduce_perf"
    bool isNamed = true;               ///< else the name is inferred
    std::optional<Traffic> collective; ///< nothing for one that we never run, such as a broadcast
    TestedGroup group;
    std::string device;                    ///< as the driver calls it
    std::vector<CollectiveTiming> timings; ///< at least one

    const CollectiveTiming& largest() const { return *std::ranges::max_element(timings, {}, &CollectiveTiming::bytes); }
};

struct CollectiveTests {
    std::vector<CollectiveTest> tests;
};

bool isNcclLog(std::string_view text);

/// The out-of-place times of each test in the output of nccl-tests. One that failed is left out with a warning; if all
/// did, it throws InputError.
CollectiveTests readNcclLog(std::string_view text, const std::string& file, Warnings& warnings);

} // namespace shardscope
