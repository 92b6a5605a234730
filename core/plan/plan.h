#pragma once

#include "core/plan/freeze_plan.h"
#include "core/scenario/scenario.h"

#include <cstring>
#include <vector>

namespace shardscope {

/// A count for each tier but the last.
using PerTier = std::array<int, maxTiers - 1>;

/// How a communicating group lies on the network. Of a stage's groups it describes the worst placed, which the others
/// end up waiting for.
struct Placement {
    constexpr Placement() = default;
    constexpr Placement(int members, int innermostDomains) : ranks(members), domains{innermostDomains, 1, 1} {}

    int ranks = 1;
    PerTier domains{1, 1, 1}; ///< of each tier, that it has ranks in: nodes or racks, and then pods

    /// What that tier joins of it: the ranks, or the domains of the tier below. Beyond the last tier it is one.
    int partsAt(int tier) const { return tier == 0 ? ranks : tier < maxTiers ? domains[tier - 1] : 1; }
    /// The outermost tier that its traffic crosses.
    int tier() const
    {
        return static_cast<int>(std::ranges::count_if(domains, [](int count) { return count > 1; }));
    }
    /// Two words at a time, since a search compares these by the million.
    bool operator==(const Placement& other) const
    {
        static_assert(std::has_unique_object_representations_v<Placement>);
        return std::memcmp(this, &other, sizeof(Placement)) == 0;
    }
};

/// Parameters that have different replicas are summed and sharded apart: routed experts, and the layer classes whose
/// strategy is not the main class's.
enum class ParameterClass : std::uint8_t { Common, Expert, Embedding, Mlp };

constexpr auto namesOf(ParameterClass)
{
    return std::to_array<EnumName>(
        {{"common", "Common"}, {"expert", "Expert"}, {"embedding", "Embedding"}, {"mlp", "MLP"}});
}

/// What a layer's cost depends on, besides the layer itself.
struct Layout {
    int nodeGroup = 0;
    int microBatch = 1;
    Placement tensorGroup;
    Placement contextGroup;
    Placement expertGroup;
    Placement expertTensorGroup; ///< shares one expert
    Placement tableGroup;        ///< shards an embedding's rows, and shares its micro-batch
    Placement tableCopies;       ///< hold the same rows; known only where their gradients are sparse
    ParameterClass owner = ParameterClass::Common;
    bool sequenceParallel = false;
    ContextMethod contextMethod = ContextMethod::Ring;
    double expertImbalance = 1;
    LayerExecution execution{}; ///< with nothing left automatic
    double slowdown = 1;        ///< of every kernel, where the tensor group has the slow GPU

    bool operator==(const Layout&) const = default;
};

/// The devices that compute with the same parameters: groups that shard the state, and copies of such a group.
struct Replicas {
    Placement sharding;
    Placement copying;
    Zero zero = Zero::Off; ///< what a sharding group divides

    int count() const { return sharding.ranks * copying.ranks; }
    bool operator==(const Replicas&) const = default;
};

/// A chunk, named by its stage and its place there.
struct ChunkId {
    int stage = -1;
    int chunk = 0;

    bool exists() const { return stage >= 0; }
};

/// Consecutive layers that a micro-batch goes through without leaving the stage.
struct ChunkPlan {
    int firstLayer = 0;
    int layers = 0;
    ChunkId previous;      ///< none where the model begins
    ChunkId next;          ///< none where it ends
    bool isMirror = false; ///< part of DualPipe's second copy of the model
    Placement toNext;      ///< a device with its partner in the next chunk
};

/// The devices of a stage that do the same: they are of one group, and their replicas take as many samples.
struct RankClass {
    RankRange ranks;
    int microBatch = 1;
};

struct StagePlan {
    std::vector<ChunkPlan> chunks;
    std::vector<RankClass> rankClasses; ///< at least one; idle devices are in none. The layouts are the first one's.
    Layout layout;                      ///< of the main class
    std::vector<Layout> classLayouts;   ///< for each LayerClass; empty if they all have `layout`
    EnumArray<ParameterClass, Replicas> replicas;
    Placement withOpposite; ///< a device with its partner as far from the other end of the pipeline

