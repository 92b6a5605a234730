#pragma once

#include "core/base/enums.h"

#include <string>
#include <vector>

namespace shardscope {

/// The passes that an order of one's own is made of. The keys are PyTorch's letters.
enum class PassLetter : std::uint8_t { Forward, Backward, InputGradient, WeightGradient };

constexpr auto namesOf(PassLetter)
{
    return std::to_array<EnumName>(
        {{"F", "Forward"}, {"B", "Backward"}, {"I", "Input gradient"}, {"W", "Weight gradient"}});
}

struct OrderedPass {
    int chunk = 0; ///< its place in the model, which PyTorch calls the stage index
    PassLetter letter = PassLetter::Forward;
    int microBatch = 0;
    bool isPairedWithNext = false; ///< a forward pass that runs together with the whole backward pass after it

    bool operator==(const OrderedPass&) const = default;
};

/// For each stage, its passes in the order in which it runs them.
using PassOrder = std::vector<std::vector<OrderedPass>>;

inline constexpr std::size_t maxOrderedPasses = 200'000;

std::size_t passCountOf(const PassOrder& order);

/// "4B0"
std::string cellOf(const OrderedPass& pass);
/// For each stage, its cells with commas between. A pair is one cell, "(0F7;7B3)OVERLAP_F_B".
std::vector<std::string> rowsOf(const PassOrder& order);

/// Where a pass stands in an order.
struct PassPlace {
    int stage = 0;
    int index = 0;

    bool operator==(const PassPlace&) const = default;
};

/// Moves a pass, with the one that it is paired with, to just before the pass that is now at `before` on its stage.
/// Returns its new index.
int movePass(PassOrder& order, PassPlace place, int before);

/// Splits a whole backward pass into its two gradients, or joins those two where the first of them stands. Other passes
/// stay as they are. Returns the new index of the pass, or of its first half.
int splitOrJoin(PassOrder& order, PassPlace place);

} // namespace shardscope
