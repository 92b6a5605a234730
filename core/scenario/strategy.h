#pragma once

#include "core/scenario/class_strategy.h"
#include "core/scenario/layer_execution.h"
#include "core/scenario/pass_order.h"
#include "core/scenario/stage_shape.h"

#include <cstdint>
#include <string>
#include <vector>

namespace shardscope {

enum class Schedule : std::uint8_t {
    GPipe,
    OneForwardOneBackward,
    Interleaved,
    ZbH1,
    ZbH2,
    ZbV,
    DualPipe,
    DualPipeV,
    LoopedBfs,
    InterleavedZb
};

struct ScheduleTraits {
    EnumName name;
    bool splitsBackward = false;  ///< weight gradients may be put off until the input gradient has been sent on
    bool isVShaped = false;       ///< the model goes down the stages and back up again
    bool pairsPasses = false;     ///< a forward and a backward pass run together
    bool hasChunks = false;       ///< a stage holds several pieces of the model
    bool isLooped = false;        ///< the model goes round the stages as often as the strategy has chunks
    bool runsForwardOnly = false; ///< it suits inference
    bool alternates = false; ///< a forward pass comes before each whole backward pass, so the two could run together
    bool isSearchedOnRequest = false; ///< others usually outdo it, so a search tries it only where it is named
};

constexpr auto traitTableOf(Schedule)
{
    return std::to_array<ScheduleTraits>({
        {.name = {"gpipe", "GPipe"}, .runsForwardOnly = true},
        {.name = {"1f1b", "1F1B"}, .runsForwardOnly = true, .alternates = true},
        {.name = {"interleaved", "Interleaved"}, .hasChunks = true, .isLooped = true, .alternates = true},
        {.name = {"zb-h1", "ZB-H1"}, .splitsBackward = true},
        {.name = {"zb-h2", "ZB-H2"}, .splitsBackward = true},
        {.name = {"zb-v", "ZB-V"}, .splitsBackward = true, .isVShaped = true, .hasChunks = true},
        {.name = {"dualpipe", "DualPipe"}, .splitsBackward = true, .pairsPasses = true, .hasChunks = true},
        {.name = {"dualpipe-v", "DualPipeV"},
         .splitsBackward = true,
         .isVShaped = true,
         .pairsPasses = true,
         .hasChunks = true},
        {.name = {"looped-bfs", "Looped BFS"}, .hasChunks = true, .isLooped = true, .isSearchedOnRequest = true},
        {.name = {"interleaved-zb", "Interleaved ZB"},
         .splitsBackward = true,
         .hasChunks = true,
         .isLooped = true,
         .isSearchedOnRequest = true},
    });
}

enum class ContextMethod : std::uint8_t { Ring, AllToAll, AllGather };

constexpr auto namesOf(ContextMethod)
{
    return std::to_array<EnumName>({{"ring", "Ring"}, {"all-to-all", "All-to-all"}, {"all-gather", "All-gather"}});
}

/// Whether tensor parallelism also cuts each expert's matrices.
enum class ExpertSplit : std::uint8_t { Auto, Split, Whole };

constexpr auto namesOf(ExpertSplit)
{
    return std::to_array<EnumName>({{"auto", "Automatic"}, {"split", "Split by tp"}, {"whole", "Whole"}});
}

enum class Recompute : std::uint8_t { None, Selective, Full };

constexpr auto namesOf(Recompute)
{
    return std::to_array<EnumName>({{"none", "None"}, {"selective", "Selective"}, {"full", "Full"}});
}

/// What the replicas shard between them. Each stage includes those before it.
enum class Zero : std::uint8_t { Off, Optimizer, Gradients, Weights };

constexpr auto namesOf(Zero)
{
    return std::to_array<EnumName>(
        {{"0", "0: off"}, {"1", "1: optimizer"}, {"2", "2: + gradients"}, {"3", "3: + weights"}});
}

/// By the numbers that DeepSpeed gave them. Each shards what the one before does, and one thing more.
inline constexpr std::array zeroStages{Zero::Off, Zero::Optimizer, Zero::Gradients, Zero::Weights};

constexpr int stageOf(Zero zero)
{
    switch (zero) {
    case Zero::Optimizer: return 1;
    case Zero::Gradients: return 2;
    case Zero::Weights: return 3;
    case Zero::Off: break;
    }
    return 0;
}

constexpr bool shardsGradients(Zero zero)
{
    return stageOf(zero) >= stageOf(Zero::Gradients);
}

enum class Degree : std::uint8_t { Data, Tensor, Pipeline, Context };

constexpr auto namesOf(Degree)
{
    return std::to_array<EnumName>(
        {{"dp", "Data parallel"}, {"tp", "Tensor parallel"}, {"pp", "Pipeline parallel"}, {"cp", "Context parallel"}});
}

/// In which order the ranks count through the degrees, from neighbours outwards.
enum class AxisOrder : std::uint8_t { CpDpPp, CpPpDp, DpCpPp, DpPpCp, PpCpDp, PpDpCp };

struct AxisOrderTraits {
    EnumName name;
    std::array<Degree, enumCount<Degree>> axes;
};

constexpr auto traitTableOf(AxisOrder)
{
    using enum Degree;
    return std::to_array<AxisOrderTraits>({
        {{"tp-cp-dp-pp", "tp, cp, dp, pp"}, {Tensor, Context, Data, Pipeline}},
        {{"tp-cp-pp-dp", "tp, cp, pp, dp"}, {Tensor, Context, Pipeline, Data}},
        {{"tp-dp-cp-pp", "tp, dp, cp, pp"}, {Tensor, Data, Context, Pipeline}},
        {{"tp-dp-pp-cp", "tp, dp, pp, cp"}, {Tensor, Data, Pipeline, Context}},
        {{"tp-pp-cp-dp", "tp, pp, cp, dp"}, {Tensor, Pipeline, Context, Data}},
        {{"tp-pp-dp-cp", "tp, pp, dp, cp"}, {Tensor, Pipeline, Data, Context}},
    });
}

/// What lives in the host's memory when the device does not need it.
struct Offload {
    bool activations = false;
    bool optimizer = false;
    bool weights = false;

