#pragma once

#include "core/engine/memory.h"
#include "core/engine/step.h"

namespace shardscope {

struct StageSummary {
    int firstLayer = 0;
    int layers = 0; ///< the stages add up to the model
    std::string device;
    std::int64_t parameters = 0;       ///< the stages add up to the model
    std::int64_t deviceParameters = 0; ///< what one device computes with: after tp, with padding and tied copies
    std::int64_t expertParameters = 0; ///< those of them that are in routed experts
    int microBatchesInFlight = 0;      ///< counted once for each chunk
    MemoryBytes memory;
    double hostBytes = 0; ///< offloaded by one device
    double capacityBytes = 0;

    double overshootBytes() const { return memory.total() - capacityBytes; }
};

/// One simulated training step. The bars and the timeline are read off it when someone asks.
struct Result {
    Scenario scenario;
    Plan plan;
    std::vector<int> split; ///< the layers of each chunk, in the model's order
    std::vector<StageSummary> stages;
    std::vector<StageProgram> programs;
    StepRecord step;
    double modelFlops = 0;    ///< forward and backward, over all devices
    double peakFlopsPerS = 0; ///< of all devices together

    Duration stepTime() const { return step.length; }
    double samplesPerS() const;
    double tokensPerS() const;

    /// Model FLOPs utilisation. Recomputation and the masked half of causal attention do not count as work.
    double mfu() const;

    double peakMemoryBytes() const;

    /// The stage with the least memory to spare.
    int tightestStage() const;
    bool fits() const;
};

enum class Detail : std::uint8_t {
    EveryPass,
    TotalsOnly, ///< the same figures sooner, but with no record to read bars or a timeline off
};

/// Throws InputError if the scenario breaks a rule. One that does not fit in memory still gets its whole result.
Result simulate(const Scenario& scenario, Detail detail = Detail::EveryPass);

} // namespace shardscope
