#pragma once

#include "core/runs/accuracy.h"

namespace shardscope {

using ServingErrors = EnumArray<ServedFigure, std::optional<double>>;

/// Relative errors. A source's is the mean of its runs', or for the first token, which queues rule, their median. A run
/// without a prediction is 100% wrong.
struct ServingScore {
    struct Source {
        std::string name;
        int runs = 0;
        ServingErrors errors;
    };

    std::vector<Source> sources; ///< by name
    ServingErrors errors;        ///< means over the sources
};

ServingScore servingScoreOf(std::span<const MeasuredRun> runs, const Predictions& predictions);

} // namespace shardscope
