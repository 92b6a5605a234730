#pragma once

#include "core/base/shared.h"
#include "core/engine/simulator.h"
#include "core/runs/budget.h"
#include "core/runs/spread.h"
#include "core/scenario/conventions.h"
#include "core/scenario/trainer.h"

#include <memory>
#include <optional>

namespace shardscope {

/// Which of dp, tp and pp are above 1. cp copies the model as dp does, and counts as that.
enum class ParallelismStyle : std::uint8_t { Base, D, T, P, DT, TP, DP, DTP };

constexpr auto namesOf(ParallelismStyle)
{
    return std::to_array<EnumName>({{"Base", "Base"},
                                    {"D", "D"},
                                    {"T", "T"},
                                    {"P", "P"},
                                    {"D/T", "D/T"},
                                    {"T/P", "T/P"},
                                    {"D/P", "D/P"},
                                    {"D/T/P", "D/T/P"}});
}

/// "D/T: data and tensor parallelism"
std::string describe(ParallelismStyle style);
ParallelismStyle styleOf(int dp, int tp, int pp, int cp);
ParallelismStyle styleOf(const Strategy& strategy);

/// What our simulator knows of a run beyond the columns that every tool writes.
struct RunDetails {
    int sequence = 1;
    Shared<Strategy> options; ///< all but dp, tp, pp and the micro-batch
    std::string devices{};    ///< "V100 > A100", as stages of their own fill a mixed cluster
    double mfu = 0;
    bool fits = true;
    bool isSynthetic = false;    ///< it rests on layer profiles that were not measured
    bool countsTokens = true;    ///< its throughput is best told in tokens
    float firstTokenSeconds = 0; ///< 0 where no tokens are generated
    float tokenSeconds = 0;
    int newTokens = 0;     ///< of a server's answers
    int paddingTokens = 0; ///< of the sequence, that a sample does not fill on average
    /// Of a server, as it was stated. Its batch is then the requests in flight, and its step the life of one.
    std::optional<int> concurrency{};
    // Only a search works these out.
    TrainerSet trainers{}; ///< that can start it
    Spread spread{};
    bool isTight = false;

    int tokensEach() const { return sequence - paddingTokens; }
    bool operator==(const RunDetails&) const = default;
};

/// What runs were made on, by name. Each is empty where it is not known or differs among them.
struct Platform {
    std::string cluster;
    std::string stack;
    std::string precision;
    std::string mode;
    int sequence = 0;
    std::string workload{}; ///< its other settings that are not the default, as "optimizer=sgd new_tokens=8"

    auto operator<=>(const Platform&) const = default;
};

constexpr std::optional<double> usableOf(std::optional<double> capacityBytes, double headroom)
{
    return capacityBytes ? std::optional(*capacityBytes * (1 - headroom)) : std::nullopt;
}

struct MeasuredRun;

/// Where some runs come from, and what they have in common.
struct RunSource {
    std::string name;
    std::string path{}; ///< of the file or the tree that was read
    bool isMeasured = false;
    Conventions conventions{}; ///< of the tool that made its runs
    Platform platform{};
    std::optional<double> capacityBytes{};
    double headroom = 0;

    // A benchmark of one way to save memory has these.
    std::string method{};
    std::optional<double> plannedBytes{}; ///< the memory that its fits count on

    /// For a row of a table of measured runs, which states its whole scenario and so is a source by itself.
    std::shared_ptr<const MeasuredRun> described{};

    bool operator==(const RunSource&) const = default;
};

/// One strategy and how it did, simulated or measured. A failed run has no throughput.
struct Run {
    std::string model;
    int globalBatch = 0; ///< 0 where the source does not say
    int dp = 1;          ///< this and tp are the largest, where stages have their own
    int tp = 1;
    int pp = 1;
    int microBatches = 1;
    std::optional<double> stepSeconds;
    std::optional<double> samplesPerS;
    std::optional<double> peakMemoryBytes;
    std::optional<RunDetails> details;
    Shared<RunSource> source{}; ///< unset for a run that has just been simulated

    bool failed() const { return !samplesPerS.has_value(); }
    bool hasOnlyMemory() const { return failed() && peakMemoryBytes.has_value(); }
    bool isMeasured() const { return source->isMeasured; }
    bool isSynthetic() const { return details && details->isSynthetic; }
    bool overflows() const { return details && !details->fits; }
    Fit fit() const { return overflows() ? Fit::DoesNotFit : details && details->isTight ? Fit::Tight : Fit::Fits; }
    Spread spread() const { return details ? details->spread : Spread(); }
    TrainerSet trainers() const { return details ? details->trainers : TrainerSet(); }
    bool serves() const { return details && details->concurrency; }
    bool hasPerStageDegrees() const { return details && details->options->hasPerStageDegrees(); }
    std::int64_t gpus() const;

    /// As in a Strategy. At least 1; rounded down where the batch does not divide.
    int microBatch() const
    {
        return serves() ? 1 : std::max(1, globalBatch / (hasPerStageDegrees() ? 1 : dp) / microBatches);
    }
    ParallelismStyle style() const { return styleOf(dp, tp, pp, details ? details->options->cp : 1); }

    /// Wherever the two come from.
    bool operator==(const Run& other) const;
};

struct RunTable {
    std::string name;
    std::vector<Run> runs;
    std::optional<double> capacityBytes; ///< of the device, where it is known
    double headroom = 0;                 ///< the share of it that a run had to leave free to fit
    Budget budget{};
    Platform platform{};

    std::optional<double> usableBytes() const { return usableOf(capacityBytes, headroom); }

    bool operator==(const RunTable&) const = default;
};

/// Indices of some of a table's runs.
using Rows = std::vector<std::size_t>;

/// A table without runs, for those of this scenario.
RunTable tableFor(const Scenario& scenario);

Run runOf(const Scenario& scenario, const Totals& totals, double headroom = 0, TrainerSet trainers = {},
          Spread spread = {});
Run runOf(const Result& result);
/// With only the columns that every tool writes, and no figures yet. Among those cp counts as dp.
Run plainRunOf(std::string model, const Strategy& strategy, int globalBatch);

/// The scenario with the run's GPU count, batch and strategy.
Scenario withRun(Scenario scenario, const Run& run);

/// "dp 4 × tp 2 × pp 2, micro-batch 1"
std::string describeStrategy(const Run& run);

/// "dp 4, pp 2, ZB-V, ZeRO 1": only what is above 1 or in effect.
std::string describeBriefly(const Run& run);

/// "4x2 8x1, V100 > A100, layers 5 21", or "balanced"; empty for a uniform plan.
std::string describeStages(const Run& run);

/// describeStrategy, followed by every option that is in effect.
std::string describeInFull(const Run& run);
std::string describeInFull(const Result& result);

} // namespace shardscope
