#pragma once

#include "core/engine/stage_program.h"

namespace shardscope {

struct PipelineState;

struct PassRun {
    Duration start{};
    int pass = 0;       ///< into the stage's own passes
    int microBatch = 0; ///< in a paired pass, that of the backward half
};

struct SendRun {
    Interval time;
    int microBatch = 0;
    float bytes = 0;
};

enum class Payload : std::uint8_t { Activations, Gradients, Tokens };

/// What one stage sends to another in one direction, in order.
struct Channel {
    int from = 0;
    int to = 0;
    Payload payload = Payload::Activations;
    std::vector<SendRun> transfers;

    bool touches(int stage) const { return from == stage || to == stage; }

    /// As that stage sees it: "Send activations", "Receive gradients".
    std::string_view nameAt(int stage) const;
};

/// How long those who wait for generated tokens wait. Zero where none are generated.
struct TokenTimes {
    Duration first{}; ///< until every sample has its first
    Duration each{};  ///< from one to the next, on average
};

/// When each stage did what.
struct StepRecord {
    std::vector<std::vector<PassRun>> runs;
    std::vector<Channel> channels;
    Duration length{};
    TokenTimes tokens;

    /// For each stage and each of its passes that is paired, how far the micro-batch of the forward half is ahead of
    /// the other's. Both advance together, so it is the same every time.
    std::vector<std::vector<int>> pairLeads;
};

/// Runs every stage's passes in their order, each as early as its inputs and its streams allow. It keeps its storage
/// between steps.
class StepTimer {
public:
    StepTimer();
    ~StepTimer();

    StepRecord record(const StepProgram& program);

    /// The same step's times alone. Once the pipeline repeats itself, the remaining whole periods are skipped.
    StepRecord totals(const StepProgram& program);

private:
    std::unique_ptr<PipelineState> m_state;
};

} // namespace shardscope
