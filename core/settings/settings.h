#pragma once

#include "core/scenario/fields.h"

namespace shardscope {

/// Each has a row in settings.cpp, in this order. Files and tables list the settings in this order too.
enum class SettingId : std::uint8_t {
    Gpus,
    Costs,
    Hidden,
    SlowGpu,
    SlowRank,
    GlobalBatch,
    Sequence,
    MeanLength,
    LengthSpread,
    Packing,
    Precision,
    Optimizer,
    Mode,
    NewTokens,
    LoraRank,
    LoraTargets,
    MtpLayers,
    WeightBits,
    ExpertBits,
    KvBits,
    Batching,
    Concurrency,
    CachedPrefix,
    DraftTokens,
    Acceptance,
    StepTokens,
    PrefillGpus,
    PrefillTp,
    PrefillPp,
    PrefillEp,
    FreezeEmbedding,
    FreezeBottomMlp,
    FreezeTransformer,
    FreezeTopMlp,
    FreezeHead,
    FreezeFirst,
    FreezeFrom,
    Dp,
    Tp,
    Pp,
    Cp,
    Ep,
    MicroBatch,
    MicroBatches,
    SequenceParallel,
    AxisOrder,
    ContextMethod,
    ExpertSplit,
    ExpertTp,
    ExpertImbalance,
    Dispatcher,
    DispatcherSms,
    Fp8Dispatch,
    OverlapExperts,
    Schedule,
    Chunks,
    OwnOrder,
    BalanceStages,
    LayersPerStage,
    Stages,
    DeviceOrder,
    StagePlans,
    Zero,
    ShardGroup,
    Recompute,
    RecomputeModules,
    RecomputeLayers,
    ActivationBits,
    Loss,
    StepInBackward,
    Offload,
    OffloadActivations,
    OffloadModules,
    OffloadLayers,
    OffloadOptimizer,
    OffloadFraction,
    OffloadWeights,
    CudaGraphs,
    Fp8ParamGather,
    Embedding,
    Mlp,
    Transformer,
    EmbeddingInside,
    MlpInside,
    TransformerInside,
    Count,
};

template <>
inline constexpr std::size_t enumCount<SettingId> = static_cast<std::size_t>(SettingId::Count);

using SettingSet = EnumSet<SettingId>;

/// The headings of the side panel and of the help.
enum class SettingGroup : std::uint8_t {
    Scenario,
    Workload,
    Serving,
    Frozen,
    Parallelism,
    Classes,
    Pipeline,
    Memory,
    Offload,
    Experts,
    Kernels
};

constexpr auto namesOf(SettingGroup)
{
    return std::to_array<EnumName>({{"scenario", "Scenario"},
                                    {"workload", "Workload"},
                                    {"serving", "Serving"},
                                    {"frozen", "Frozen"},
                                    {"parallelism", "Parallelism"},
                                    {"layer-classes", "Layer classes"},
                                    {"pipeline", "Pipeline"},
                                    {"savers", "Memory savers"},
                                    {"offloading", "Offload to the host"},
                                    {"experts", "Context and experts"},
                                    {"kernels", "Graphs and fp8"}});
}

/// What is done with a setting besides saving it and giving it a flag and a control.
enum class Use : std::uint8_t {
    Searched,          ///< it is a dimension of the search, and a column of a table of runs
    SearchedOnRequest, ///< only a limit makes the search try more than its default
    Advised,           ///< the advice tries its values
    Required,          ///< a file must state it
    Derived,           ///< it follows from others, so it is not saved and has no control
    NoFlag,
    TrainingOnly, ///< inference switches it off
    Lossy,        ///< it changes the arithmetic, so it is never suggested
    /// The lower bounds, the trainers' rules and the list of what measured runs cover all allow for it. While any other
    /// is off its default, nothing is pruned, no trainer is said to start the plan, and the result is marked unchecked.
    Vetted,
    Unbounded,      ///< though it is vetted otherwise, nothing is pruned while it is off its default
    Served,         ///< a server has it too; serving switches the strategy's other settings off
    OfSomeTrainers, ///< off its default, only the trainers that list it among their options can start the plan
};

template <>
inline constexpr std::size_t enumCount<Use> = 12;

template <class Part>
struct Access {
    double (*get)(const Part& part);
    void (*set)(Part& part, double value);
};

struct TextAccess {
    std::string (*get)(const Scenario& scenario);
    /// Throws InputError at `place`. An order of passes has none, since it shapes the whole request.
    void (*set)(Scenario& scenario, std::string_view text, std::string_view place) = nullptr;
};

/// The other names that a setting goes by. Each is empty where it is the usual one.
struct Spellings {
    std::string_view flag{};   ///< else the key, with hyphens
    std::string_view filter{}; ///< its column in a filter; else the key, with hyphens
    std::string_view study{};  ///< further keys, separated by spaces
    std::string_view brief{};  ///< the label under its group's heading
    std::string_view column{}; ///< the heading of its column; else the brief label
    std::string_view value{};  ///< what stands for the value in the help
};

/// All that the program knows of one setting, but for its effect.
struct Setting {
    SettingId id;
    std::string_view key; ///< in files, studies, lessons and sweeps
    std::string_view label;
    std::string_view help;
    SettingGroup group;
    Domain domain;
    /// There is none where only `resolve` or the search can act on it.
    std::variant<std::monostate, Access<Strategy>, Access<Workload>, Access<Scenario>, TextAccess> access{};
    EnumSet<Use> uses{};
    Spellings spellings{};
    std::string_view usual{};   ///< for the help, where the default is not simply the member's
    std::optional<Mode> mode{}; ///< the one that it belongs to, and so asks for
    /// Whether it can have an effect. Its control is greyed where it cannot.
    bool (*applies)(const Scenario&) = nullptr;
    /// Whether the model and the mode have such a thing at all.
    bool (*exists)(const Scenario&) = nullptr;
    /// What a strategy's description says of it. Without this, that is the label and any value but the default.
    std::string (*phrase)(const Strategy&) = nullptr;
    /// Switches on what it is a detail of, where it alone was stated.
    void (*implies)(Strategy&) = nullptr;