    bool any() const { return activations || optimizer || weights; }
    bool operator==(const Offload&) const = default;
};

/// Every combination, at an index that has a bit for each part.
inline constexpr auto offloadNames = std::to_array<EnumName>({
    {"none", "None"},
    {"activations", "Activations"},
    {"optimizer", "Optimizer"},
    {"activations,optimizer", "Activations + optimizer"},
    {"weights", "Weights"},
    {"activations,weights", "Activations + weights"},
    {"optimizer,weights", "Optimizer + weights"},
    {"activations,optimizer,weights", "All three"},
});

constexpr Offload offloadAt(int index)
{
    return {(index & 1) != 0, (index & 2) != 0, (index & 4) != 0};
}

constexpr int indexOf(const Offload& offload)
{
    return (offload.activations ? 1 : 0) + (offload.optimizer ? 2 : 0) + (offload.weights ? 4 : 0);
}

inline constexpr int maxStepTokens = 1 << 24;

/// GPUs that only prefill, and send each prompt's cache to those that decode. They are the cluster's last.
struct PrefillPool {
    int gpus = 0; ///< 0: every replica prefills for itself
    int tp = 0;   ///< 0: that of the decoding replicas
    int pp = 1;
    int ep = 1;

    bool operator==(const PrefillPool&) const = default;
};

/// The settings that people type. The engine sees only the Plan that it expands to.
struct Strategy {
    int dp = 1;
    int tp = 1;
    int pp = 1;
    int cp = 1;
    int ep = 1; ///< reuses the devices of a stage, so it is no factor of their count
    int microBatch = 1;
    bool sequenceParallel = false;
    ContextMethod contextMethod = ContextMethod::Ring;
    ExpertSplit expertSplit = ExpertSplit::Auto;
    int expertTp = 0;           ///< 0 leaves it to `expertSplit`
    double expertImbalance = 1; ///< the busiest device's tokens over the mean
    bool overlapsExperts = false;
    AxisOrder axisOrder = AxisOrder::CpDpPp;
    Zero zero = Zero::Off;
    int shardGroup = 0; ///< how many replicas shard between them; 0 for all
    Schedule schedule = Schedule::OneForwardOneBackward;
    int chunks = 2; ///< of a looped schedule; see chunksOf
    bool balanceStages = false;
    std::vector<int> layersPerStage{}; ///< for each stage, or for each chunk in the model's order; empty: automatic
    Recompute recompute = Recompute::None;
    int recomputeLayers = 0; ///< of each chunk, in full; 0 leaves it to `recompute`
    int activationBits = 0;  ///< 0: not quantized
    Offload offload{};
    int offloadLayers = 0; ///< of each chunk, those whose activations are offloaded; 0 for all
    double optimizerOffloadShare = 1;
    bool stepsInBackward = false;
    LayerExecution execution{};
    ClassStrategies classes{}; ///< what dp, tp and ZeRO cannot say; see classes.h

