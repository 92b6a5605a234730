#pragma once

#include "core/runs/accuracy.h"
#include "core/runs/run_table.h"

namespace shardscope {

struct RunPair {
    std::string id;
    std::string source;
    std::string description;
    ParallelismStyle style = ParallelismStyle::Base;
    double measured = 0;
    double predicted = 0;
};

inline constexpr std::string_view notMeasured = "not measured";

/// A row that is not drawn.
struct LoneRun {
    std::string id;
    std::string source;
    std::string_view reason;
    std::optional<double> measured;
    std::optional<double> predicted;
};

/// Predictions beside measurements, and how well they agree.
struct Agreement {
    Measure measure = Measure::Throughput;
    std::vector<RunPair> pairs{};
    std::vector<LoneRun> lone{};
    std::string note{}; ///< what was assumed

    // Errors are shares of the measured value.
    double meanError = 0;
    double worstError = 0;
    bool weighsSourcesAlike = false; ///< the mean is over the sources' means
    std::optional<double> pearson{};
    std::optional<double> spearman{};

    // Each is empty where the usual words serve.
    std::string title{};
    std::string summary{};
    EnumArray<ParallelismStyle, std::string_view> markerLabels{};
};

/// Joins the two on the configuration: model, batch, dp, tp, pp, micro-batches, and the other settings where both know
/// them. A model or a batch that one side does not state at all is left out of that.
Agreement agreementOf(std::span<const Run* const> simulated, std::span<const Run* const> measured, Measure measure);

Agreement agreementOf(const MeasuredTable& table, const Predictions& predictions, Measure quantity);

/// "94 pairs, mean error 39.8%, Pearson 0.693, Spearman 0.690, 2 rows unpaired"
std::string describe(const Agreement& agreement);
std::string describe(const LoneRun& run);

} // namespace shardscope
