#pragma once

#include "core/engine/lengths.h"
#include "core/engine/memory.h"
#include "core/engine/serving/steady_state.h"
#include "core/engine/step.h"

namespace shardscope {

/// One device of a stage, which stands for its rank class.
struct StageSummary {
    int stage = 0;
    int rankClass = 0;
    std::string label; ///< "2", or "2a" and "2b" where the stage has several rank classes
    int gpus = 1;      ///< in the rank class
    int tp = 1;
    int microBatch = 1;
    int firstLayer = 0;
    int layers = 0; ///< the stages add up to the model
    std::string device;
    std::int64_t parameters = 0;        ///< the stages add up to the model
    std::int64_t deviceParameters = 0;  ///< what one device computes with: after tp, with padding and tied copies
    std::int64_t trainedParameters = 0; ///< those of them that the optimizer updates, with adapters and without tables
    std::int64_t expertParameters = 0;  ///< those of them that are in routed experts
    int microBatchesInFlight = 0;       ///< counted once for each chunk
    MemoryBytes memory;
    double hostBytes = 0; ///< offloaded by one device
    double capacityBytes = 0;
    bool isSynthetic = false; ///< its layer profiles were not measured
    MemoryTerms memoryTerms{};

    double overshootBytes() const { return memory.total() - capacityBytes; }
};

/// The figures that strategies are compared by.
struct Totals {
    Duration stepTime{};
    TokenTimes tokens;
    double samplesPerS = 0; ///< a server's are its requests
    double concurrency = 0; ///< the requests that a server has in flight
    double peakMemoryBytes = 0;
    double memoryShare = 0; ///< of its device's, on the stage where that is highest
    bool overflowsHost = false;
    bool isSynthetic = false; ///< some of the layer profiles that it used are

    /// Over all devices. Recomputation and the masked half of causal attention do not count as work.
    double modelFlops = 0;
    double peakFlopsPerS = 0; ///< of all devices
    double mfu = 0;           ///< their share of the devices' peak rate

    bool fits(double headroom = 0) const { return memoryShare <= 1 - headroom && !overflowsHost; }
};

/// One simulated step: a global batch through training or through inference. The bars and the timeline are read off it
/// when someone asks. Of a server it is one step of the steady state, with the totals of that state.
struct Result {
    Scenario scenario;
    Plan plan;
    std::vector<int> split;            ///< the layers of each chunk, in the model's order
    std::vector<StageSummary> devices; ///< one for each rank class of each stage
    std::vector<StageSummary> stages;  ///< of those, each stage's with the least memory to spare
    StepProgram program;
    std::vector<StepProgram> rankClassPrograms; ///< by rank class, with the spans; empty if no stage has two
    StepRecord step;
    Totals totals;
    std::optional<SteadyState> serving{};

    Duration stepTime() const { return totals.stepTime; }
    double samplesPerS() const { return totals.samplesPerS; }
    double tokensPerS() const;
    double mfu() const { return totals.mfu; }
    double peakMemoryBytes() const { return totals.peakMemoryBytes; }
    bool fits() const { return totals.fits(); }

    std::span<const Pass> passesOf(const StageSummary& device) const;

    /// Its label, and on a mixed cluster its kind: "0b: v100-16gb".
    std::string nameOf(const StageSummary& device) const;

    /// Those that get no samples.
    int idleGpus() const;

    /// The stage with the least memory to spare.
    int tightestStage() const;
};

/// Simulates one strategy after another, keeping the layers that it has priced and all its storage in between.
class Simulator {
public:
    /// It refers to `scenario`, which must be valid at each call. Between calls only the strategy, the global batch and
    /// the GPU count may change.
    explicit Simulator(const Scenario& scenario, Detail detail = Detail::TotalsOnly,
                       std::shared_ptr<OrderCache> orders = std::make_shared<OrderCache>())
        : m_scenario(scenario), m_detail(detail), m_orders(std::move(orders))
    {
    }

    Totals totals();
    /// As `totals().fits(headroom)`, but sooner, since nothing is timed.
    bool fits(double headroom = 0);
    Result result();

    /// One round of a server, by itself. Its memory has the cache of one request for each micro-batch.
    Totals totalsOf(const Round& round);
    Result resultOf(const Round& round);

    LayerCache& layers() { return m_layers; }
    const std::shared_ptr<OrderCache>& orders() const { return m_orders; }

private:
    Result resultOfSplit();
    void begin(const Round& round);
    /// Leaves the totals of the split that it chooses.
    void chooseSplit();
    void run(Detail detail, Result* result = nullptr);
    /// Builds the program of each stage's rank class of that index, and counts its memory and its work.
    void runRankClass(std::size_t rankClass, StepProgram& program, Detail detail, Result* result);
    void runRankClasses(Detail detail, Result* result);
    /// Builds the program again, for micro-batches of the lengths that are drawn.
    void varyLengths(Detail detail);
    StageMemory countMemory(const Stage& stage, std::size_t index);
    const std::shared_ptr<const PipelineOrder>& orderOfPlan();

    const Scenario& m_scenario;
    Detail m_detail; ///< of its results
    LayerCache m_layers{m_scenario, m_detail};
    std::shared_ptr<OrderCache> m_orders;
    std::shared_ptr<const PipelineOrder> m_order; ///< the latest
    StageBuilder m_stages{m_layers};
    ProgramBuilder m_programs{m_layers};
    MemoryMeter m_memory;
    StepTimer m_step;
    LengthDraw m_lengths;
    std::vector<int> m_split;
    Plan m_plan;
    StepProgram m_program;
    std::vector<StepProgram> m_rankClassPrograms;
    Totals m_totals;
    std::optional<Round> m_round;
};

/// Throws InputError if the scenario breaks a rule. One that does not fit in memory still gets its whole result.
Result simulateStep(const Scenario& scenario, Detail detail = Detail::EveryPass);

} // namespace shardscope
