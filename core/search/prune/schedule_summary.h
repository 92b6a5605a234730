#pragma once

#include "core/plan/plan.h"

namespace shardscope {

/// How many there are of each of the LayerKinds.
using KindCounts = std::vector<double>;

/// The model's distinct layers, the embedding and the head among them.
class LayerKinds {
public:
    struct Entry {
        std::span<const Block> blocks;
        bool isLayer = false;
        bool isBody = false;
        Trainability trainability = Trainability::Trained;
    };

    /// It refers to `model`.
    LayerKinds(const Model& model, const FreezePlan& freezePlan);

    const std::vector<Entry>& all() const { return m_kinds; }
    /// In the whole model.
    const KindCounts& counts() const { return m_counts; }

    /// The kind of each step along the model: the input if it has one, every layer, and the output.
    std::span<const int> chain() const { return m_chain; }
    std::span<const int> chainOf(const ChunkPlan& chunk) const;

private:
    std::vector<Entry> m_kinds;
    KindCounts m_counts;
    std::vector<int> m_chain;
    int m_inputs;
};

/// Passes of one direction, summed.
struct PassCounts {
    KindCounts layers;
    double passes = 0;
    double innerPasses = 0; ///< those that begin and end with a body layer
};

/// Paired passes, summed. The layers of their two halves pair up from the start.
struct PairCounts {
    KindCounts forward;
    KindCounts backward;
    double passes = 0;
    double innerPasses = 0;   ///< those with only body layers
    double endingForward = 0; ///< those of them whose forward half is no shorter than the other
    double endingInPair = 0;  ///< those whose halves are as long
};

/// Passes and sends that must follow one another in any step, whatever each takes.
struct DependencyChain {
    PassCounts forward;
    PassCounts backward; ///< whole, or the input gradients if the schedule splits them
    PassCounts weightGradient;
    PairCounts pairs;
    double sends = 0;
    bool endsWithLastPass = false; ///< of the first stage, after which its gradients are still to be summed
};

/// What one stage has to hold and do.
struct StageDemand {
    KindCounts layers;
    KindCounts held;         ///< at some moment, over the micro-batches in flight
    double longestChunk = 0; ///< in body layers; a fraction if not every stage need have one
    bool isOneChunk = true;
};

/// How a schedule runs the backward pass.
enum class Backward : std::uint8_t { Whole, Split, Paired };

constexpr auto namesOf(Backward)
{
    return std::to_array<EnumName>({{"whole", {}}, {"split", {}}, {"paired", {}}});
}

Backward backwardOf(const Strategy& strategy);

/// As much of a pipeline as it takes to put a lower bound under its time and its memory.
struct ScheduleSummary {
    Backward backward = Backward::Whole;
    std::vector<DependencyChain> paths;
    std::vector<StageDemand> loads; ///< of the stages that are likeliest to be the limit, the first stage first
    double rounds = 1;
    bool isAverage = false; ///< its one load is the mean of all stages
    bool isMirrored = false;
    std::span<const int> lastChunk; ///< the chain of the first stage's last pass
};

/// For the scenario's schedule. `split` has the layers of each chunk in the model's order.
ScheduleSummary summaryOf(const Scenario& scenario, const LayerKinds& kinds, std::span<const int> split);

/// It holds for any schedule with such a backward pass, and for any split of the layers.
ScheduleSummary averageSummaryOf(const Scenario& scenario, const LayerKinds& kinds, Backward backward);

/// Of that only a stage's mean work, which takes no less in more and smaller micro-batches. `rounds` may be a fraction.
ScheduleSummary workSummaryOf(const Scenario& scenario, const LayerKinds& kinds, Backward backward, double rounds);

} // namespace shardscope