    bool has(Use use) const { return uses.contains(use); }
    bool isText() const { return domain.type == Domain::Type::Text; }
    bool isOfStrategy() const { return std::holds_alternative<Access<Strategy>>(access); }
    bool isOfWorkload() const { return std::holds_alternative<Access<Workload>>(access); }
    bool isStored() const { return (isOfStrategy() || isOfWorkload()) && !has(Use::Derived); }

    double valueIn(const Scenario& scenario) const;
    /// The setting must be of the strategy.
    double valueIn(const Strategy& strategy) const { return std::get<Access<Strategy>>(access).get(strategy); }
    double defaultValue() const;
    /// Sets the member and nothing else. `resolve` sees to what follows from that.
    void set(Scenario& scenario, double value) const;

    bool appliesTo(const Scenario& scenario) const;
    bool existsIn(const Scenario& scenario) const;

    std::string flag() const;
    std::string filterWord() const;
    std::string_view briefLabel() const { return spellings.brief.empty() ? label : spellings.brief; }
};

std::span<const Setting> allSettings();
const Setting& settingOf(SettingId id);
/// By its key or its flag's name, in any letter case and with hyphens or underscores. Null if there is none.
const Setting* settingNamed(std::string_view name);
std::vector<const Setting*> settingsWith(Use use);

std::vector<const Setting*> settingsBeyond(SettingSet known);
/// The stored settings that are off their defaults and lack Use::Vetted.
std::vector<const Setting*> unvettedSettingsIn(const Scenario& scenario);

SettingId settingOf(LayerClass layers);
SettingId settingOf(Degree degree);

// The stored settings, bound to the object.
Fields fieldsOf(Strategy& strategy);
Fields fieldsOf(Workload& workload);
/// With its brief label.
Field fieldOf(const Setting& setting, Scenario& scenario);

/// The schedule and every other option that is in effect: "Interleaved × 4", "ZeRO 1", "sequence parallel".
std::vector<std::string> describeOptions(const Strategy& strategy);

/// What is set in a group, in a few words. Empty where all is at its default and that goes without saying.
std::string summaryOf(SettingGroup group, const Scenario& scenario);

/// Whether the stages are alike and in the cluster's order, or each has layers, degrees and shares to suit its devices.
enum class StagePlans : std::uint8_t { Uniform, Own };

constexpr auto namesOf(StagePlans)
{
    return std::to_array<EnumName>({{"uniform", "Uniform"}, {"own", "Each its own"}});
}

} // namespace shardscope
