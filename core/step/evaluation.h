#pragma once

#include "core/engine/breakdown.h"
#include "core/engine/timeline.h"
#include "core/runs/spread.h"

namespace shardscope {

/// The figures that sum up a step.
enum class Metric : std::uint8_t { StepTime, FirstToken, PerToken, Throughput, Mfu, Memory, Exposed, Bubble, Requests };

constexpr auto namesOf(Metric)
{
    return std::to_array<EnumName>({{"step_time", "Step time"},
                                    {"first_token", "First token"},
                                    {"per_token", "Per token"},
                                    {"throughput", "Throughput"},
                                    {"mfu", "MFU"},
                                    {"memory", "Memory per GPU"},
                                    {"exposed_comm", "Exposed comm."},
                                    {"bubble", "Bubble"},
                                    {"requests", "Requests/s"}});
}

constexpr bool isTime(Metric metric)
{
    return isAnyOf(metric, {Metric::StepTime, Metric::FirstToken, Metric::PerToken});
}

constexpr bool isShare(Metric metric)
{
    return isAnyOf(metric, {Metric::Mfu, Metric::Exposed, Metric::Bubble});
}

constexpr bool higherIsBetter(Metric metric)
{
    return isAnyOf(metric, {Metric::Throughput, Metric::Mfu, Metric::Requests});
}

/// What throughput is told in.
struct Counted {
    std::string_view unit; ///< "tokens/s", "new tokens/s" or "samples/s"
    int perSample = 1;
};

Counted countedIn(const Scenario& scenario);

struct Readings {
    EnumArray<Metric, double> values; ///< in seconds, bytes and shares
    std::string_view throughputUnit;
    double capacityBytes = 0; ///< of the stage with least to spare, whose memory this is
    bool fits = false;
    int gpus = 1;
    double flopsPerSPerGpu = 0; ///< those that MFU counts
    double tokensPerS = 0;      ///< of the sequences, as a token budget counts them
    Spread spread{};
    Fit fit = Fit::Fits;

    /// The times of tokens only where some are generated, and requests only of a server.
    bool has(Metric metric) const { return (!isTime(metric) && metric != Metric::Requests) || values[metric] > 0; }
    bool serves() const { return has(Metric::Requests); }
};

/// `bars` are the busiest stage's.
Readings readingsOf(const Result& result, const Breakdown& bars);
Readings readingsOf(const Scenario& scenario);

std::string formatMetric(Metric metric, double value);

/// "+12.3%", or for a share "−4.1 pts". Empty where the two cannot be compared.
std::string formatChange(Metric metric, const Readings& now, const Readings& before);
std::string formatGain(double fraction);

/// All that the views show of one strategy.
struct Evaluation {
    explicit Evaluation(const Scenario& scenario);

    Result result;
    Breakdown bars; ///< of the busiest stage
    Readings readings;
    std::shared_ptr<const Timeline> timeline;
};

/// "llama-3.1-8b on 16 h100-80gb, dp 4 × tp 2 × pp 2, micro-batch 1, 1F1B"
std::string captionOf(const Result& result);

} // namespace shardscope