    /// Makes the layouts that rank class's, or the last one's if there are fewer.
    void layOutFor(std::size_t rankClass);

    const Layout& layoutOf(LayerClass layers) const
    {
        return classLayouts.empty() ? layout : classLayouts[static_cast<std::size_t>(layers)];
    }

    bool isPlacedLike(const StagePlan& other) const
    {
        return layout == other.layout && replicas == other.replicas && classLayouts == other.classLayouts;
    }
};

/// What one step of a server's replica works on. The counts are averages, and so need not be whole.
struct StepMix {
    double promptTokens = 0;
    double prompts = 0;     ///< that those are of
    double decodes = 0;     ///< requests that get their next token
    double promptShare = 1; ///< of the replicas that share their experts, those that have prompts in this step

    bool operator==(const StepMix&) const = default;
};

/// How long a micro-batch is, in shares of the sequence.
struct LengthShares {
    double tokens = 1;   ///< that each sample has, with its padding
    double document = 1; ///< that a token's document has, on average; attention stays within it

    bool operator==(const LengthShares&) const = default;
};

/// Each micro-batch of a server goes once through all stages. Without a pipeline that is one step.
struct Round {
    StepMix mix;
    int microBatches = 1;
};

/// A strategy spelled out stage by stage. Within a stage the devices are counted in the order tp, cp, dp, innermost
/// first; for experts, their own tp and then ep take the place of those.
struct Plan {
    std::vector<StagePlan> stages;
    int microBatches = 1;
    Schedule schedule = Schedule::OneForwardOneBackward;
    PassOrder passOrder;                   ///< empty: the schedule's
    Recompute recompute = Recompute::None; ///< of the layers that are not among a chunk's first `fullyRecomputed`
    int fullyRecomputed = 0;
    int activationBits = 0;
    Offload offload;
    int offloadedLayers = 0; ///< the first of each chunk, whose activations go to the host
    double optimizerHostShare = 0;
    bool offloadsGradients = false;
    bool stepsInBackward = false;
    bool freesGradients = false; ///< they arise only as the one micro-batch's activations go
    bool syncsEveryMicroBatch = false;
    bool pairsForExperts = false;
    double passStartSeconds = 0;
    FreezePlan freezePlan;
    bool isForwardOnly = false;
    int newTokens = 0;
    std::optional<StepMix> mix{}; ///< where the plan is of a server's round

    LengthShares lengths{}; ///< of the micro-batch that is being priced

    /// Whether decode passes follow the forward passes, as in a static batch.
    bool decodesAfterPrefill() const { return newTokens > 0 && !mix; }
    std::size_t mostRankClasses() const;

    /// The micro-batches that go through each chunk in a step.
    int rounds() const { return schedule == Schedule::DualPipe ? microBatches / 2 : microBatches; }
};

/// Where the chunk lies that has that place in the model, or in DualPipe's second copy of it.
ChunkId chunkIdOf(Schedule schedule, int stages, int place, bool isMirror = false);

/// Where a micro-batch goes, in the model's order. For DualPipe, those that enter at the first stage.
std::vector<ChunkId> routeOf(Schedule schedule, int stages, int chunks);

/// Spare layers go to the parts just before the last: that one already has the head, and the early ones hold the
/// most micro-batches.
std::vector<int> evenSplit(const Model& model, int parts);

/// The layers of each chunk in the model's order: as the strategy lists them, or else evenly.
std::vector<int> statedSplit(const Scenario& scenario);

/// The scenario must be valid. `split` has the layers of each chunk in the model's order.
Plan expand(const Scenario& scenario, std::span<const int> split);

/// The same, reusing a plan's storage.
void expandInto(Plan& plan, const Scenario& scenario, std::span<const int> split);

/// The plan is then of the replica that has the cluster's slow GPU, which all others wait for.
void placeSlowGpu(Plan& plan, const Scenario& scenario);

/// The parts of `expand` which do not depend on the split: all but the stages' chunks.
void placeStages(Plan& plan, const Scenario& scenario);

/// The parts that do not depend on the stages either.
void takeOptions(Plan& plan, const Scenario& scenario);

} // namespace shardscope