    /// Where these are listed, a micro-batch is shared by all the replicas of a stage: dp is 1, tp the largest of
    /// theirs and pp their number. setStages sees to that.
    std::vector<StageShape> stages{};
    std::vector<int> groupOrder{}; ///< in which those stages fill the cluster's groups; empty: as the cluster has them

    /// In place of the schedule's own order of passes. The schedule then says only where the chunks lie.
    PassOrder passOrder{};

    int stepTokens = 0; ///< a server's budget for one step of one replica; 0 for the stack's
    PrefillPool prefill{};

    bool hasPerStageDegrees() const { return !stages.empty(); }
    bool operator==(const Strategy&) const = default;
};

/// A stage takes as many samples at once as before. With no stages it is releaseStages.
void setStages(Strategy& strategy, std::vector<StageShape> stages);

/// Back to the uniform strategy, with the degrees of the first stage.
void releaseStages(Strategy& strategy);

/// Clears the stated batch shares, so that they are set in proportion to the GPUs' speed.
void forgetShares(Strategy& strategy);

/// dp, or the largest among the stages.
int mostReplicas(const Strategy& strategy);

int degreeOf(const Strategy& strategy, Degree degree);
Strategy withDegree(Strategy strategy, Degree degree, int value);
std::int64_t devicesNeeded(const Strategy& strategy);   ///< with a prefill pool's
int cappedDevicesNeeded(const Strategy& strategy);      ///< at most maxDevices
std::int64_t devicesPerStage(const Strategy& strategy); ///< of the uniform strategy

/// The schedule that is run: with one stage, or one chunk to interleave, the fancier ones come down to plainer.
Schedule scheduleOf(const Strategy& strategy);

/// Whether 1F1B or interleaving runs each forward pass together with a backward pass, to hide the experts' traffic.
bool pairsForExperts(const Strategy& strategy);
/// Whether experts are spread over several replicas, which then take each step together.
inline bool hasDataParallelAttention(const Strategy& strategy)
{
    return strategy.ep > strategy.tp;
}
/// The prefill pool's degrees, as a strategy of its own. Its replicas are rounded down.
Strategy prefillStrategyOf(const Strategy& strategy);
/// Whether each stage is a run of neighbouring ranks, in the order tp, cp, dp.
bool hasUsualAxisOrder(const Strategy& strategy);
/// How many pieces of the model a stage gets. DualPipe's second copy of the model does not count.
int chunksOf(const Strategy& strategy);

/// "dp 4 × tp 2 × pp 2", and cp and ep where they are above 1; or "stages 4x2 8x1".
std::string describeDegrees(const Strategy& strategy);

} // namespace shardscope
