#pragma once

#include "core/engine/stage_program.h"

namespace shardscope {

struct PassRun {
    Duration start{};
    int pass = 0;        ///< into the stage's own passes
    int microBatch = 0;  ///< in a paired pass, that of the backward half
    int forwardLead = 0; ///< in a paired pass, how far the forward half's is ahead of that
};

struct SendRun {
    Interval time;
    int microBatch = 0;
    float bytes = 0;
};

enum class Payload : std::uint8_t { Activations, Gradients, Tokens };

struct PayloadTraits {
    EnumName name;
    std::string_view sending;
    std::string_view receiving;
};

constexpr auto traitTableOf(Payload)
{
    return std::to_array<PayloadTraits>({{{"activations", "Activations"}, "Send activations", "Receive activations"},
                                         {{"gradients", "Gradients"}, "Send gradients", "Receive gradients"},
                                         {{"tokens", "Tokens"}, "Send tokens", "Receive tokens"}});
}

/// What one stage sends to another in one direction, in order.
struct Channel {
    int from = 0;
    int to = 0;
    Payload payload = Payload::Activations;
    std::vector<SendRun> transfers;

    bool touches(int stage) const { return from == stage || to == stage; }

    /// As that stage sees it: "Send activations", "Receive gradients".
    std::string_view nameAt(int stage) const
    {
        return to == stage ? traitsOf(payload).receiving : traitsOf(payload).sending;
    }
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
};

/// When each of a stage's streams is free.
struct StageClocks {
    Stream compute;
    Stream data;
    Stream activationsOut;
    Stream gradientsOut;

    Duration drainedAt() const { return std::max(compute.freeAt(), data.freeAt()); }
};

/// Runs every stage's passes in their order, each as early as its inputs and its streams allow. It keeps its storage
/// between steps.
class StepTimer {
public:
    StepRecord record(const StepProgram& program);

    /// The same step's times alone. Once the pipeline repeats itself, the remaining whole periods are skipped.
    StepRecord totals(const StepProgram& program);

private:
    /// What a task takes in this step.
    struct Timing {
        StageClocks* stage = nullptr;
        Stream* link = nullptr; ///< the compute stream itself, where a send blocks it
        const Interval* dataQueue = nullptr;
        Duration earliest{};
        Duration length{};
        Duration sendTime{};
    };

    /// All that the rest of a step depends on.
    struct State {
        std::vector<StageClocks> clocks;
        std::vector<Duration> underWay; ///< when the results that have been sent and not yet used arrive
    };

    void prepare(const StepProgram& program);
    template <class Keeper>
    StepRecord run(const StepProgram& program, Keeper keeper);
    /// From `first` to the end of `moves`.
    template <class Keeper>
    void runMoves(std::span<const Move> moves, int first, int repetition, Keeper& keeper);
    /// Returns the time of the repetitions that it skipped.
    template <class Keeper>
    Duration runLoop(const PassSequence& sequence, Keeper& keeper);
    std::optional<Duration> periodSinceEarlier() const;

    std::vector<Timing> m_timings;
    std::vector<Duration> m_results; ///< when that of each move arrives
    State m_now;
    State m_earlier;
};

} // namespace shardscope
