#pragma once

#include "core/runs/accuracy.h"

namespace shardscope::test {

/// Mean errors in step time, over the runs that were not fitted to.
struct FewRunsError {
    std::string source;
    double before = 0;
    double after = 0;
};

/// For each source with 20 timed runs or more, calibrates on five at random and predicts the rest; the mean of seeds 1
/// to `seeds`. The last entry is the mean of the sources.
std::vector<FewRunsError> errorsAfterFewRuns(const std::vector<MeasuredRun>& runs, const std::optional<Stack>& stack,
                                             int seeds);

} // namespace shardscope::test
