#pragma once

#include "core/engine/simulator.h"
#include "core/runs/run_table.h"

#include <optional>

namespace shardscope {

/// What a reading of memory counts.
enum class MemoryKind : std::uint8_t {
    Allocated, ///< the tensors
    Reserved,  ///< those and what PyTorch's allocator holds besides
    Device,    ///< all that is in use on the GPU
};

/// What is measured of a server: seconds, new tokens a second over all its GPUs, and seconds.
enum class ServedFigure : std::uint8_t { PerToken, Throughput, FirstToken };

constexpr auto namesOf(ServedFigure)
{
    return std::to_array<EnumName>(
        {{"per_token", "Per token"}, {"throughput", "Throughput"}, {"first_token", "First token"}});
}

/// A run that somebody has made, and what they saw.
struct MeasuredRun {
    // Labels, which have no bearing on a prediction.
    std::string id;
    std::string source;
    std::string group; ///< runs that differ only in their strategy
    int line = 0;

    /// Where its source gives it whole. Else it is made from the members that follow.
    std::optional<Scenario> scenario;

    std::string framework;
    std::string device;
    int devicesPerNode = 8;
    int nvlinkDomain = 0; ///< 0: a node
    std::optional<double> networkBytesPerS;
    Model model;
    Strategy strategy;
    Workload workload;
    bool flashAttention = true;

    std::string unsupported; ///< says which of its settings we do not model, if any

    std::optional<bool> fitted;
    std::optional<double> stepSeconds;
    std::optional<double> peakMemoryBytes;
    MemoryKind memoryKind = MemoryKind::Device;
    EnumArray<ServedFigure, std::optional<double>> served{};

    bool serves() const { return workload.serving.batching == Batching::Continuous; }
};

/// A run of that scenario, with nothing measured yet.
MeasuredRun measuredRunOf(Scenario scenario, std::string id, std::string source);

struct MeasuredTable {
    std::string name;
    std::vector<MeasuredRun> runs;
};

/// The same runs as results. `path` is that of their file.
RunTable runTableOf(const MeasuredTable& table, const std::string& path);

struct Prediction {
    double stepSeconds = 0;
    double peakMemoryBytes = 0; ///< of the kind that the run's own figure is
    double overshootBytes = 0;
    Spread spread{};
    EnumArray<ServedFigure, double> served{};

    bool fits() const { return overshootBytes <= 0; }
};

/// One for each run of a table; nothing where the run cannot be simulated.
using Predictions = std::vector<std::optional<Prediction>>;

Prediction predictionOf(const Result& result, const MeasuredRun& run);

/// What is compared: samples a second, seconds or bytes.
enum class Measure : std::uint8_t { Throughput, Time, Memory };

constexpr auto namesOf(Measure)
{
    return std::to_array<EnumName>({{"throughput", "Throughput"}, {"time", "Step time"}, {"memory", "Peak memory"}});
}

/// Those that a MeasuredRun records.
inline constexpr std::array recordedMeasures{Measure::Time, Measure::Memory};

/// Seconds or bytes. A run that ran out of memory has neither.
std::optional<double> measuredValue(const MeasuredRun& run, Measure quantity);
double predictedValue(const Prediction& prediction, Measure quantity);

struct SourceErrors {
    std::string source;
    int runs = 0;
    EnumArray<Measure, std::optional<double>> errors; ///< mean relative ones; a run without a prediction is 100% wrong
};

/// Each figure is nothing where the table has no measurements for it.
struct Score {
    std::vector<SourceErrors> sources; ///< by name
    EnumArray<Measure, std::optional<double>>
        errors;                        ///< means over the sources, so that none counts more for being large
    std::optional<double> fitVerdicts; ///< the share that is right, over the sources that report failures too
    std::optional<double> regret; ///< how much slower a group's predicted-fastest run was than its fastest; the mean
};

/// The timed runs of each group that has enough of them to choose among.
std::vector<std::vector<std::size_t>> rankedGroups(std::span<const MeasuredRun> runs);

Score scoreOf(std::span<const MeasuredRun> runs, const Predictions& predictions);

} // namespace shardscope
