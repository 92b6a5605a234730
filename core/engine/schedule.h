#pragma once

#include "core/plan/plan.h"
#include "core/scenario/strategy.h"

#include <span>
#include <vector>

namespace shardscope {

enum class PassKind : std::uint8_t {
    Forward,
    Backward,
    InputGradient,
    WeightGradient,
    Paired, ///< a forward pass, together with another micro-batch's backward pass
    Decode, ///< one new token for each sample
    WeightGather,
    Reduction,
    SharedReduction, ///< of the parameters that two stages both hold
    Update,
    // A timeline calls a server's forward pass one of these, or else a decode pass.
    Mixed,
    Prefill,
};

constexpr auto namesOf(PassKind)
{
    return std::to_array<EnumName>({
        {"forward", "Forward"},
        {"backward", "Backward"},
        {"input_gradient", "Input gradient"},
        {"weight_gradient", "Weight gradient"},
        {"paired", "Forward + backward"},
        {"decode", "Decode"},
        {"weight_gather", "Weight gather"},
        {"reduction", "Gradient sum"},
        {"shared_reduction", "Shared weights"},
        {"update", "End of step"},
        {"mixed", "Prefill + decode"},
        {"prefill", "Prefill"},
    });
}

/// The others run once a step.
constexpr bool hasMicroBatch(PassKind kind)
{
    return !isAnyOf(kind, {PassKind::WeightGather, PassKind::Reduction, PassKind::SharedReduction, PassKind::Update});
}

constexpr PassKind kindOf(PassLetter letter)
{
    constexpr std::array kinds{PassKind::Forward, PassKind::Backward, PassKind::InputGradient,
                               PassKind::WeightGradient};
    return kinds[static_cast<std::size_t>(letter)];
}

constexpr PassKind kindOf(const StepMix& mix)
{
    return mix.promptTokens == 0 ? PassKind::Decode : mix.decodes > 0 ? PassKind::Mixed : PassKind::Prefill;
}

/// A place in a stage's order.
struct Slot {
    PassKind kind = PassKind::Forward;
    int chunk = 0;
    int partner = 0; ///< of a paired pass, the chunk of its backward half

    constexpr bool onlyGoesForward() const { return kind == PassKind::Forward || kind == PassKind::Decode; }
    constexpr bool runsForward() const { return onlyGoesForward() || kind == PassKind::Paired; }
    constexpr bool runsInputGradient() const { return !onlyGoesForward() && kind != PassKind::WeightGradient; }
    constexpr bool runsWeightGradient() const { return !onlyGoesForward() && kind != PassKind::InputGradient; }
    constexpr int backwardChunk() const { return kind == PassKind::Paired ? partner : chunk; }

    bool operator==(const Slot&) const = default;
};

/// The micro-batches of a slot, counted among those that go through its chunk.
struct SlotBatches {
    int forward = 0;
    int backward = 0;
};

/// How many of each pass a chunk has run.
struct PassesRun {
    int forwards = 0;
    int inputGradients = 0;
    int weightGradients = 0;
};

// `ahead` is of the slot's chunk, and `back` of its backward chunk.

/// Where chunks take their micro-batches in turn.
constexpr SlotBatches nextBatchesOf(Slot slot, const PassesRun& ahead, const PassesRun& back)
{
    return {ahead.forwards, slot.runsInputGradient() ? back.inputGradients : back.weightGradients};
}

constexpr void count(Slot slot, PassesRun& ahead, PassesRun& back)
{
    ahead.forwards += slot.runsForward() ? 1 : 0;
    back.inputGradients += slot.runsInputGradient() ? 1 : 0;
    back.weightGradients += slot.runsWeightGradient() ? 1 : 0;
}

/// A block of passes, repeated.
struct Phase {
    std::vector<Slot> block;
    int repeat = 0;
    bool freesAsItStores = false; ///< a paired pass goes layer by layer, so it never holds both its micro-batches whole
    std::vector<SlotBatches>
        batches{}; ///< of each slot of a block that runs once; empty where chunks take them in turn
};

/// A stage's passes in order: warm-up, the repeating part, cool-down. No phase is empty.
using StageOrder = std::vector<Phase>;

struct PipelineShape {
    int stages = 1;
    int microBatches = 1;
    int chunks = 1;
    bool isForwardOnly = false;
    bool pairsForExperts = false;

    auto operator<=>(const PipelineShape&) const = default;
};

PipelineShape shapeOf(const Plan& plan);

/// The shape must keep the schedule's rules.
StageOrder stageOrder(Schedule schedule, int stage, const PipelineShape& shape);

/// What a micro-batch that stores so many bytes weighs. Whole numbers keep sums exact, and even nothing counts a
/// little.
double holdingWeight(double bytes);

/// How many micro-batches each chunk holds when the stage is fullest, if one weighs `weights[chunk]`. A micro-batch is
/// held from its forward pass until its weight gradient is done.
void findHeldAtPeak(const StageOrder& order, std::span<const double> weights, std::span<int> held);

} // namespace shardscope
