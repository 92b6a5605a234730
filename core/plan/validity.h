#pragma once

#include "core/base/input_error.h"
#include "core/scenario/scenario.h"

#include <string>
#include <string_view>
#include <vector>

namespace shardscope {

/// The most forward passes, over all stages, that one step may hold.
inline constexpr std::int64_t maxForwardPasses = 1 << 21;

enum class Rule : std::uint8_t {
    DeviceCount,

    BatchDivides,
    TpDividesHeads,
    TpMatchesKvHeads,
    TpDividesWidth,
    EnoughLayers,
    StageLayers,
    Profiled,
    SelectiveNeedsBlocks,
    PassLimit,
    CpDividesSequence,
    CpDividesHeads,
    EpDividesExperts,
    EpDividesStage,
    ShardGroupDivides,
    EnoughLayersForChunks,
    WholeRounds,
    EvenDualPipe,
    EnoughMicroBatches,
    DeviceHasPrecision,
    OptionNeedsBlocks,
    TpDividesSequence,
    KvHeadsDivideHeads,
    ClassMethod,
    ClassLevelsDivide,
    ClassMatchesDegrees,
    ClassBatchDivides,
    ClassesExcludeCp,
    TablesStayOnDevice,
    InferenceSchedule,
    TrainsSomething,
    PerStageDegreesExclude,
    GroupOrder,
    SharesAddUp,
    DeviceRatesKnown,
    TpDividesGroups,
    TiersNest,
    AxisOrder,
    TrainsInFloats,
    ExpertTpDivides,
    StepInBackward,
    Fp8Dispatch,
    OrderSuitsPipeline,
    OrderRuns,
    ServesDecoder,
    ServerLacksOption,
    ServerExperts,
    StepHoldsDraft,
    PrefillPool,
    UnevenWork,
};

/// The key is the reason as `search` counts it; the label is the setting to look at.
constexpr auto namesOf(Rule)
{
    return std::to_array<EnumName>({
        {"dp x tp x pp is not the GPU count", "gpus"},

        {"dp x micro-batch does not divide the global batch", "global batch"},
        {"tp does not divide the attention heads", "tp"},
        {"tp does not match the key-value heads", "tp"},
        {"tp does not divide a layer's width", "tp"},
        {"more stages than layers", "pp"},
        {"the layers per stage do not add up", "layers per stage"},
        {"no profile for this device, tp and micro-batch", "profiles"},
        {"profiled layers cannot be recomputed selectively", "recompute"},
        {"too many micro-batches to simulate", "micro-batch"},
        {"cp does not divide the sequence", "cp"},
        {"tp x cp does not divide the attention heads", "cp"},
        {"ep does not divide the experts", "ep"},
        {"ep does not divide a stage's GPUs", "ep"},
        {"the shard group does not divide dp x cp", "shard group"},
        {"more chunks than layers", "chunks"},
        {"pp does not divide the micro-batches", "schedule"},
        {"DualPipe needs even stages and micro-batches", "schedule"},
        {"too few micro-batches for the schedule", "schedule"},
        {"the device lacks the precision", "precision"},
        {"profiles do not describe this option", "profiles"},
        {"tp does not divide the sequence", "sequence parallelism"},
        {"the key-value heads do not divide the heads", "model"},
        {"a layer class cannot use the method", "layer classes"},
        {"a layer class's levels do not make up a stage", "layer classes"},
        {"dp and tp are not those of the main layer class", "layer classes"},
        {"a layer class's replicas do not divide the micro-batch", "micro-batch"},
        {"cp goes with neither tables nor layer classes", "cp"},
        {"embedding tables cannot be offloaded", "offload"},
        {"the schedule needs a backward pass", "schedule"},
        {"everything is frozen", "fine-tuning"},
        {"stages of their own do not go with an option", "stages"},
        {"the order does not name each group once", "device order"},
        {"a stage's shares do not add up", "stages"},
        {"the device's rates are not known", "cluster"},
        {"tp does not divide the groups of heads", "tp"},
        {"the cluster's tiers do not nest", "cluster"},
        {"the order of the axes needs uniform stages and nodes", "axis order"},
        {"int8 is for inference", "precision"},
        {"the experts' tp x ep does not divide a stage's GPUs", "experts' tp"},
        {"the step in the backward pass needs one micro-batch", "step in backward"},
        {"fp8 dispatch needs GEMMs in fp8", "fp8 dispatch"},
        {"the order of passes is for another pipeline", "schedule"},
        {"the order of passes cannot run", "schedule"},
        {"only a decoder that generates can be served", "batching"},
        {"a server has no such option", "batching"},
        {"ep is neither a divisor nor a multiple of tp", "ep"},
        {"the token budget is too small", "token budget"},
        {"the prefill pool does not suit the GPUs", "prefill pool"},
        {"uneven work cannot be simulated here", "uneven work"},
    });
}

struct Violation {
    Rule rule;
    std::string cause;
    std::string remedy;
};

/// Every broken rule, each once. Not fitting in memory breaks none.
std::vector<Violation> violations(const Scenario& scenario);
std::optional<Rule> firstBrokenRule(const Scenario& scenario);
/// The same but sooner, for a scenario that is valid without its recompute, quantization, ZeRO and offload.
std::optional<Rule> firstRuleAgainstMemoryOptions(const Scenario& scenario);
bool isValid(const Scenario& scenario);

/// "cause. Remedy."
std::string describe(const Violation& violation);

/// Throws one InputError that lists every broken rule. `origin` names the file or preset that it is about.
void requireValid(const Scenario& scenario, std::string_view origin = {});

/// What is allowed but may not be what the user meant.
Warnings cautions(const Scenario& scenario);

/// Ascending.
std::vector<int> divisorsOf(int number);

} // namespace shardscope
