#include "core/engine/schedule.h"

#include "core/base/ranges.h"

#include <cmath>
#include <deque>
#include <utility>

namespace shardscope {
namespace {

// Named as in the papers: forward, input gradient, weight gradient and whole backward, then the chunk.
constexpr Slot f0{PassKind::Forward, 0};
constexpr Slot f1{PassKind::Forward, 1};
constexpr Slot b0{PassKind::InputGradient, 0};
constexpr Slot b1{PassKind::InputGradient, 1};
constexpr Slot w0{PassKind::WeightGradient, 0};
constexpr Slot w1{PassKind::WeightGradient, 1};
constexpr Slot bw0{PassKind::Backward, 0};
constexpr Slot bw1{PassKind::Backward, 1};
constexpr Slot f0bw1{PassKind::Paired, 0, 1};
constexpr Slot f1bw0{PassKind::Paired, 1, 0};
constexpr Slot f0bw0{PassKind::Paired, 0, 0};

/// Cuts an order that was laid out for more micro-batches than there are. What is left cannot deadlock either.
StageOrder cutTo(int microBatches, const StageOrder& order)
{
    std::vector<Slot> kept;
    std::array<EnumArray<PassKind, int>, 2> seen;
    for (const Phase& phase : order) {
        for (int repetition = 0; repetition < phase.repeat; ++repetition)
            std::ranges::copy_if(phase.block, std::back_inserter(kept),
                                 [&](Slot slot) { return seen[slot.chunk][slot.kind]++ < microBatches; });
    }
    return {{std::move(kept), 1}};
}

/// GPipe is all warm-up; 1F1B warms up just long enough to fill the stages that follow.
StageOrder alternating(int warmUp, int microBatches)
{
    return {{{f0}, warmUp}, {{f0, bw0}, microBatches - warmUp}, {{bw0}, warmUp}};
}

/// A paired pass hands on both its results only at its end, so each stage must be two micro-batches ahead of the next.
StageOrder pairing(int stagesBelow, int microBatches)
{
    const int warmUp = std::min(2 * stagesBelow + 1, microBatches);
    return {{{f0}, warmUp}, {{f0bw0}, microBatches - warmUp}, {{bw0}, warmUp}};
}

/// Rounds of as many micro-batches as stages go through each chunk in turn (Narayanan et al., arXiv 2104.04473).
StageOrder interleaved(int stage, const PipelineShape& shape)
{
    const int stages = shape.stages;
    const int round = stages * shape.chunks;
    const int inWholeRounds = shape.microBatches / stages * round;
    // A last round of fewer than stages - 2 would deadlock, so it is padded with empty places.
    const int leftOver = shape.microBatches % stages;
    const int lastRound = leftOver == 0 ? 0 : std::max(leftOver, stages - 2);
    const int total = inWholeRounds + lastRound * shape.chunks;
    // One more forward pass comes first where they pair up, so that the halves of a pair never depend on each other.
    const int firstStageWarmUp = 2 * (stages - 1) + round - stages + (shape.pairsForExperts ? 1 : 0);
    const int warmUp = std::min(total, firstStageWarmUp - 2 * stage);

    const auto add = [&](std::vector<Slot>& slots, PassKind kind, int index) {
        const int beyond = index - inWholeRounds;
        if (index < 0 || index >= total || (beyond >= 0 && beyond % lastRound >= leftOver))
            return;
        const int turn = beyond < 0 ? index % round / stages : beyond / lastRound;
        slots.push_back({kind, kind == PassKind::Forward ? turn : shape.chunks - 1 - turn});
    };
    const auto between = [&](int first, int end) {
        std::vector<Slot> slots;
        slots.reserve(std::min(end, total) - std::min(first, total) + std::max(end, warmUp) - std::max(first, warmUp));
        for (int index = first; index < end; ++index) {
            const std::size_t before = slots.size();
            add(slots, PassKind::Forward, index);
            add(slots, PassKind::Backward, index - warmUp);
            if (shape.pairsForExperts && slots.size() == before + 2) {
                slots[before] = {PassKind::Paired, slots[before].chunk, slots.back().chunk};
                slots.pop_back();
            }
        }
        return slots;
    };
    // What is left over from the repetitions comes before them, so that the times have mostly settled by the first one.
    // One place stays after them, since the passes that complete the gradients are unlike the others.
    const int repeatsFrom = warmUp + std::max(0, inWholeRounds - 1 - firstStageWarmUp) % round;
    const int repeats = std::max(0, inWholeRounds - repeatsFrom) / round;
    // One by one, since a list in braces would be copied.
    StageOrder order(3);
    order[0] = {between(0, repeatsFrom), 1};
    order[1] = {between(repeatsFrom, repeatsFrom + (repeats > 0 ? round : 0)), repeats};
    order[2] = {between(repeatsFrom + repeats * round, total + warmUp), 1};
    return order;
}

/// All micro-batches go through one chunk before any enters the next, and come back last first (Lamy-Poirier, arXiv
/// 2211.05953).
StageOrder breadthFirst(const PipelineShape& shape)
{
    StageOrder order;
    order.reserve(shape.chunks + 1);
    for (int chunk = 0; chunk < shape.chunks; ++chunk)
        order.push_back({{{PassKind::Forward, chunk}}, shape.microBatches});
    Phase& back = order.emplace_back(Phase{{}, 1});
    for (int index = shape.chunks * shape.microBatches - 1; index >= 0; --index) {
        back.block.push_back({PassKind::Backward, index / shape.microBatches});
        back.batches.push_back({0, index % shape.microBatches});
    }
    return order;
}

/// Interleaving with half the warm-up, in which each stage puts off one more weight gradient than the one before. As in
/// PyTorch, the rounds are all of one size.
StageOrder interleavedZeroBubble(int stage, const PipelineShape& shape)
{
    const int perRound = shape.microBatches / std::max(1, shape.microBatches / shape.stages);
    const int round = perRound * shape.chunks;
    const int total = shape.microBatches * shape.chunks;
    const int warmUp = std::min(total, round - perRound + shape.stages - 1 - stage);
    const int firstWeights = warmUp + stage;
    const auto between = [&](int first, int end) {
        std::vector<Slot> slots;
        for (int index = first; index < end; ++index) {
            for (const auto& [kind, number] : {std::pair(PassKind::Forward, index),
                                               {PassKind::InputGradient, index - warmUp},
                                               {PassKind::WeightGradient, index - firstWeights}}) {
                if (const int turn = number % round / perRound; number >= 0 && number < total)
                    slots.push_back({kind, kind == PassKind::Forward ? turn : shape.chunks - 1 - turn});
            }
        }
        return slots;
    };
    const int repeats = std::max(0, total - firstWeights) / round;
    return {{between(0, firstWeights), 1},
            {between(firstWeights, firstWeights + round), repeats},
            {between(firstWeights + repeats * round, total + firstWeights), 1}};
}

/// Later stages put off more weight gradients, and fill the end of the step with them (Qi et al., arXiv 2401.10241).
/// H2 is twice as deep as H1.
StageOrder zeroBubble(int depth, int stage, const PipelineShape& shape)
{
    const int warmUp = depth * (shape.stages - 1 - stage);
    const int lag = depth * stage;
    const int steady = shape.microBatches - warmUp - lag;
    const StageOrder order{{{f0}, warmUp}, {{f0, b0}, lag}, {{f0, b0, w0}, steady}, {{b0, w0}, warmUp}, {{w0}, lag}};
    return steady >= 0 ? order : cutTo(shape.microBatches, order);
}

/// Qi et al., arXiv 2401.10241. The cool-down here puts off one weight gradient more than theirs, which costs no
/// memory and gains a little when the three passes differ in length.
StageOrder zeroBubbleV(int stage, const PipelineShape& shape)
{
    const int fewest = 2 * shape.stages - 1;
    const int below = shape.stages - 1 - stage;
    const int steady = std::max(shape.microBatches, fewest) - fewest + stage;
    const int putOff = stage > 0 ? 1 : 0;
    const bool turns = below == 0;
    const StageOrder order{
        {{f0}, 2 * below + 1},
        {{f1, f0}, stage},
        {{f1, b1, w1}, below + 1},
        {{f0, b0, w0, f1, b1, w1}, steady - (turns ? putOff : 0)},
        {{f0}, turns ? putOff : 0},
        {{b0, w0, f1, b1, w1}, turns ? 0 : below - putOff},
        {{b0, w0, f1, b1}, putOff},
        {{b0, b1}, stage},
        {{b0, w0}, below + 1},
        {{w1}, stage + putOff},
        {{w0}, stage},
    };
    return shape.microBatches >= fewest ? order : cutTo(shape.microBatches, order);
}

/// The last backward passes. From half way on their weight gradients are put off, and done in the order they arose.
std::vector<Slot> dualCoolDown(int fromEnd, int toTurn)
{
    std::vector<Slot> slots;
    std::deque<Slot> putOff;
    const auto split = [&](int chunk) {
        slots.push_back({PassKind::InputGradient, chunk});
        putOff.push_back({PassKind::WeightGradient, chunk});
    };
    for (int index = 0; index < 2 * (fromEnd + 1); ++index) {
        const int chunk = 1 - index % 2;
        if (index <= fromEnd)
            slots.push_back({PassKind::Backward, chunk});
        else
            split(chunk);
    }
    for (int index = 0; index < toTurn; ++index) {
        slots.push_back(putOff.front());
        putOff.pop_front();
        split(0);
    }
    append(slots, putOff);
    return slots;
}

/// The order of DeepSeek-V3 (arXiv 2412.19437). DualPipeV is one half of DualPipe, with the model turning back where
/// the halves would meet.
StageOrder dual(int fromEnd, int halfStages, int rounds, bool unpairsAtTurn)
{
    const int toTurn = halfStages - 1 - fromEnd;
    const int steady = rounds - 2 * halfStages + fromEnd + 1;
    // Run apart, the first pair at the turn gets its forward pass on its way sooner.
    const int unpaired = toTurn == 0 && unpairsAtTurn ? 1 : 0;
    return {{{f0}, 2 * toTurn},
            {{f0, f1}, fromEnd + 1},
            {{b1, w1, f1}, toTurn},
            {{f0, bw1, f1bw0}, unpaired},
            {{f0bw1, f1bw0}, steady - unpaired},
            {{bw1, f1bw0}, toTurn},
            {dualCoolDown(fromEnd, toTurn), 1}};
}

StageOrder phasesOf(Schedule schedule, int stage, const PipelineShape& shape)
{
    if (shape.isForwardOnly)
        return {{{f0}, shape.microBatches}};
    const int below = shape.stages - 1 - stage;
    switch (schedule) {
    case Schedule::GPipe: return alternating(shape.microBatches, shape.microBatches);
    case Schedule::OneForwardOneBackward:
        return shape.pairsForExperts ? pairing(below, shape.microBatches)
                                     : alternating(std::min(below, shape.microBatches), shape.microBatches);
    case Schedule::Interleaved: return interleaved(stage, shape);
    case Schedule::ZbH1: return zeroBubble(1, stage, shape);
    case Schedule::ZbH2: return zeroBubble(2, stage, shape);
    case Schedule::ZbV: return zeroBubbleV(stage, shape);
    case Schedule::DualPipe: return dual(std::min(stage, below), shape.stages / 2, shape.microBatches / 2, true);
    case Schedule::DualPipeV: return dual(stage, shape.stages, shape.microBatches, shape.stages > 1);
    case Schedule::LoopedBfs: return breadthFirst(shape);
    case Schedule::InterleavedZb: return interleavedZeroBubble(stage, shape);
    }
    return {};
}

void addHeld(std::span<const Slot> slots, int times, std::span<int> held)
{
    for (const Slot slot : slots) {
        if (slot.runsForward())
            held[slot.chunk] += times;
        if (slot.runsWeightGradient())
            held[slot.backwardChunk()] -= times;
    }
}

/// How a block of passes changes the weight that a stage holds.
struct Swing {
    double overall = 0;
    double highest = -1; ///< negative if it never holds more than at its start
    std::size_t highestAt = 0;
};

Swing swingOf(const Phase& phase, std::span<const double> weights)
{
    // Two sums, so that neither addition waits for the other.
    double stored = 0;
    double freed = 0;
    Swing swing;
    for (const Slot& slot : phase.block) {
        if (!slot.runsForward()) {
            freed += slot.runsWeightGradient() ? weights[slot.chunk] : 0;
            continue;
        }
        stored += weights[slot.chunk];
        double top = stored - freed;
        if (slot.kind == PassKind::Paired) {
            freed += weights[slot.partner];
            top = phase.freesAsItStores ? stored - freed : top;
        }
        if (top > swing.highest) {
            swing.highest = top;
            swing.highestAt = &slot - phase.block.data();
        }
    }
    swing.overall = stored - freed;
    return swing;
}

} // namespace

PipelineShape shapeOf(const Plan& plan)
{
    return {static_cast<int>(plan.stages.size()), plan.microBatches,
            static_cast<int>(plan.stages.front().chunks.size()), plan.isForwardOnly, plan.pairsForExperts};
}

StageOrder stageOrder(Schedule schedule, int stage, const PipelineShape& shape)
{
    StageOrder order = phasesOf(schedule, stage, shape);
    std::erase_if(order, [](const Phase& phase) { return phase.repeat == 0 || phase.block.empty(); });
    for (Phase& phase : order)
        phase.freesAsItStores = shape.pairsForExperts;
    return order;
}

double holdingWeight(double bytes)
{
    return std::round(bytes) + 1;
}

void findHeldAtPeak(const StageOrder& order, std::span<const double> weights, std::span<int> held)
{
    // Within a phase, the fullest moment is in the first repetition or in the last.
    const Phase* fullest = order.data();
    int repetitionsBefore = 0;
    std::size_t place = 0;
    double peak = 0;
    double weight = 0;
    for (const Phase& phase : order) {
        const Swing swing = swingOf(phase, weights);
        const int before = swing.overall > 0 ? phase.repeat - 1 : 0;
        if (const double highest = weight + before * swing.overall + swing.highest;
            swing.highest >= 0 && highest > peak) {
            peak = highest;
            fullest = &phase;
            repetitionsBefore = before;
            place = swing.highestAt;
        }
        weight += phase.repeat * swing.overall;
    }

    std::ranges::fill(held, 0);
    for (const Phase& phase : std::span(order.data(), fullest))
        addHeld(phase.block, phase.repeat, held);
    if (repetitionsBefore > 0)
        addHeld(fullest->block, repetitionsBefore, held);
    addHeld(std::span(fullest->block).first(place + (fullest->freesAsItStores ? 1 : 0)), 1, held);
    held[fullest->block[place].chunk] += fullest->freesAsItStores ? 0 : 1;
}

} // namespace shardscope
